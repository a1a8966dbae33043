"""The base of everything that `params.yaml` can say: frozen, and strict about its keys."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from evenhand.model.errors import unknown


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in keys:
                    raise error_at(str(key), unknown("key", key, keys))
        return given

    def __getstate__(self) -> dict[Any, Any]:
        """Pickle to the same bytes under any hash seed, so that DVC sees no change."""
        return super().__getstate__() | {"__pydantic_fields_set__": sorted(self.model_fields_set)}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(
            state | {"__pydantic_fields_set__": {*state["__pydantic_fields_set__"]}}
        )


def error_at(key: str, message: str) -> ValidationError:
    """An error for a validator to raise, about one key below the value that it validates."""
    return ValidationError.from_exception_data(
        "Settings",
        [{"type": "value_error", "loc": (key,), "input": key, "ctx": {"error": message}}],
    )
