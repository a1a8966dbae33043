"""Kinds of value that several sections of a study share."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time
from math import isfinite
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    model_validator,
)

from evenhand.model.settings import Settings

Period = Literal["day", "week", "month", "quarter", "year"]
DateOrder = Literal["dmy", "mdy", "ymd"]


def _plain(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9_-]{1,64}", name):
        raise ValueError(f"the name {name!r} may have only a-z, 0-9, _ and -, and 64 at most")
    return name


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _label(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | date) else value


def as_day(value: object) -> date | None:
    """A setting's date, which is written as 2026-01-31."""
    if isinstance(value, datetime):
        return value.date() if value.time() == time() else None
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    return value if isinstance(value, date) else None


def as_quantity(value: Any) -> float | date:
    with suppress(TypeError, ValueError):
        if isinstance(point := as_day(value) or float(value), date) or isfinite(point):
            return point
    raise ValueError(f'it should be a number, or a date such as "2026-01-31", not {value!r}')


Name = Annotated[str, AfterValidator(_plain)]
"""The name of a decision, system, similarity, check or gate. It may become part of a path."""

Label = Annotated[str, BeforeValidator(_label, json_schema_input_type=str | float | bool)]
"""A value in a column, as text."""

Labels = Annotated[
    tuple[Label, ...], BeforeValidator(as_list, json_schema_input_type=Label | list[Label])
]

Quantity = Annotated[float | date, BeforeValidator(as_quantity)]
"""A number or a date."""


class Range(Settings):
    """Numbers or dates between two ends, which both count. Either may be left open."""

    model_config = ConfigDict(serialize_by_alias=True)

    start: Quantity | None = Field(None, alias="from", description="The first number or date.")
    to: Quantity | None = Field(None, description="The last number or date.")

    @model_validator(mode="after")
    def _ends_fit(self) -> Self:
        ends: list[Any] = [end for end in (self.start, self.to) if end is not None]
        if len(set(map(type, ends))) != 1:
            raise ValueError("give `from`, `to` or both, as numbers or else as dates")
        if ends[0] > ends[-1]:
            raise ValueError(f"the range ends at {self.to}, before it starts at {self.start}")
        return self

    @property
    def of_dates(self) -> bool:
        return isinstance(self.start, date) or isinstance(self.to, date)


_LABELS: TypeAdapter[tuple[str, ...]] = TypeAdapter(
    Labels, config=ConfigDict(coerce_numbers_to_str=True, defer_build=True)
)


def _values_or_range(given: Any) -> Any:
    """Validate as one or the other, so that an error is about the form that was meant."""
    is_range = isinstance(given, Mapping | Range)
    return Range.model_validate(given) if is_range else _LABELS.validate_python(given)


Condition = Annotated[Range | Labels, BeforeValidator(_values_or_range)]
