"""How much of a funnel's gap each stage makes."""

from collections.abc import Iterator

import numpy as np

from evenhand.groups.intervals import Intervals, Means, difference
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.catalogue import CATALOGUE, Definition
from evenhand.model.measure import Fact

NOBODY_PASSES = Fact("nobody_passes")


def gap_at(stage: str) -> Definition:
    return CATALOGUE["gap_at:"]._replace(name=f"gap_at:{stage}")


def stage_gaps(table: GroupTable) -> Iterator[tuple[Definition, Estimates]]:
    """For each stage, the product of three rates. Over the stages they sum to the whole gap.

    They are the share of the group that reaches the stage, its gap in passing it, and the share of
    the reference's people past it who go on to the end.
    """
    passed, reached = table.subject.passed, np.ones(len(table.values))

    def rate(after: Floats, before: Floats) -> Means:
        return table.mean(after / before, before, "nobody_reaches")

    for at, (stage, past) in enumerate(passed.items(), 1):
        with np.errstate(all="ignore"):
            passing, onward = rate(past, reached), rate(table.values, past).of(table.reference)
            gap = difference(passing.intervals(), passing.of(table.reference).intervals())
            factors = [gap]
            factors += [table.mean(reached).intervals()] * (at > 1)
            factors += [onward.intervals()] * (at < len(passed))
        found = Estimates(_product(factors), (passing,), table.reference, lambda _: NOBODY_PASSES)
        yield gap_at(stage), found
        reached = past


def _product(factors: list[Intervals]) -> Intervals:
    """Of independent estimates, by variance recovery: the factors' reaches add in quadrature."""
    values = np.array(np.broadcast_arrays(*(factor.estimate for factor in factors)))
    ends = []
    for at, factor in enumerate(factors):
        others = np.delete(values, at, axis=0).prod(axis=0)
        ends.append(np.sort([others * (end - factor.estimate) for end in factor[1:]], axis=0))
    below, above = np.linalg.norm(ends, axis=0)
    estimate = values.prod(axis=0)
    return Intervals(estimate, estimate - below, estimate + above)
