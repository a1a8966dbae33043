"""A model that you have already trained."""

from __future__ import annotations

from typing import Any, Self

from pydantic import Field, field_serializer, model_validator
from pydantic.json_schema import SkipJsonSchema

from evenhand import InputFile, Pretrained, StudyError


class Fitted(Pretrained):
    """Your own trained classifier or regressor, from a joblib file."""

    name = "fitted"
    path: InputFile | None = Field(None, description="The file. Loading it runs its code.")
    estimator: SkipJsonSchema[Any] = Field(None, description="From Python: the model itself.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.estimator is None):
            raise ValueError("give either `path` or, from Python, `estimator`")
        return self

    @field_serializer("estimator")
    def _by_name(self, estimator: Any) -> str | None:
        return None if estimator is None else type(estimator).__name__

    def load(self) -> Any:
        if self.path is None:
            return self.estimator
        import joblib

        try:
            return joblib.load(self.path.path)
        except ModuleNotFoundError as error:
            raise StudyError(
                f"{self.path} needs the module {error.name!r}. Install it or, if it is your own "
                "code, put its folder on PYTHONPATH"
            ) from error
        except Exception as error:
            raise StudyError(
                f"{self.path} cannot be loaded ({type(error).__name__}: {error}). It should be a "
                "joblib file, written with the versions of the libraries that are installed here"
            ) from error
