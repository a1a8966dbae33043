"""What the report shows of a system beyond its measures. Nothing here holds an array of people."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from evenhand.individual.details import Bounds, CheckDetails, FairnessVerdict
from evenhand.model.measure import Fact
from evenhand.study.systems import System

Objective = Literal["selection_rate", "slots_filled", "expected_utility"]
"""The measure of what a system achieves."""


@dataclass(frozen=True)
class Origin:
    """Where the unfairness of one of a system's subjects comes from."""

    verdict: FairnessVerdict
    inherited: Bounds
    """The largest excess that a part already has, up to the subject's own."""
    introduced: Bounds
    """The most by which a pair differs beyond both its distance and its difference in any part."""
    parts: Mapping[str, FairnessVerdict]
    """Each part's verdict under the subject's similarity."""
    seen_by_all: bool
    """Whether everyone who has a chance here was put before each part."""


@dataclass(frozen=True)
class Alternative:
    """A rule that keeps fair parts fair, tried on the same people."""

    rule: str
    setting: Mapping[str, str]
    """The system's keys to change; empty if it takes another kind of system."""
    verdict: FairnessVerdict
    """It can still be unfair, where a part is."""
    value: float
    cost: float
    """The system's `value` minus this one; negative for a gain."""


@dataclass(frozen=True)
class SystemDetails:
    settings: System
    fitted: tuple[float | str, ...]
    """Each task's weight or cap; for a subset, the least chance of appearing."""
    subjects: tuple[str, ...]
    verdict: FairnessVerdict | None
    """The worst verdict of its subjects; None if none of them has a similarity."""
    certificate: Fact | None
    """Why this rule keeps fair parts fair; None if no theorem covers it."""
    origins: Mapping[str, Origin]
    """For each of its subjects that has a similarity."""
    measure: Objective
    value: float
    """What the system achieves, as that measure; NaN for a quota that cannot be met."""
    alternatives: tuple[Alternative, ...]
    """For an unfair system, the best first."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class CompositionDetails:
    checked: Mapping[str, CheckDetails] = field(default_factory=dict)
    """By subject: each decision, and each subject of a system, that has a similarity."""
    systems: Mapping[str, SystemDetails] = field(default_factory=dict)
