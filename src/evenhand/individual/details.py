"""What the report shows beyond the measures. Nothing here holds an array of all the people."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

FairnessVerdict = Literal["fair", "unfair", "undecided"]


class Bounds(NamedTuple):
    """A value that is known exactly, or only between two ends because the budget ran out."""

    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.low == self.high


@dataclass(frozen=True)
class Person:
    row: int
    """The row number in the table."""
    chance: float
    values: Mapping[str, str]
    """The similarity's columns, as text; empty where blank."""


@dataclass(frozen=True)
class Witness:
    """Two people whose chances differ by more than their distance."""

    lower: Person
    higher: Person
    distance: float
    excess: float


@dataclass(frozen=True)
class ScaledCheck:
    """The check with every distance multiplied by `scale`."""

    scale: float
    verdict: FairnessVerdict
    max_excess: Bounds
    people_in_violation: Bounds


@dataclass(frozen=True)
class CheckDetails:
    """The individual-fairness check of one subject."""

    similarity: str
    columns: tuple[str, ...]
    people: int
    verdict: FairnessVerdict
    max_excess: Bounds
    people_in_violation: Bounds
    witnesses: tuple[Witness, ...]
    """The worst pairs, worst first."""
    pairs: tuple[tuple[float, float], ...]
    """To draw: the distance and the difference in chance of the witnesses and of sampled pairs."""
    scaled: tuple[ScaledCheck, ...]
    fair_scale: Bounds
    """The least scale at which it is fair; infinite if people at distance 0 differ."""
