"""The search for a less discriminatory alternative."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import Field

from evenhand import Mitigation
from evenhand.kit import CandidateKind

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class Alternatives(Mitigation):
    """Search for a fairer model that never reads the group, selects as many and ranks as well."""

    name = "alternatives"
    trains = True
    serves_all = True
    max_loss: float = Field(
        0.01, ge=0, le=0.5, description="The share of the model's AUC that may be lost."
    )
    kinds: tuple[CandidateKind, ...] = Field(
        get_args(CandidateKind),
        min_length=1,
        description="The candidates to try. Only `penalty` trains on the group.",
    )
    space: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] | None = Field(
        None, description="The values to try for each hyperparameter; by default, the model's own."
    )
    trials: int = Field(8, ge=1, le=1000, description="How many sets of hyperparameters to try.")
    folds: int = Field(3, ge=2, le=20, description="The folds of the cross-validation.")
    sample: int = Field(50_000, ge=100, description="The most training people to search on.")

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand_plugins.mitigations.alternatives.policy import fit_policy

        return fit_policy(self, people, model, context, rng)
