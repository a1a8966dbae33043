"""Decisions and scores that the table already holds."""

from dataclasses import dataclass, replace
from math import inf, nextafter

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, setting
from evenhand.model.people import People
from evenhand.people.values import favorable_notes, is_favorable, numbers, result_labels
from evenhand.plugins.context import Learner
from evenhand.plugins.kinds import Policy
from evenhand.study.decisions import Decision
from evenhand.tables.spelling import matching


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

    @classmethod
    def fit(cls, people: People, decision: Decision, key: str) -> "Recorded":
        """Check the record, and find the threshold of a score that has none."""
        assert decision.recorded
        source, name = decision.recorded
        recorded = cls(decision, f"{key}.{source}", name, decision.threshold)
        if decision.favorable:
            is_favorable(people.frame[name], decision.favorable, f"{key}.favorable")
            notes = favorable_notes(people.frame[name], decision.favorable)
            return replace(recorded, notes=notes, labels=result_labels(people.frame[name]))
        values = recorded.values(people)
        if not (known := ~np.isnan(values)).any():
            raise StudyError(f"{name!r} is blank in every row", recorded.key)
        if decision.score and decision.threshold is None:
            weights = people.weight[known]
            median = float(np.quantile(values[known], 0.5, weights=weights, method="inverted_cdf"))
            if median == values[known].max():
                raise StudyError(
                    f"nobody is above the median of {name!r}, since {median:g} is "
                    f"also its highest value. Give a {setting('threshold')}",
                    recorded.key,
                )
            note = f"Favourable means {name} above its median, {median:g}."
            return replace(recorded, threshold=nextafter(median, inf), notes=(note,))
        low, high = values[known].min(), values[known].max()
        if decision.threshold is not None and not low < decision.threshold <= high:
            note = (
                f"{name!r} runs from {low:g} to {high:g}, so the threshold {decision.threshold:g} "
                f"favours {'nobody' if decision.threshold > high else 'everyone'}, "
                "and there can be no gap."
            )
            return replace(recorded, notes=(note,))
        return recorded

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
        return values

    def __call__(self, people: People) -> Floats:
        values = self.values(people)
        if self.threshold is None:
            return values
        return np.where(np.isnan(values), np.nan, values >= self.threshold)

    def learner(self, training: People) -> Learner:
        """The record as a scorer on [0, 1], for a post-processor to wrap."""
        values = self.values(training)
        if self.threshold is None:
            return Learner(lambda _: self.values, (), None)
        low, high = min(values.min(), self.threshold), max(values.max(), self.threshold)
        # Scores that are probabilities stay as they are. Others are scaled, with room to spare so
        # that clipping a new person's score cannot carry it across the threshold.
        room = (high - low) / 20 or 1.0
        low, high = (0, 1) if low >= 0 and high <= 1 else (low - room, high + room)
        threshold = self.threshold
        scaled_threshold = (threshold - low) / (high - low)

        def scorer(people: People) -> Floats:
            scores = self.values(people)
            scaled = ((scores - low) / (high - low)).clip(0, 1)
            below = np.minimum(scaled, np.nextafter(scaled_threshold, 0))
            return np.where(scores < threshold, below, scaled)

        return Learner(lambda _: scorer, (), scaled_threshold)

    def where_known(self, policy: Policy) -> Policy:
        """Apply a policy to the people who have a record, and give the rest NaN."""

        def apply(people: People) -> Floats:
            chances = np.full(len(people), np.nan)
            if (known := ~np.isnan(self.values(people))).any():
                chances[known] = policy(people.take(known))
            return chances

        return apply
