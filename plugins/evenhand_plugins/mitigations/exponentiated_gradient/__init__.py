"""The exponentiated-gradient reduction (Agarwal and others 2018), on fairlearn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evenhand import Mitigation

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class ExponentiatedGradient(Mitigation):
    """Train the model many times under changing costs, and decide by a lottery among the fits."""

    name = "exponentiated-gradient"
    trains = True
    measure: Literal[
        "parity_difference", "equal_opportunity_difference", "equalized_odds_difference"
    ] = Field("parity_difference", description="The gap between groups to bound.")
    bound: float = Field(
        0.01, gt=0, le=1, description="How far each group's rate may be from everyone's."
    )
    rounds: int = Field(20, ge=1, description="The most rounds; each trains the model a few times.")
    sample: int = Field(40_000, ge=100, description="The most training people to use.")

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.exponentiated_gradient.reduction import fit_policy

        return fit_policy(self, people, model, context, rng)
