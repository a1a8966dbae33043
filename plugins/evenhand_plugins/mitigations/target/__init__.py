"""Thresholds for each group that keep stated bounds on new people."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Literal, Self, get_args

from pydantic import Field, model_validator

from evenhand import Mitigation
from evenhand.kit import Settings

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy

Ratio = Literal["disparate_impact", "impact_ratio"]
Difference = Literal[
    "parity_difference", "equal_opportunity_difference", "equalized_odds_difference"
]


class Bound(Settings):
    measure: Literal[Ratio, Difference] = Field(
        "disparate_impact", description="The measure to bound, for every group."
    )
    min: float | None = Field(None, description="Its least value; for a ratio, by default 0.8.")
    max: float | None = Field(None, description="Its greatest value.")

    @property
    def is_ratio(self) -> bool:
        return self.measure in get_args(Ratio)

    @property
    def limits(self) -> tuple[float, float]:
        most = inf if self.max is None else self.max
        if self.measure == "equalized_odds_difference":
            return -most, most
        if self.min is None:
            return (0.8 if self.max is None else -inf), most
        return self.min, most

    @model_validator(mode="after")
    def _admits_parity(self) -> Self:
        parity = int(self.is_ratio)
        if self.min is None and self.max is None and not self.is_ratio:
            raise ValueError(f"give min, max or both for {self.measure}")
        if self.measure == "equalized_odds_difference" and self.min is not None:
            raise ValueError(f"{self.measure} is never negative, so it takes only max")
        if self.measure == "impact_ratio" and self.max is not None:
            raise ValueError(f"{self.measure} is never above 1, so it takes only min")
        reason = f"rules out parity, where {self.measure} is {parity}"
        if self.min is not None and self.min > parity:
            raise ValueError(f"min ({self.min:g}) {reason}")
        if self.max is not None and self.max < parity:
            raise ValueError(f"max ({self.max:g}) {reason}")
        return self


class ErrorCosts(Settings):
    false_positive: float = Field(1, gt=0, description="Selecting someone whose outcome is bad.")
    false_negative: float = Field(1, gt=0, description="Refusing someone whose outcome is good.")


class Target(Bound, Mitigation):
    """Move each group's threshold as little as keeps stated bounds on new people."""

    name = "target"
    bounds: tuple[Bound, ...] = Field(
        (), description="Several bounds, each a measure with min or max."
    )
    confidence: float = Field(
        0.99,
        ge=0.5,
        lt=1,
        description="How sure to be that all bounds hold in a batch of new people.",
    )
    batch: int | None = Field(
        None, ge=1, description="How many new people are measured; by default, as many as held out."
    )
    objective: Literal["accuracy", "balanced_accuracy"] | None = Field(
        None, description="What to maximise, in place of keeping the decision's own threshold."
    )
    costs: ErrorCosts | None = Field(
        None, description="The cost of each error, in place of the decision's own threshold."
    )

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if self.objective and self.costs:
            raise ValueError("give objective or costs, not both")
        return self

    @property
    def keeps_decision(self) -> bool:
        return not (self.objective or self.costs)

    @property
    def all_bounds(self) -> tuple[Bound, ...]:
        has_own = self.min is not None or self.max is not None or self.measure != "disparate_impact"
        return (self, *self.bounds) if has_own or not self.bounds else self.bounds

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.target.policy import fit_policy

        return fit_policy(self, people, model, context, rng)
