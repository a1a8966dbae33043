"""A study's fitted systems, and running them on some people."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.errors import StudyError
from evenhand.model.people import People
from evenhand.people.identity import hashed_rows
from evenhand.runtime.randomness import stream
from evenhand.study.system_graph import SystemGraph
from evenhand.systems.coins import PersonalCoins

if TYPE_CHECKING:
    from evenhand.decisions.fitted import FittedDecision
    from evenhand.systems.mechanisms.base import Mechanism
    from evenhand.systems.quota import FairQuota


@dataclass(frozen=True)
class FittedSystems:
    """The fitted systems that `evenhand apply` runs on new people. It holds no array of people."""

    mechanisms: Mapping[str, Mechanism] = field(default_factory=dict)

    @cached_property
    def graph(self) -> SystemGraph:
        return SystemGraph({name: mechanism.system for name, mechanism in self.mechanisms.items()})

    def decisions_of(self, subject: str) -> tuple[str, ...]:
        return tuple(sorted(self.graph.decisions_of(subject)))

    def columns_of(self, subject: str) -> tuple[str, ...]:
        """The columns that its systems read, beyond those of its decisions."""
        needed = (self.mechanisms[name] for name in self.graph.systems_of(subject))
        return tuple(sorted({column for mechanism in needed for column in mechanism.columns()}))

    def competes(self, subject: str) -> bool:
        """Whether it rests on tasks that share slots, whose draws must be made together."""
        return any(self.mechanisms[n].system.compete for n in self.graph.systems_of(subject))

    def ranked_by(self, subject: str) -> set[str]:
        """The decisions whose scores its systems rank by."""
        systems = (self.mechanisms[name].system for name in self.graph.systems_of(subject))
        ranked = {system.parts[0] for system in systems if system.rule == "top"}
        return ranked.intersection(self.decisions_of(subject))

    def run(self, people: People, decisions: Mapping[str, FittedDecision]) -> SystemRun:
        """The chances of a new batch."""
        known = {n: decisions[n].chances(people, f"decisions.{n}.top") for n in decisions}
        return SystemRun(self.graph, self.mechanisms, people, decisions.__getitem__, known=known)

    def apply(
        self, subject: str, people: People, decisions: Mapping[str, FittedDecision], seed: int
    ) -> tuple[Floats, Bools]:
        """Each person's exact chance, and a draw. One seed gives one joint draw of every subject.

        A cohort is chosen from these people.
        """
        run = self.run(people, decisions)

        def coins(name: str, parts: Iterable[str], personal: bool) -> np.random.Generator:
            """They follow each person's id. With none, they differ from one batch to the next."""
            if personal and people.ids is not None:
                return PersonalCoins(people.ids, seed, name)
            read = {c for p in parts for d in self.decisions_of(p) for c in decisions[d].columns}
            return stream(seed, "draw", name, str(hashed_rows(people.frame[sorted(read)]).sum()))

        def answer(name: str) -> Bools:
            chances = run.chances(name)
            if not ((chances > 0) & (chances < 1)).any():
                return np.equal(chances, 1)
            return decisions[name].draw(chances, coins(name, [name], True).random(len(people)))

        answers = {name: answer(name) for name in self.decisions_of(subject)}
        for name in self.graph.systems_of(subject):
            mechanism = self.mechanisms[name]
            of_parts = np.array([answers[part] for part in mechanism.system.parts])
            rng = coins(name, mechanism.system.parts, not mechanism.system.cohort)
            drawn = mechanism.draw(run, of_parts, rng)
            answers.update(zip(mechanism.subjects, drawn, strict=True))
        return run.chances(subject), answers[subject]


@dataclass
class SystemRun:
    """The chances of every subject for one set of people, each worked out when first needed."""

    graph: SystemGraph
    mechanisms: Mapping[str, Mechanism]
    people: People
    decision: Callable[[str], FittedDecision]
    measured_count: int | None = None
    """For training people, how many measured people there are: a cohort takes the same share."""
    quotas: dict[str, FairQuota] = field(default_factory=dict)
    known: dict[str, Floats] = field(default_factory=dict)
    """The chances that were given, or have been worked out."""
    _ranks: dict[str, Floats] = field(default_factory=dict)

    def chances(self, subject: str) -> Floats:
        """A subject's chances; NaN where a record is blank."""
        if subject not in self.known:
            if name := self.graph.owner.get(subject):
                mechanism = self.mechanisms[name]
                self.known.update(zip(mechanism.subjects, mechanism.chances(self), strict=True))
            else:
                self.known[subject] = self.decision(subject).policy(self.people)
        return self.known[subject]

    def ranks(self, subject: str) -> Floats:
        """Each person's place, in [0, 1): by chance, and among equal chances by the score."""
        if subject not in self._ranks:
            scorer = None if subject in self.graph.owner else self.decision(subject).scorer
            keys = [self.chances(subject), *([scorer(self.people)] if scorer else [])]
            places, place = distinct_rows(keys, len(self.people))
            self._ranks[subject] = place / len(places)
        return self._ranks[subject]

    def among(self, rows: Ints, subjects: Iterable[str]) -> SystemRun:
        """A run on some of the people, in which these subjects keep the chances they have here."""
        known = {subject: self.chances(subject)[rows] for subject in subjects}
        people, quotas = self.people.take(rows), dict(self.quotas)
        return SystemRun(self.graph, self.mechanisms, people, self.decision, None, quotas, known)

    def as_part(self, subject: str, rows: slice = slice(None)) -> Floats:
        """A subject's chances as the input of a system, where a blank counts as 0."""
        chances = self.chances(subject)[rows]
        if subject in self.quotas and self.quotas[subject].chances is None:
            raise StudyError(self.quotas[subject].reason, f"systems.{subject}.quota")
        return np.where(np.isnan(chances), 0, chances)
