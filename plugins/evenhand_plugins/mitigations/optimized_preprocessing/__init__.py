"""Optimized preprocessing (Calmon, Wei, Vinzamuri, Ramamurthy and Varshney 2017)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from evenhand import Mitigation
from evenhand.kit import Settings

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy

Cost = Annotated[float, Field(ge=0)]


class DistortionLimit(Settings):
    cost: float = Field(gt=0, description="A distortion of this cost or more...")
    chance: float = Field(ge=0, le=1, description="...has at most this chance.")


class OptimizedPreprocessing(Mitigation):
    """Train on data changed as little as evens out the outcome, within limits on each change."""

    name = "optimized-preprocessing"
    trains = True
    bound: float = Field(
        0.02, ge=0, le=1, description="The widest gap left between the groups' favourable rates."
    )
    bins: int = Field(4, ge=2, le=100, description="The most bins that a feature is cut into.")
    costs: dict[str, Cost] = Field(
        {},
        description="By feature, the cost of moving a number one bin (by default 2) or of changing "
        "a category (by default it never changes).",
    )
    promotion: Cost = Field(0, description="The cost of making an outcome favourable.")
    demotion: Cost = Field(1, description="The cost of making an outcome unfavourable.")
    limits: tuple[DistortionLimit, ...] = Field(
        (
            DistortionLimit(cost=1, chance=0.2),
            DistortionLimit(cost=2, chance=0.05),
            DistortionLimit(cost=3, chance=0),
        ),
        description="How likely a distortion of each size may be, for any kind of person.",
    )

    def columns(self) -> Iterable[str]:
        return self.costs

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.optimized_preprocessing.policy import fit_policy

        return fit_policy(self, people, model, context)
