"""The `causal` section: what is known about the order of things, and how to learn the rest."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evenhand.model.settings import Settings
from evenhand.study.choice import ChosenDiscovery, ChosenEstimator
from evenhand.study.values import as_list

Discoveries = Annotated[
    tuple[ChosenDiscovery, ...],
    BeforeValidator(as_list, json_schema_input_type=ChosenDiscovery | list[ChosenDiscovery]),
]
DEFAULT_DISCOVERY: Any = {"use": "pc"}
DEFAULT_ESTIMATOR: Any = {"use": "robust"}


class Causal(Settings):
    tiers: tuple[tuple[str, ...], ...] = Field(
        min_length=1, description="Columns, earliest first. The outcome comes last by itself."
    )
    explaining: tuple[str, ...] = Field(
        (), description="Accepted reasons for a gap. Every other mediator is a proxy."
    )
    required: tuple[tuple[str, str], ...] = Field((), description="[cause, effect] edges to keep.")
    forbidden: tuple[tuple[str, str], ...] = Field((), description="[cause, effect] edges to bar.")
    discovery: Discoveries = Field(
        DEFAULT_DISCOVERY,
        min_length=1,
        validate_default=True,
        description="A method, or a list of them to compare. The first gives the headline.",
    )
    stability: int = Field(
        20, ge=0, le=1000, description="How many half-samples measure each edge's stability."
    )
    estimator: ChosenEstimator = Field(
        DEFAULT_ESTIMATOR, validate_default=True, description="For the path effects."
    )

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for tier in self.tiers for column in tier)
