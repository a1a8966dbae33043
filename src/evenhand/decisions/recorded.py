"""Decisions and scores that the table already holds."""

from dataclasses import dataclass, replace
from math import inf, nextafter, sqrt

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, setting
from evenhand.model.people import People
from evenhand.model.top import share_of, top_chances, top_threshold
from evenhand.people.values import extent, favorable_notes, is_favorable, numbers, result_labels
from evenhand.plugins.context import Learner
from evenhand.plugins.kinds import Policy
from evenhand.study.data import Outcome
from evenhand.study.decisions import Decision
from evenhand.tables.spelling import matching

CLEARLY = 3.0
"""Standard errors of a rank correlation."""


def runs_against(scores: Floats, people: People, outcome: Outcome | None) -> bool:
    """Whether the scores' ranks clearly fall as outcomes improve."""
    if not (outcome and outcome.direction):
        return False
    merit = people.labels * (-1 if outcome.direction == "lower" else 1)
    known = ~(np.isnan(scores) | np.isnan(merit))
    count = (np.ones(len(people)) if people.count is None else people.count)[known]
    first, second = (_centred_ranks(own[known], count) for own in (scores, merit))
    spread = sqrt((count @ first**2) * (count @ second**2))
    return bool(count @ (first * second) * sqrt(count.sum()) < -CLEARLY * spread)


def _centred_ranks(values: Floats, count: Floats) -> Floats:
    """Each row's rank among the people, less the mean rank. Ties share theirs."""
    tie = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(tie, count)
    return np.asarray((tied.cumsum() - tied / 2 - tied.sum() / 2)[tie])


@dataclass(frozen=True)
class Recorded:
    """A recorded decision as a policy. It gives NaN where the record is blank."""

    decision: Decision
    key: str
    column: str
    threshold: float | None = None
    notes: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The values of a recorded column, favourable or not, in the study's table."""
    top: float | None = None
    """The share of a batch that is selected."""

    @classmethod
    def fit(cls, people: People, decision: Decision, key: str) -> "Recorded":
        """Check the record, and find the threshold of a score that has none."""
        assert decision.recorded
        source, name = decision.recorded
        recorded = cls(decision, f"{key}.{source}", name)
        if decision.favorable:
            is_favorable(people.frame[name], decision.favorable, f"{key}.favorable")
            notes = favorable_notes(people.frame[name], decision.favorable)
            return replace(recorded, notes=notes, labels=result_labels(people.frame[name]))
        values = recorded.values(people)
        if not (known := ~np.isnan(values)).any():
            raise StudyError(f"{name!r} is blank in every row", recorded.key)
        if not decision.score:
            return recorded
        sign, side = recorded.sign, "below" if decision.better == "lower" else "above"
        if decision.top:
            share = share_of(decision.top, people.headcount(known), f"{key}.top")
            cut = top_threshold(values, people.weight, share, people.count)
            return replace(recorded, threshold=cut, top=share)
        if decision.threshold is None:
            weights = people.weight[known]
            median = float(np.quantile(values[known], 0.5, weights=weights, method="inverted_cdf"))
            if median == values[known].max():
                raise StudyError(
                    f"nobody is {side} the median of {name!r}, which is {sign * median + 0:g}. "
                    f"Give a {setting('threshold')}",
                    recorded.key,
                )
            note = f"Favourable means {name} {side} its median, {sign * median + 0:g}."
            return replace(recorded, threshold=nextafter(median, inf), notes=(note,))
        threshold, worst, best = sign * decision.threshold, values[known].min(), values[known].max()
        if worst < threshold <= best:
            return replace(recorded, threshold=threshold)
        low, high = sorted((sign * worst + 0, sign * best + 0))
        note = (
            f"{name!r} {extent(low, high, name in people.sums)}, so the threshold "
            f"{decision.threshold:g} favours {'nobody' if threshold > best else 'everyone'}, "
            "and there can be no gap."
        )
        return replace(recorded, threshold=threshold, notes=(note,))

    @property
    def sign(self) -> int:
        """What a score is multiplied by, so that higher is always more favoured."""
        return -1 if self.decision.score and self.decision.better == "lower" else 1

    def check_direction(self, people: People, outcome: Outcome | None) -> None:
        """Refuse a score with no stated direction if its ranks clearly fall as outcomes improve."""
        unstated = self.decision.score and not self.decision.better
        if not (unstated and outcome and outcome.direction):
            return
        if self.column in people.sums or (
            outcome.scale == "amount" and outcome.column in people.sums
        ):
            doubt = f"the table is too long to rank {self.column!r} against the outcome"
        elif runs_against(self.values(people), people, outcome):
            doubt = f"a higher {self.column!r} goes with a worse outcome"
        else:
            return
        raise StudyError(
            f"{doubt}. Say which way the score favours a person: "
            f"set {setting('better')} to lower, or else to higher",
            self.key,
        )

    def values(self, people: People) -> Floats:
        column, key, name = people.frame[self.column], self.key, self.column
        if self.decision.favorable:
            if new := [new for new in result_labels(column) if not matching(new, self.labels)]:
                raise StudyError(
                    f"{name!r} has {listing(new)}, which may or may not be favourable. "
                    f"The study's table has {listing(self.labels)}",
                    key,
                )
            return is_favorable(column, self.decision.favorable, key, must_occur=False)
        values = numbers(column, key)
        if self.decision.probability and (outside := values[(values < 0) | (values > 1)]).size:
            raise StudyError(
                f"a probability lies in [0, 1], but {name!r} has {outside[0]:g}. "
                f"For a score, use {setting('score')} and {setting('threshold')}",
                key,
            )
        return self.sign * values

    def __call__(self, people: People) -> Floats:
        values = self.values(people)
        if self.top:
            return top_chances(values, people.weight, self.top, people.count)
        if self.threshold is None:
            return values
        return np.where(np.isnan(values), np.nan, values >= self.threshold)

    def learner(self, training: People) -> Learner:
        """The record as a scorer on [0, 1], for a post-processor to wrap."""
        values = self.values(training)
        if self.threshold is None:
            return Learner(lambda _: self.values, (), None, refits=False)
        low, high = min(values.min(), self.threshold), max(values.max(), self.threshold)
        # Scores that are probabilities stay as they are. Others are scaled, with room to spare so
        # that clipping a new person's score cannot carry it across the threshold.
        room = (high - low) / 20 or 1.0
        start = min(self.sign, 0)
        is_chance = low >= start and high <= start + 1
        low, high = (start, start + 1) if is_chance else (low - room, high + room)
        threshold = self.threshold
        scaled_threshold = (threshold - low) / (high - low)

        def scorer(people: People) -> Floats:
            scores = self.values(people)
            scaled = ((scores - low) / (high - low)).clip(0, 1)
            below = np.minimum(scaled, np.nextafter(scaled_threshold, 0))
            return np.where(scores < threshold, below, scaled)

        return Learner(lambda _: scorer, (), scaled_threshold, self.top, refits=False)

    def where_known(self, policy: Policy) -> Policy:
        """Apply a policy to the people who have a record, and give the rest NaN."""

        def apply(people: People) -> Floats:
            chances = np.full(len(people), np.nan)
            if (known := ~np.isnan(self.values(people))).any():
                chances[known] = policy(people.take(known))
            return chances

        return apply
