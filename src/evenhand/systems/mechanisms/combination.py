"""`any_of`, `all_of` and `one_of`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import listing
from evenhand.study.systems import Logic
from evenhand.systems.joint import in_chunks, joint_law
from evenhand.systems.logic import Tally, combined, holds, stretch, with_shared_coin
from evenhand.systems.mechanisms.base import NO_STRETCH, FairRule, Mechanism, Results
from evenhand.systems.network import Run

HOW_MANY = {"any_of": "at least one", "all_of": "every one", "one_of": "exactly one"}


@dataclass(frozen=True)
class Combination(Mechanism):
    @property
    def logic(self) -> Logic:
        return cast(Logic, self.system.kind)

    def chances(self, run: Run) -> Floats:
        if self.system.coins == "shared":
            return with_shared_coin(self.logic, self.parts(run))[None]
        groups = run.wiring.groups(self.system.parts)
        return combined(self.logic, (_tally(run, group) for group in groups))[None]

    def results(self, run: Run, yes: frozenset[str], rows: slice) -> Results:
        favourable = holds(self.logic, np.array([part in yes for part in self.system.parts]))
        yield frozenset(self.subjects if favourable else ()), 1.0

    def draw(self, run: Run, answers: Bools, rng: Generator) -> Bools:
        if self.system.coins == "shared":
            answers = rng.random(len(run.people)) < self.parts(run)
        return holds(self.logic, answers)[None]

    def words(self) -> str:
        shared = " They share one coin for each person." if self.system.coins == "shared" else ""
        parts = listing(self.system.parts)
        return f"Favourable if {HOW_MANY[self.logic]} of {parts} says yes.{shared}"

    def certificate(self, run: Run, subject: str) -> str:
        if self.system.coins == "shared":
            which = {"any_of": "greatest", "all_of": "least"}.get(self.logic)
            reason = f"With a shared coin the chance is the {which} of the parts' chances"
            return f"{reason}, which stretches no difference." if which else ""
        p = self.parts(run)
        if not self._is_independent(run) or (most := stretch(self.logic, p)) > NO_STRETCH:
            return ""
        if self.logic == "any_of" and p.min() >= 0.5:
            return "Lemma 5: every chance is at least ½, so any_of stretches no difference."
        return (
            f"A relative of Lemma 5: with every chance between {p.min():.1%} and {p.max():.1%}, "
            f"{self.logic} multiplies a difference by {most:.3g} at most."
        )

    def fair_rules(self, run: Run, training: Run) -> Iterator[FairRule]:
        p = self.parts(run)
        if self.logic != "one_of" and self._is_independent(run):
            yield FairRule("shared coins", "coins: shared", with_shared_coin(self.logic, p)[None])
        else:
            setting = "any_of over the tasks of a randomize-then-classify slot"
            yield FairRule("one part chosen by lot", setting, p.mean(axis=0)[None])

    def notes(self, run: Run) -> Iterator[str]:
        yield from super().notes(run)
        if not self._is_independent(run):
            yield "Its parts are not independent, so its chances come from their joint law."

    def _is_independent(self, run: Run) -> bool:
        return len(run.wiring.groups(self.system.parts)) == len(self.system.parts)


def _tally(run: Run, group: Sequence[str]) -> Tally:
    def of_rows(rows: slice) -> Floats:
        law = joint_law(run, group, rows)
        zero = np.zeros_like(next(iter(law.values())))
        counts = (0, 1, len(group))
        return np.array([sum((p for yes, p in law.items() if len(yes) == n), zero) for n in counts])

    return Tally(*in_chunks(run, of_rows))
