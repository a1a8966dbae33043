"""`stages`: decisions in sequence, each of which sees only those who passed the ones before."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.study.study import Study
from evenhand.study.systems import Logic
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import ConditionalLaw, FairRule
from evenhand.systems.mechanisms.combination import Combination


@dataclass(frozen=True)
class Funnel(Combination):
    recorded: tuple[bool, ...]
    """Whether each stage is a column of results, and so shows who really came to it."""

    @classmethod
    def of(cls, name: str, study: Study) -> Self:
        decisions = map(study.decisions.get, study.funnels[name])
        return cls(name, study.systems[name], tuple(bool(own and own.column) for own in decisions))

    @property
    def logic(self) -> Logic:
        return "all_of"

    def chances(self, run: SystemRun) -> Floats:
        """Blank for someone who has no result at any stage."""
        return np.where(np.isnan(self._results(run)).all(axis=0), np.nan, self.passed(run)[-1:])

    def passed(self, run: SystemRun) -> Floats:
        """For each stage, each person's chance of getting past it and all before it."""
        return self.parts(run).cumprod(axis=0)

    def parts(self, run: SystemRun, rows: slice = slice(None)) -> Floats:
        return np.maximum(super().parts(run, rows), self._skipped(run)[:, rows])

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        failed = [stage not in yes for stage in self.system.parts]
        through = self._skipped(run)[failed, rows].all(axis=0).astype(np.float64)
        yield from ((frozenset(), 1 - through), (frozenset(self.subjects), through))

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        return super().draw(run, answers | self._skipped(run), rng)

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        together = {"all_of": f"[{', '.join(self.system.parts)}]"}
        for rule in super().fair_rules(run, training):
            yield rule._replace(setting={**together, **rule.setting})

    def notes(self, run: SystemRun) -> Iterator[str]:
        results, skipped, passed = self._results(run), self._skipped(run), self.passed(run)
        reached = np.vstack([~np.isnan(results).all(axis=0), passed[:-1] > 0])
        for at, stage in enumerate(self.system.parts):
            if count := run.people.headcount(reached[at] & skipped[at]):
                yield (
                    f"{count:,} of the people have no result at {stage!r}, but one at a later "
                    "stage. They count as having skipped it."
                )
            if count := run.people.headcount(reached[at] & np.isnan(results[at]) & ~skipped[at]):
                yield (
                    f"{count:,} of the people who reached {stage!r} have no result there. Its own "
                    "rates leave them out, and the whole counts them as lost there."
                )
            early = ~reached[at] & (results[at] == 1)
            if self.recorded[at] and (count := run.people.headcount(early)):
                yield (
                    f"{count:,} of the people pass {stage!r} without getting past the stages "
                    "before it, and count as stopped there. Check the order of the stages."
                )

    def _results(self, run: SystemRun) -> Floats:
        return np.array([run.chances(stage) for stage in self.system.parts])

    def _skipped(self, run: SystemRun) -> Bools:
        """A blank before a recorded result. In a column with no blanks, only a pass is a result."""
        results = self._results(run)
        blank = np.isnan(results)
        came = np.where(blank.any(axis=1, keepdims=True), ~blank, results == 1)
        came &= np.array(self.recorded)[:, None]
        skipped: Bools = blank & np.logical_or.accumulate(came[::-1])[::-1]
        return skipped
