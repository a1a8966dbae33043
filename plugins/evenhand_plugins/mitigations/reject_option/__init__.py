"""Reject-option classification (Kamiran, Karim and Zhang 2012)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evenhand import Mitigation

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class RejectOption(Mitigation):
    """Near the threshold, decide for the worst-off group and against the best-off."""

    name = "reject-option"
    measure: Literal[
        "parity_difference", "equal_opportunity_difference", "average_odds_difference"
    ] = Field("parity_difference", description="The gap between groups to bound.")
    bound: float = Field(0.05, ge=0, le=1, description="The widest gap allowed, either way.")
    objective: Literal["balanced_accuracy"] | None = Field(
        None,
        description="Choose the threshold for this, as aif360 does, even if the decision has one.",
    )
    thresholds: int = Field(100, ge=2, le=500, description="How many thresholds to choose from.")
    margins: int = Field(50, ge=2, le=200, description="How many margins at each threshold.")

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.reject_option.policy import fit_policy

        return fit_policy(self, people, model, context, rng)
