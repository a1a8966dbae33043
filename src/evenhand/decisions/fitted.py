"""A fitted decision, as it is saved and served."""

import pickle
from dataclasses import dataclass

import cloudpickle
import numpy as np

from evenhand.model.arrays import Bools, Floats
from evenhand.model.people import People
from evenhand.model.subject import ValueScale
from evenhand.model.top import draw_top, share_of, top_chances
from evenhand.people.profile import Profile
from evenhand.plugins.context import Scorer
from evenhand.plugins.kinds import Policy

GIVEN_SCORE = "\0score"
"""A column that no table has. Where people carry it, it stands in for their model's score."""


def unless_given(scorer: Scorer) -> Scorer:
    return lambda people: (
        people.frame[GIVEN_SCORE].to_numpy() if GIVEN_SCORE in people.frame else scorer(people)
    )


@dataclass(frozen=True)
class FittedDecision:
    """A policy, with what it takes to apply it to a new table."""

    policy: Policy
    profile: Profile
    columns: tuple[str, ...]
    attributes: tuple[str, ...] = ()
    """The attributes whose groups it tells apart."""
    top: float | None = None
    """The count or share of a batch that it selects."""
    scorer: Scorer | None = None
    """The model's or the recorded score, before any threshold or mitigation. Higher is favoured."""
    ranks_by: tuple[str, ...] = ()
    """The columns that the scorer reads."""
    mitigated: bool = False
    score_column: str | None = None
    """Where its score is read from, if it has one: a recorded column, or `GIVEN_SCORE`."""
    attribute: str | None = None
    """The attribute that its mitigation evens out."""
    scale: ValueScale = "chance"

    def chances(self, people: People, key: str) -> Floats:
        """The chances of a new batch, of which a count is taken whatever its size."""
        if self.top and self.scorer and not self.mitigated:
            scores = self.scorer(people)
            share = share_of(self.top, int((~np.isnan(scores)).sum()) or 1, key)
            return top_chances(scores, people.weight, share)
        if self.top:
            share_of(self.top, len(people), key)
        return self.policy(people)

    def draw(self, chances: Floats, coins: Floats) -> Bools:
        return draw_top(chances, coins) if self.top and not self.mitigated else coins < chances

    def __getstate__(self) -> bytes:
        """Let plain pickle and joblib save it, though a policy is often a closure."""
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))
