"""What the formulas share."""

from collections.abc import Callable
from typing import TypeVar

from evenhand.groups.intervals import Means, difference
from evenhand.groups.significance import p_values
from evenhand.groups.table import Estimates, GroupTable, Rate

Formula = TypeVar("Formula", bound=Callable[[GroupTable], Means | Estimates])
FORMULAS: dict[str, Callable[[GroupTable], Means | Estimates]] = {}


def formula(function: Formula) -> Formula:
    FORMULAS[function.__name__] = function
    return function


def level(table: GroupTable) -> Means:
    """The subject's own mean, which gaps and ratios compare."""
    return table.mean(table.values, within=table.subject.variance)


def gap(table: GroupTable, rate: Rate, comparisons: int = 1, tested: bool = False) -> Estimates:
    """Each group's rate minus the reference's."""
    own, reference = table[rate], table[rate].of(table.reference)
    gaps = difference(own.intervals(comparisons), reference.intervals(comparisons))
    tests = p_values(own, reference) if tested else None
    return Estimates(gaps, (own,), table.reference, p_values=tests)
