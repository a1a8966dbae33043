"""`cohort`, with or without a quota. It is chosen from the people whose chance is not blank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.errors import StudyError, unknown
from evenhand.model.measure import Fact, Measure
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.people.values import is_favorable
from evenhand.study.systems import CohortRule, Quota, System
from evenhand.systems.cohort import cohort_chances, draw_cohort, lipschitz_bound
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import NONEXPANSIVE, FairRule, Mechanism
from evenhand.systems.quota import FairQuota, fair_quota
from evenhand.tables.spelling import matching

FAIR: tuple[CohortRule, ...] = ("optimal", "permute-then-classify", "weighted-sampling")


@dataclass(frozen=True)
class Cohort(Mechanism):
    measure = "expected_utility"

    @property
    def rule(self) -> CohortRule:
        return cast(CohortRule, self.system.chosen_rule)

    def chances(self, run: SystemRun) -> Floats:
        pool, p, size = self._ranked(run)
        return _of_everyone(run, pool, cohort_chances(p, size, self.rule), np.nan)

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        pool, p, size = self._ranked(run)
        return _of_everyone(run, pool, draw_cohort(p, size, self.rule, rng), 0) > 0

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        _, p, size = self._candidates(run)
        most = lipschitz_bound(p, size, self.rule)
        return None if most > NONEXPANSIVE else Fact.of("cohort_rule", factor=most)

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        for rule in FAIR:
            other = Cohort(self.name, self.system.model_copy(update={"rule": rule}))
            if other.certificate(run, self.name):
                yield FairRule(rule, {"rule": rule}, other.chances(run))

    def value(self, run: SystemRun, chances: Floats) -> float:
        """Σ p q: how many of the cohort the part would accept, on average."""
        pool, p, _ = self._candidates(run)
        return float(p @ chances[0, pool])

    def notes(self, run: SystemRun) -> Iterator[str]:
        if blank := len(run.people) - len(self._candidates(run)[0]):
            yield f"{self.system.cohort!r} is blank for {blank:,} of the people, who are left out."
        chances = run.chances(self.name)
        if self.rule == "top" and (tied := (chances > 0) & (chances < 1)).any():
            yield (
                f"{self.system.cohort!r} ties {tied.sum():,} people at the cut, so "
                f"{chances[tied].sum():,.0f} of the seats go by lot."
            )

    def _ranked(self, run: SystemRun) -> tuple[Ints, Floats, int]:
        """As `_candidates`, with their ranks in place of their chances under `top`."""
        pool, p, size = self._candidates(run)
        return pool, run.ranks(self.system.parts[0])[pool] if self.rule == "top" else p, size

    def _candidates(self, run: SystemRun) -> tuple[Ints, Floats, int]:
        """The candidates' positions in order of arrival, their chances, and the seats."""
        (part,), size = self.system.parts, self.system.size or 0
        pool = np.flatnonzero(~np.isnan(run.chances(part)))
        p = run.as_part(part)
        if column := self.system.arrival:
            times = self.read(run.people.take(pool), "arrival", column, -np.inf, np.inf)
            pool = pool[np.argsort(times, kind="stable")]
        if run.measured_count:
            size = max(1, min(len(pool), round(size * len(run.people) / run.measured_count)))
        if size > len(pool):
            raise StudyError(
                f"a cohort of {size:,} cannot be chosen from "
                f"{len(pool):,} people. (A cohort of a learned decision is chosen from the "
                "held-out people. New people must be given all at once.)",
                f"systems.{self.name}.size",
            )
        return pool, p[pool], size


@dataclass(frozen=True)
class QuotaCohort(Cohort):
    quota: Quota
    metric: Metric

    @classmethod
    def fit(cls, name: str, system: System, metric: Metric, people: People) -> Self:
        quota = cast(Quota, system.quota)
        fitted = cls(name, system, quota, metric)
        for value in quota.value:
            alone = replace(fitted, quota=quota.model_copy(update={"value": (value,)}))
            if not alone._members(people).any():
                own = people.groups.get(quota.column)
                known = own.labels if own else people.frame[quota.column].dropna().unique()
                fault = unknown("value", value, known)
                raise StudyError(fault, f"systems.{name}.quota.value")
        return fitted

    def chances(self, run: SystemRun) -> Floats:
        if run.measured_count:  # to tune a later system's caps, the plain cohort is near enough
            return super().chances(run)
        chances, pool = self._solved(run).chances, self._candidates(run)[0]
        return _of_everyone(run, pool, np.nan if chances is None else chances, np.nan)

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        return _of_everyone(run, self._candidates(run)[0], self._solved(run).draw(rng), 0) > 0

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        return None  # it is fair whatever its part is, but may stretch the part's differences

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        yield from ()

    def measures(self, run: SystemRun) -> Iterator[Measure]:
        solved, size = self._solved(run), self._candidates(run)[2]
        yield Measure.exact("largest_fair_share", solved.most_seats / size)
        flags = (solved.obstacle,) if solved.obstacle else ()
        yield Measure.exact("quota_feasible", int(not flags))._replace(flags=flags)

    def notes(self, run: SystemRun) -> Iterator[str]:
        yield from super().notes(run)
        solved, size = self._solved(run), self._candidates(run)[2]
        share = f"{solved.most_seats / size:.1%}"
        yield solved.reason or f"A fair cohort can give the group up to {share} of the seats."

    def columns(self) -> tuple[str, ...]:
        return (*super().columns(), *self.metric.columns)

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
            seats, norm = self.quota.seats(size), metric.norm
            try:
                run.quotas[self.name] = fair_quota(
                    p, points, norm, caps=metric.caps, members=members, size=size, at_least=seats
                )
            except StudyError as error:
                raise StudyError(error.message, f"systems.{self.name}.{error.key}") from None
        return run.quotas[self.name]


def _of_everyone(
    run: SystemRun, pool: Ints, values: Floats | Bools | float, others: float
) -> Floats:
    spread = np.full((1, len(run.people)), others, dtype=np.float64)
    spread[0, pool] = values
    return spread
