"""A study's fitted systems, and running them on some people."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError
from evenhand.model.people import People
from evenhand.runtime.randomness import stream
from evenhand.study.system_graph import SystemGraph

if TYPE_CHECKING:
    from evenhand.systems.mechanisms.base import Mechanism
    from evenhand.systems.quota import FairQuota


@dataclass(frozen=True)
class FittedSystems:
    """The fitted systems that `evenhand apply` runs on new people. It holds no array of people."""

    mechanisms: Mapping[str, Mechanism] = field(default_factory=dict)

    @property
    def graph(self) -> SystemGraph:
        return SystemGraph({name: mechanism.system for name, mechanism in self.mechanisms.items()})

    def decisions_of(self, subject: str) -> tuple[str, ...]:
        return tuple(sorted(self.graph.decisions_of(subject)))

    def columns_of(self, subject: str) -> tuple[str, ...]:
        """The columns that its systems read, beyond those of its decisions."""
        needed = (self.mechanisms[name] for name in self.graph.systems_of(subject))
        return tuple(sorted({column for mechanism in needed for column in mechanism.columns()}))

    def apply(
        self, subject: str, people: People, chances: Mapping[str, Floats], seed: int
    ) -> tuple[Floats, Bools]:
        """Each person's exact chance, and a draw. One seed gives one joint draw of every subject.

        `chances` holds those of the subject's decisions. A cohort is chosen from these people.
        """
        run = SystemRun(self.graph, self.mechanisms, people, chances.__getitem__)
        answers = {
            name: stream(seed, "draw", name).random(len(people)) < chances[name]
            for name in self.decisions_of(subject)
        }
        for name in self.graph.systems_of(subject):
            mechanism = self.mechanisms[name]
            of_parts = np.array([answers[part] for part in mechanism.system.parts])
            drawn = mechanism.draw(run, of_parts, stream(seed, "draw", name))
            answers.update(zip(mechanism.subjects, drawn, strict=True))
        return run.chances(subject), answers[subject]


@dataclass
class SystemRun:
    """The chances of every subject for one set of people, each worked out when first needed."""

    graph: SystemGraph
    mechanisms: Mapping[str, Mechanism]
    people: People
    decide: Callable[[str], Floats]
    measured_count: int | None = None
    """For training people, how many measured people there are: a cohort takes the same share."""
    quotas: dict[str, FairQuota] = field(default_factory=dict)
    _known: dict[str, Floats] = field(default_factory=dict)

    def chances(self, subject: str) -> Floats:
        """A subject's chances; NaN where a record is blank."""
        if subject not in self._known:
            if name := self.graph.owner.get(subject):
                mechanism = self.mechanisms[name]
                self._known.update(zip(mechanism.subjects, mechanism.chances(self), strict=True))
            else:
                self._known[subject] = self.decide(subject)
        return self._known[subject]

    def as_part(self, subject: str, rows: slice = slice(None)) -> Floats:
        """A subject's chances as the input of a system, where a blank counts as 0."""
        chances = self.chances(subject)[rows]
        if subject in self.quotas and self.quotas[subject].chances is None:
            raise StudyError(f"systems.{subject}.quota: {self.quotas[subject].reason}")
        return np.where(np.isnan(chances), 0, chances)
