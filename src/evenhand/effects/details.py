"""What the path analysis finds, beside its rows of measures. Aggregates only."""

from dataclasses import dataclass
from typing import NamedTuple

from evenhand.effects.paths import MediatorBlock, Paths
from evenhand.model.measure import Fact, Measure


class Overlap(NamedTuple):
    """How well two groups overlap on the covariates and the mediators up to one block."""

    block: MediatorBlock | None
    """None for the covariates alone."""
    share_beyond: float
    """The share of people, in the group where it is larger, with next to no counterparts."""
    effective_people: tuple[float, float]
    """How many people of the reference and of the compared group the reweighting leaves."""
    blamed: tuple[str, ...]
    """The columns that tell the groups apart, if the effects that need this overlap are refused."""


class OrderRange(NamedTuple):
    """An effect under the orders of the mediators that make it least and greatest."""

    subject: str
    effect: str
    least: Measure
    greatest: Measure


class UnderGraph(NamedTuple):
    """An effect under one of several discovery methods. `row.measure` is the effect's own name."""

    method: str
    row: Measure


class Sensitivity(NamedTuple):
    """An effect's robustness value."""

    subject: str
    effect: str
    share: float
    """The share of the unexplained variation that a confounder needs to erase the effect."""
    meaning: Fact


class HiddenCause(NamedTuple):
    """Two columns that a discovery method finds to share an unmeasured cause."""

    method: str
    columns: tuple[str, str]
    effects: tuple[str, ...]
    """The effects that need it absent."""
    outcome_only: bool
    """Whether one end is the outcome, so that the effects of decisions do not rest on it."""


@dataclass(frozen=True)
class Comparison:
    """One group against the reference."""

    attribute: str
    group: str
    reference: str
    overlap: tuple[Overlap, ...] = ()
    ranges: tuple[OrderRange, ...] = ()
    under_graphs: tuple[UnderGraph, ...] = ()
    sensitivity: tuple[Sensitivity, ...] = ()


@dataclass(frozen=True)
class Attribute:
    """How one protected attribute's gaps are split."""

    name: str
    paths: Paths
    """Under the first discovery method, which gives the headline."""
    paths_by_method: tuple[tuple[str, Paths], ...]
    hidden: tuple[HiddenCause, ...]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Explained:
    measures: tuple[Measure, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    notes: tuple[Fact, ...] = ()
    """Caveats about the analysis as a whole."""
