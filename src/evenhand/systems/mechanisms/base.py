"""The interface of every kind of system."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import People
from evenhand.people.values import numbers
from evenhand.study.systems import System
from evenhand.systems.details import Objective
from evenhand.systems.fitted import SystemRun
from evenhand.systems.joint import JointLaw, joint_law

NONEXPANSIVE = 1 + 1e-12
ConditionalLaw = Iterator[tuple[frozenset[str], Floats | float]]


class FairRule(NamedTuple):
    """A rule that keeps fair parts fair, and the chances that it would give the same people."""

    rule: str
    setting: Mapping[str, str]
    chances: Floats


@dataclass(frozen=True)
class Mechanism(ABC):
    """A fitted system. Arrays of chances and answers have a row for each part or subject."""

    name: str
    system: System
    measure: ClassVar[Objective] = "selection_rate"

    @property
    def subjects(self) -> list[str]:
        return self.system.subjects(self.name)

    @property
    def fitted(self) -> tuple[float | str, ...]:
        """The parameters of its rule that were worked out from the people, or defaulted."""
        return ()

    @abstractmethod
    def chances(self, run: SystemRun) -> Floats:
        """Each subject's exact chances, under the joint law of its parts."""

    @abstractmethod
    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        """Run it once, given its parts' answers."""

    @abstractmethod
    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        """Why no difference in this subject can exceed those in its own parts, if it cannot."""

    @abstractmethod
    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        """The rules that could replace it."""

    def law_below(self, run: SystemRun, others: Sequence[str], rows: slice) -> JointLaw:
        """The joint law of the answers that it works on, and of some other subjects."""
        return joint_law(run, [*others, *self.system.parts], rows)

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        """Given the parts that say yes, each set of its subjects that can, and its chance."""
        raise NotImplementedError

    def value(self, run: SystemRun, chances: Floats) -> float:
        """What these chances achieve, as `measure`."""
        return float(np.average(chances[0], weights=run.people.weight))

    def measures(self, run: SystemRun) -> Iterator[Measure]:
        """Any rows beyond the one for `value`."""
        yield from ()

    def notes(self, run: SystemRun) -> Iterator[str]:
        for part in self.system.parts:
            if blank := int(np.isnan(run.chances(part)).sum()):
                yield (
                    f"{part!r} is blank for {blank:,} of the people. They count as never put "
                    "before it, with a chance of 0 there."
                )

    def rivals(self, subject: str) -> tuple[str, ...]:
        """The parts that can take a person away from this subject."""
        return ()

    def columns(self) -> tuple[str, ...]:
        return tuple(column for _, column in self.system.named_columns())

    def parts(self, run: SystemRun, rows: slice = slice(None)) -> Floats:
        return np.array([run.as_part(part, rows) for part in self.system.parts])

    def read(self, people: People, key: str, column: str, low: float, high: float) -> Floats:
        """A column that must hold a number within bounds for everyone."""
        key = f"systems.{self.name}.{key}"
        values = numbers(people.frame[column], key)
        if (bad := np.flatnonzero(~((values >= low) & (values <= high)))).size:
            row, value = people.frame.index[bad[0]], values[bad[0]]
            fault = "is blank" if np.isnan(value) else f"has {value:g}, outside [{low:g}, {high:g}]"
            raise StudyError(f"{column!r} needs a number for everyone. Row {row} {fault}", key)
        return values
