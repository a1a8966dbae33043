"""`any_of`, `all_of` and `one_of`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact
from evenhand.study.systems import Logic
from evenhand.systems.fitted import SystemRun
from evenhand.systems.joint import in_chunks, joint_law
from evenhand.systems.logic import CountChances, combined, holds, lipschitz_bound, with_shared_coin
from evenhand.systems.mechanisms.base import NONEXPANSIVE, ConditionalLaw, FairRule, Mechanism


@dataclass(frozen=True)
class Combination(Mechanism):
    @property
    def logic(self) -> Logic:
        return cast(Logic, self.system.kind)

    def chances(self, run: SystemRun) -> Floats:
        if self.system.coins == "shared":
            return with_shared_coin(self.logic, self.parts(run))[None]
        groups = run.graph.groups(self.system.parts)
        return combined(self.logic, (_count_chances(run, group) for group in groups))[None]

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        favourable = holds(self.logic, np.array([part in yes for part in self.system.parts]))
        yield frozenset(self.subjects if favourable else ()), 1.0

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        if self.system.coins == "shared":
            answers = rng.random(len(run.people)) < self.parts(run)
        return holds(self.logic, answers)[None]

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        if self.system.coins == "shared":
            return None if self.logic == "one_of" else Fact(f"shared_{self.logic}")
        p = self.parts(run)
        if not self._is_independent(run) or (most := lipschitz_bound(self.logic, p)) > NONEXPANSIVE:
            return None
        low, high = float(p.min()), float(p.max())
        if self.logic == "any_of" and low >= 0.5:
            return Fact("at_least_half")
        return Fact.of("narrow_range", low=low, high=high, factor=most)

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        p = self.parts(run)
        if self.logic != "one_of" and self._is_independent(run):
            shared = with_shared_coin(self.logic, p)[None]
            yield FairRule("shared coins", {"coins": "shared"}, shared)
        else:
            yield FairRule("one part chosen by lot", {}, p.mean(axis=0)[None])

    def notes(self, run: SystemRun) -> Iterator[str]:
        yield from super().notes(run)
        if not self._is_independent(run):
            yield "Its parts are not independent, so its chances come from their joint law."

    def _is_independent(self, run: SystemRun) -> bool:
        return len(run.graph.groups(self.system.parts)) == len(self.system.parts)


def _count_chances(run: SystemRun, group: Sequence[str]) -> CountChances:
    def of_rows(rows: slice) -> Floats:
        law = joint_law(run, group, rows)
        zero = np.zeros_like(next(iter(law.values())))
        counts = (0, 1, len(group))
        return np.array([sum((p for yes, p in law.items() if len(yes) == n), zero) for n in counts])

    return CountChances(*in_chunks(run, of_rows))
