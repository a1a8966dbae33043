"""Check a study's subjects, and give the results as measures and as details for the report."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isinf, nan

import numpy as np

from evenhand.individual.check import DistinctPoints, IndividualCheck
from evenhand.individual.contrasts import contrasts, sample_violations
from evenhand.individual.details import Bounds, CheckDetails, Contrast
from evenhand.individual.scaling import fair_scale, scaled_checks
from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact, Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.runtime.randomness import stream

SIDE_BUDGET = 0.2
"""The share of the budget for each question beside the verdict, such as other scales."""
PAIRS = 300
CANDIDATES = 100
LARGE = 100_000


@dataclass
class IndividualChecker:
    """Checks the measured people under each similarity, leaving out those with a blank chance."""

    people: People
    metrics: Mapping[str, Metric]
    seed: int
    _points: dict[tuple[str, bytes], DistinctPoints] = field(default_factory=dict)
    _checks: dict[tuple[str, str, bytes], IndividualCheck] = field(default_factory=dict)

    def check(self, subject: str, chances: Floats, similarity: str) -> IndividualCheck:
        known = ~np.isnan(chances)
        if (key := (subject, similarity, np.packbits(known).tobytes())) not in self._checks:
            if known.sum() >= LARGE:
                logging.getLogger("evenhand").info("Checking every pair of people for %s", subject)
            distinct, budget = self._distinct(similarity, known), self.metrics[similarity].budget
            self._checks[key] = distinct.check(chances[known], budget)
        return self._checks[key]

    def check_excess(
        self, chances: Floats, similarity: str, floors: Floats | None = None
    ) -> IndividualCheck:
        """Find the largest excess, and count no people. A pair may also differ as in `floors`."""
        known, metric = ~np.isnan(chances), self.metrics[similarity]
        if floors is None:
            distinct = self._distinct(similarity, known)
        else:
            distinct = DistinctPoints(*metric.locate(self.people.take(known)), floors.T[known])
        return distinct.check(chances[known], metric.budget * SIDE_BUDGET, count=False)

    def describe(
        self,
        subject: str,
        chances: Floats,
        similarity: str,
        columns: Sequence[str],
        rivals: Mapping[str, Floats],
    ) -> CheckDetails:
        """Beside the similarity's columns, `columns` may tell kinds of people apart."""
        check, metric = self.check(subject, chances, similarity), self.metrics[similarity]
        known = ~np.isnan(chances)
        distinct, p = self._distinct(similarity, known), chances[known]
        kinds: tuple[Contrast, ...] = ()
        if check.verdict == "unfair":
            people = self.people.take(known)
            pairs = sample_violations(distinct, p, people, stream(self.seed, "violations"))
            names = sorted({*columns, *metric.columns}.intersection(people.frame))
            kinds = contrasts(pairs, p, people, names, {t: q[known] for t, q in rivals.items()})
        worst = ((pair.distance, pair.distance + pair.excess) for pair in check.witnesses)
        least_fair = fair_scale(distinct, p, check, metric.budget * SIDE_BUDGET)
        return CheckDetails(
            similarity=similarity,
            columns=metric.columns,
            people=len(p),
            verdict=check.verdict,
            max_excess=check.max_excess,
            people_in_violation=check.people_in_violation,
            contrasts=kinds,
            pairs=(*worst, *self._sampled_pairs(distinct, p)),
            scaled=scaled_checks(distinct, p, check, least_fair, metric.budget * SIDE_BUDGET),
            fair_scale=least_fair,
        )

    def _distinct(self, similarity: str, known: Bools) -> DistinctPoints:
        if (key := (similarity, np.packbits(known).tobytes())) not in self._points:
            located = self.metrics[similarity].locate(self.people.take(known))
            self._points[key] = DistinctPoints(*located)
        return self._points[key]

    def _sampled_pairs(self, distinct: DistinctPoints, p: Floats) -> Iterator[tuple[float, float]]:
        """Distance and difference in chance, from sampled people to a random and a near one."""
        rng = stream(self.seed, "pairs")
        left = rng.choice(len(p), min(len(p), PAIRS), replace=False)[:, None]
        right = (left + rng.integers(1, max(2, len(p)), (len(left), CANDIDATES))) % len(p)
        distance, difference = distinct.between(left, right).clip(max=1), np.abs(p[left] - p[right])
        for row, nearest in enumerate(distance.argmin(axis=1)):
            for column in dict.fromkeys((0, nearest)):
                yield float(distance[row, column]), float(difference[row, column])


def bounded(measure: str, value: Bounds) -> Measure:
    """A value as a row. One that is not exact has no estimate, so that no gate passes on it."""
    if value.is_exact:
        return Measure.exact(measure, value.low)
    high = nan if isinf(value.high) else value.high
    return Measure(measure, nan, value.low, high, reason=Fact("budget_spent"))


def check_measures(checked: CheckDetails) -> Iterator[Measure]:
    yield bounded("max_excess", checked.max_excess)
    yield bounded("people_in_violation", checked.people_in_violation)
    if checked.fair_scale.low == inf:
        yield Measure("fair_scale", reason=Fact("differ_at_distance_0"))
    else:
        yield bounded("fair_scale", checked.fair_scale)
