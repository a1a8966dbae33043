"""`cohort`, with or without a quota. It is chosen from the people whose chance is not blank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.measure import Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.people.values import is_favorable
from evenhand.study.systems import CohortRule, Quota
from evenhand.systems.cohort import cohort_chances, draw_cohort, lipschitz_bound
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import NONEXPANSIVE, FairRule, Mechanism
from evenhand.systems.quota import FairQuota, fair_quota
from evenhand.tables.spelling import matching

WORDS = {
    "permute-then-classify": "People are shuffled, and classified in turn until it is full.",
    "weighted-sampling": "Each possible cohort is drawn in proportion to its total chance.",
    "optimal": "Every chance is shifted by one constant, so that they sum to the seats.",
    "lottery": "The seats go by lot.",
    "top": "The highest chances take the seats; ties go by lot.",
    "first-come": "People are classified in order of arrival until it is full.",
}
FAIR: tuple[CohortRule, ...] = ("optimal", "permute-then-classify", "weighted-sampling")


@dataclass(frozen=True)
class Cohort(Mechanism):
    measure = "expected_utility"

    @property
    def rule(self) -> CohortRule:
        return cast(CohortRule, self.system.chosen_rule)

    def chances(self, run: SystemRun) -> Floats:
        pool, p, size = self._candidates(run)
        return _of_everyone(run, pool, cohort_chances(p, size, self.rule), np.nan)

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        pool, p, size = self._candidates(run)
        return _of_everyone(run, pool, draw_cohort(p, size, self.rule, rng), 0) > 0

    def words(self) -> str:
        return f"A cohort of {self.system.size:,} by {self.system.cohort!r}. {self._how()}"

    def certificate(self, run: SystemRun, subject: str) -> str:
        _, p, size = self._candidates(run)
        if (most := lipschitz_bound(p, size, self.rule)) > NONEXPANSIVE:
            return ""
        return f"The rule {self.rule} multiplies a difference in chance by {most:.3g} at most."

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        for rule in FAIR:
            other = Cohort(self.name, self.system.model_copy(update={"rule": rule}))
            if other.certificate(run, self.name):
                yield FairRule(rule, f"rule: {rule}", other.chances(run))

    def value(self, run: SystemRun, chances: Floats) -> float:
        """Σ p q: how many of the cohort the part would accept, on average."""
        pool, p, _ = self._candidates(run)
        return float(p @ chances[0, pool])

    def notes(self, run: SystemRun) -> Iterator[str]:
        if blank := len(run.people) - len(self._candidates(run)[0]):
            yield f"{self.system.cohort!r} is blank for {blank:,} of the people, who are left out."

    def _how(self) -> str:
        return WORDS[self.rule]

    def _candidates(self, run: SystemRun) -> tuple[Ints, Floats, int]:
        """Their positions in order of arrival, their chances, and the number of seats."""
        (part,), size = self.system.parts, self.system.size or 0
        pool = np.flatnonzero(~np.isnan(run.chances(part)))
        p = run.as_part(part)
        if column := self.system.arrival:
            times = self.read(run.people.take(pool), "arrival", column, -np.inf, np.inf)
            pool = pool[np.argsort(times, kind="stable")]
        if run.stands_for:
            size = max(1, min(len(pool), round(size * len(run.people) / run.stands_for)))
        if size > len(pool):
            raise StudyError(
                f"systems.{self.name}.size: a cohort of {size:,} cannot be chosen from "
                f"{len(pool):,} people. (In a study that learns a decision, only the held-out "
                "people are measured. New people must be given all at once.)"
            )
        return pool, p[pool], size


@dataclass(frozen=True)
class QuotaCohort(Cohort):
    quota: Quota
    metric: Metric

    @classmethod
    def fit(cls, intake: Cohort, quota: Quota, metric: Metric, people: People) -> "QuotaCohort":
        fitted = cls(intake.name, intake.system, quota, metric)
        for value in quota.value:
            alone = replace(fitted, quota=quota.model_copy(update={"value": (value,)}))
            if not alone._members(people).any():
                own = people.groups.get(quota.column)
                known = own.labels if own else people.frame[quota.column].dropna().unique()
                fault = unknown("value", value, known)
                raise StudyError(f"systems.{intake.name}.quota.value: {fault}")
        return fitted

    def chances(self, run: SystemRun) -> Floats:
        if run.stands_for:  # to tune a later system's caps, the plain cohort is near enough
            return super().chances(run)
        chances = self._solved(run).chances
        pool = self._candidates(run)[0]
        return _of_everyone(run, pool, np.nan if chances is None else chances, np.nan)

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        return _of_everyone(run, self._candidates(run)[0], self._solved(run).draw(rng), 0) > 0

    def certificate(self, run: SystemRun, subject: str) -> str:
        return ""  # it is fair whatever its part is, but may stretch the part's differences

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        yield from ()

    def measures(self, run: SystemRun) -> Iterator[Measure]:
        solved, size = self._solved(run), self._candidates(run)[2]
        yield Measure.exact("largest_fair_share", solved.most_seats / size)
        yield Measure.exact("quota_feasible", int(solved.chances is not None), note=solved.reason)

    def notes(self, run: SystemRun) -> Iterator[str]:
        yield from super().notes(run)
        solved, size = self._solved(run), self._candidates(run)[2]
        share = f"{solved.most_seats / size:.1%}"
        yield solved.reason or f"A fair cohort can give the group up to {share} of the seats."

    def columns(self) -> tuple[str, ...]:
        return (*super().columns(), *self.metric.columns)

    def _how(self) -> str:
        seats, quota = self.quota.seats(self.system.size or 0), self.quota
        return (
            f"At least {seats:,} seats go to people whose {quota.column!r} is "
            f"{listing(quota.value)}, by the fair chances with the greatest utility."
        )

    def _members(self, people: People) -> Bools:
        if groups := people.groups.get(self.quota.column):
            chosen = [matching(value, groups.labels) for value in self.quota.value]
            return np.isin(groups.codes, [i for i, g in enumerate(groups.labels) if g in chosen])
        column, key = people.frame[self.quota.column], f"systems.{self.name}.quota"
        return np.asarray(is_favorable(column, self.quota.value, key, must_occur=False) == 1)

    def _solved(self, run: SystemRun) -> FairQuota:
        if self.name not in run.quotas:
            pool, p, size = self._candidates(run)
            people, metric = run.people.take(pool), self.metric
            points, members = metric.points(people), self._members(people)
            seats = self.quota.seats(size)
            try:
                run.quotas[self.name] = fair_quota(
                    p,
                    points,
                    metric.norm,
                    caps=metric.caps,
                    members=members,
                    size=size,
                    at_least=seats,
                )
            except StudyError as error:
                raise StudyError(f"systems.{self.name}.{error}") from None
        return run.quotas[self.name]


def _of_everyone(
    run: SystemRun, pool: Ints, values: Floats | Bools | float, others: float
) -> Floats:
    spread = np.full((1, len(run.people)), others, dtype=np.float64)
    spread[0, pool] = values
    return spread
