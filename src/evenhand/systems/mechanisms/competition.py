"""`compete`: tasks that share each person's slots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import listing
from evenhand.model.measure import Fact
from evenhand.study.systems import CompeteRule, System
from evenhand.systems import compete
from evenhand.systems.fitted import SystemRun
from evenhand.systems.joint import JointLaw, bernoulli, in_chunks, independent
from evenhand.systems.mechanisms.base import ConditionalLaw, FairRule, Mechanism

FAIR = {"cap": {"caps": "optimal"}, "randomize-then-classify": {}}
"""The rules that keep fair parts fair, with the keys that they are tried with."""


@dataclass(frozen=True)
class Competition(Mechanism):
    shares: tuple[float | str, ...]
    """Each task's weight or cap; or the column that holds its weight for each person."""
    measure = "slots_filled"

    @classmethod
    def fit(cls, name: str, system: System, training: SystemRun) -> "Competition":
        shares, slots = system.shares, system.slots or 1
        if system.is_tuned:
            p = np.array([training.as_part(part) for part in system.parts])
            rule = cast(CompeteRule, system.rule)
            shares = compete.optimal_shares(p, training.people.weight, rule, slots).tolist()
        return cls(name, system, tuple(shares or compete.equal_shares(len(system.parts), slots)))

    @property
    def fitted(self) -> tuple[float | str, ...]:
        return self.shares

    @property
    def rule(self) -> CompeteRule:
        return cast(CompeteRule, self.system.chosen_rule)

    @property
    def slots(self) -> int:
        return self.system.slots or 1

    def chances(self, run: SystemRun) -> Floats:
        tasks = self.system.parts
        if self.rule in FAIR or len(run.graph.groups(tasks)) == len(tasks):
            return compete.shown_chances(self.parts(run), self.rule, self.slots, self._shares(run))

        def of_rows(rows: slice) -> Floats:
            shown = np.zeros((len(tasks), len(run.people.weight[rows])))
            for yes, chance in self.law_below(run, (), rows).items():
                for winners, given in self.conditional_law(run, yes, rows):
                    shown[[subject in winners for subject in self.subjects]] += chance * given
            return shown.clip(0, 1)

        return in_chunks(run, of_rows)

    def law_below(self, run: SystemRun, others: Sequence[str], rows: slice) -> JointLaw:
        if self.rule != "cap":
            return super().law_below(run, others, rows)
        raised = compete.raised(self.parts(run, rows), self._shares(run))
        return independent(map(bernoulli, self.system.parts, raised))

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        accepting = [index for index, task in enumerate(self.system.parts) if task in yes]
        shares, subjects = self._shares(run, rows), self.subjects
        for chance, tasks in compete.winners(accepting, self.rule, self.slots, shares):
            yield frozenset(subjects[task] for task in tasks), chance

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        shares = self._shares(run)
        if self.rule == "cap":
            answers = rng.random(answers.shape) < compete.raised(self.parts(run), shares)
        return compete.draw_shown(answers, self.rule, self.slots, shares, rng)

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        if self.rule in FAIR:
            return Fact(self.rule)
        rank = self.subjects.index(subject) if self.rule == "priority" else len(self.subjects) - 1
        return Fact("never_loses") if rank < self.slots else None

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        for rule, keys in FAIR.items():
            setting = {"rule": rule, **keys}
            system = self.system.model_copy(update={"weights": None, "caps": None, **setting})
            yield FairRule(rule, setting, self.fit(self.name, system, training).chances(run))

    def rivals(self, subject: str) -> tuple[str, ...]:
        tasks, own = self.system.parts, self.subjects.index(subject)
        later = tasks[own + 1 :] if self.rule == "random-tie" else ()
        return () if self.rule in FAIR else (*tasks[:own], *later)

    def value(self, run: SystemRun, chances: Floats) -> float:
        return float(np.average(chances.sum(axis=0), weights=run.people.weight)) / self.slots

    def notes(self, run: SystemRun) -> Iterator[str]:
        yield from super().notes(run)
        shut_out = [t for t, share in zip(self.system.parts, self.shares, strict=True) if not share]
        if shut_out and self.rule in FAIR:
            yield f"With a share of 0, {listing(shut_out)} is never shown."

    def _shares(self, run: SystemRun, rows: slice = slice(None)) -> Floats:
        each = [
            self.read(run.people, "weights", s, 0, np.inf)[rows] if isinstance(s, str) else [s]
            for s in self.shares
        ]
        return np.array(np.broadcast_arrays(*each), dtype=np.float64)
