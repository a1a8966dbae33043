"""The `gates` section: bounds that a measure must be shown to keep."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evenhand.model.settings import Settings
from evenhand.study.values import Label, Labels


class Gate(Settings):
    subject: str
    measure: str
    min: float | None = None
    max: float | None = None
    attribute: str | None = Field(None, description="Only this attribute; by default, every one.")
    group: Label | None = Field(None, description="Only this group; by default, every one.")
    segments: Literal["all"] | Labels | None = Field(
        None, description="Segments that must pass too. By default a segment can only fail it."
    )
    allow_inconclusive: bool = Field(False, description="Pass when the interval spans the bound.")

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self
