"""`subset`: a decision sees person u only with chance a_u, so u's real chance is a_u p_u."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError
from evenhand.model.measure import Fact
from evenhand.model.people import People
from evenhand.study.systems import System
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import ConditionalLaw, FairRule, Mechanism


@dataclass(frozen=True)
class Subset(Mechanism):
    least_chance: float = 1.0
    """The least chance of appearing, min a. `thin` keeps an arrival with chance min a / a_u."""

    @classmethod
    def fit(cls, name: str, system: System, universe: People) -> "Subset":
        least_chance = float(cls(name, system)._appears(universe).min())
        if system.rule == "thin" and not least_chance:
            raise StudyError(
                f"someone's {system.appears!r} is 0, so thinning everyone "
                "to that chance would select no one",
                f"systems.{name}.rule",
            )
        return cls(name, system, least_chance)

    @property
    def fitted(self) -> tuple[float]:
        return (self.least_chance,)

    def chances(self, run: SystemRun) -> Floats:
        return self._seen(run) * self.parts(run)

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        seen = self._seen(run)[rows] * (self.system.subset in yes)
        yield from ((frozenset(), 1 - seen), (frozenset(self.subjects), seen))

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        return answers & (rng.random(len(run.people)) < self._seen(run))

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        return None if np.ptp(self._seen(run)) else Fact("seen_equally")

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        if self.least_chance:
            thinned = replace(self, system=self.system.model_copy(update={"rule": "thin"}))
            yield FairRule("thin", {"rule": "thin"}, thinned.chances(run))

    def _appears(self, people: People) -> Floats:
        return self.read(people, "appears", self.system.appears or "", 0, 1)

    def _seen(self, run: SystemRun) -> Floats:
        limit = self.least_chance if self.system.rule == "thin" else 1
        return np.minimum(self._appears(run.people), limit)
