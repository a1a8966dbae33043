"""What the report shows beyond the measures. Nothing here describes one person."""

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


class KindOfPeople(NamedTuple):
    value: str | float | None
    """Their label, or their mean of a number. None for any label but the other side's."""
    chance: float
    """Their mean chance."""


@dataclass(frozen=True)
class Contrast:
    """Pairs of alike people who are treated too differently, and differ in one column."""

    column: str
    lower: KindOfPeople
    higher: KindOfPeople
    distance: float
    """The pairs' mean distance."""
    share: float
    """Their share of the sampled excess, less that of the pairs that differ the other way."""
    rival: str
    """The competing task that takes the slot from the people with the lower chance, if one does."""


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
    contrasts: tuple[Contrast, ...]
    """The kinds of alike people whom it treats differently, clearest first."""
    pairs: tuple[tuple[float, float], ...]
    """To draw: the distance and the difference in chance of the worst and of sampled pairs."""
    scaled: tuple[ScaledCheck, ...]
    fair_scale: Bounds
    """The least scale at which it is fair; infinite if people at distance 0 differ."""
