"""The chance-constrained program: a lottery over each group's cuts that keeps every bound."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from evenhand import Floats
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES
from evenhand_plugins.mitigations.linear_program import minimise
from evenhand_plugins.mitigations.target import Bound
from evenhand_plugins.mitigations.target.thresholds import GivenOutcome, ThresholdGrid

ROUNDS = 25
SHORTFALL = 1000.0
"""The penalty on a bound's violation, which keeps every round's linear program feasible."""
LEAST_RATE = 0.005
"""A ratio of zero to zero meets no bound, so the reference group's rate is at least this."""


class Inequality(NamedTuple):
    """factor · (the rate of `upper`) − (the rate of `lower`) ≤ slack."""

    upper: int
    lower: int
    among: GivenOutcome = None
    factor: float = 1.0
    slack: float = 0.0


def inequalities(bound: Bound, groups: int) -> Iterator[Inequality]:
    """A bound as inequalities between pairs of groups. The reference is group 0."""
    least, most = bound.limits
    if bound.measure == "impact_ratio":
        pairs = permutations(range(groups), 2)
        yield from (Inequality(a, b, factor=least) for a, b in pairs if least and least > 0)
        return
    if bound.measure == "equalized_odds_difference":
        least = None if most is None else -most
    for group in range(1, groups):
        for among in GIVEN_OUTCOMES[bound.measure] or (None,):
            if least is not None:
                yield Inequality(0, group, among, *((least, 0) if bound.is_ratio else (1, -least)))
            if most is not None:
                yield Inequality(group, 0, among, *((1 / most, 0) if bound.is_ratio else (1, most)))


def solve(
    cuts: Sequence[ThresholdGrid],
    gains: Sequence[Floats],
    bounds: Sequence[Bound],
    confidence: float,
    inflation: float,
) -> tuple[list[Floats], bool]:
    """Each group's chance of each cut, and whether the bounds are kept with that confidence.

    Each inequality must hold by z standard errors, with z for all at once (Bonferroni). The
    variance V is `inflation` times that of the training people, and is at most linear in the
    lottery. So √V ≤ (V + s²) / 2s gives a linear program that errs on the safe side, and is
    tight at s = √V. It is solved again until s settles.
    """
    starts = np.cumsum([0, *map(len, gains)])
    cost = -np.concatenate(gains)

    def stacked(rows: Iterable[dict[int, Floats]]) -> Any:
        """A matrix from rows that each give the entries of a few groups."""
        parts = [(i, starts[g], values) for i, row in enumerate(rows) for g, values in row.items()]
        row = np.concatenate([np.full(len(values), i) for i, _, values in parts])
        column = np.concatenate([start + np.arange(len(values)) for _, start, values in parts])
        entries = np.concatenate([values for *_, values in parts])
        return sparse.csr_array((entries, (row, column)), shape=(row[-1] + 1, len(cost)))

    lottery = np.concatenate([np.arange(len(gain)) == gain.argmax() for gain in gains]) * 1.0
    if not (rules := [rule for bound in bounds for rule in inequalities(bound, len(cuts))]):
        return np.split(lottery, starts[1:-1]), True
    gap = stacked(
        {r.upper: r.factor * cuts[r.upper].rates[r.among], r.lower: -cuts[r.lower].rates[r.among]}
        for r in rules
    )
    variance = inflation * stacked(
        {
            r.upper: r.factor**2 * cuts[r.upper].variances[r.among],
            r.lower: cuts[r.lower].variances[r.among],
        }
        for r in rules
    )
    slack = np.array([rule.slack for rule in rules])
    z = NormalDist().inv_cdf(1 - (1 - confidence) / len(rules))
    ones = [{g: np.ones(len(gain))} for g, gain in enumerate(gains)]
    fixed = stacked([*ones, {0: -cuts[0].rates[None]}])
    limits = np.append(np.ones(len(cuts)), -LEAST_RATE * any(bound.is_ratio for bound in bounds))

    # Start from the largest errors: with a tangent near zero, the rounds stay at a single cut.
    error, best = np.sqrt(variance.max(axis=1).toarray()).clip(1e-7), np.inf
    for _ in range(ROUNDS):
        tangent = gap + sparse.diags_array(z / (2 * error)) @ variance
        blocks = [[fixed, None], [tangent, -sparse.eye_array(len(rules))]]
        prices = np.append(cost, np.full(len(rules), SHORTFALL))
        ceilings = np.append(limits, slack - z * error / 2)
        found = minimise(prices, sparse.block_array(blocks, format="csr"), ceilings, len(cuts))
        lottery = found[: len(cost)]
        error = np.sqrt(variance @ lottery).clip(1e-7)
        best, last = float(prices @ found), best
        if last - best < 1e-6:
            break
    kept = (gap @ lottery + z * np.sqrt(variance @ lottery) <= slack + 1e-6).all()
    return np.split(lottery, starts[1:-1]), bool(kept)
