"""The chance-constrained program: a lottery over each group's cuts that keeps every bound."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf, sqrt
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
SPARE = 1.005
"""Each round asks for this much more room than is needed, so that the rounds end."""
SHORTFALL = 1000.0
"""The penalty on a bound's violation, which keeps every round's linear program feasible."""
LEAST_RATE = 0.005
"""A ratio of zero to zero meets no bound, so the reference group's rate is at least this."""


class Inequality(NamedTuple):
    """The rate of `lower`, over or minus the rate of `upper`, is at least `floor`."""

    upper: int
    lower: int
    among: GivenOutcome
    is_ratio: bool
    floor: float
    middle: float
    """Room is never made by raising the floor past this, where it would break the other side."""


def inequalities(bound: Bound, comparators: Sequence[bool]) -> Iterator[Inequality]:
    """A bound as inequalities between pairs of groups. The reference is group 0."""
    least, most = bound.limits
    groups = range(len(comparators))
    if bound.measure == "impact_ratio":
        pairs = ((a, b) for a in groups for b in groups if a != b and comparators[a])
        yield from (Inequality(a, b, None, True, least, 1) for a, b in pairs if least > 0)
    elif bound.is_ratio:
        for group in groups[1:]:
            # As in a gate, a lower bound protects the reference too, except from a tiny group.
            top = min(most, 1 / least) if least > 0 and comparators[group] else most
            middle = sqrt(least * top) if least > 0 and top < inf else 1
            if least > 0:
                yield Inequality(0, group, None, True, least, middle)
            if top < inf:
                yield Inequality(group, 0, None, True, 1 / top, 1 / middle)
    else:
        for group in groups[1:]:
            for among in GIVEN_OUTCOMES[bound.measure] or (None,):
                if least > -inf:
                    yield Inequality(0, group, among, False, least, (least + most) / 2)
                if most < inf:
                    yield Inequality(group, 0, among, False, -most, -(least + most) / 2)


class Program:
    """Each inequality must hold by z standard errors, with z for all at once (Bonferroni).

    A variance is `inflation` times that of the training people. The unknown is each group's chance
    of each of its cuts, end to end.
    """

    def __init__(
        self,
        grids: Sequence[ThresholdGrid],
        rules: Sequence[Inequality],
        confidence: float,
        inflation: float,
    ) -> None:
        self.grids, self.rules = grids, rules
        self.starts = np.cumsum([0, *(len(grid.values) for grid in grids)])
        self.z = NormalDist().inv_cdf(1 - (1 - confidence) / max(len(rules), 1))
        self.is_ratio = np.array([rule.is_ratio for rule in rules], dtype=bool)
        self.floor = np.array([rule.floor for rule in rules])
        self.upper = self._rows({r.upper: grids[r.upper].rates[r.among]} for r in rules)
        self.lower = self._rows({r.lower: grids[r.lower].rates[r.among]} for r in rules)
        self.variance = inflation * self._rows(
            {
                r.upper: (r.floor**2 if r.is_ratio else 1) * grids[r.upper].variances[r.among],
                r.lower: grids[r.lower].variances[r.among],
            }
            for r in rules
        )

    def by_group(self, lottery: Floats) -> list[Floats]:
        return np.split(lottery, self.starts[1:-1])

    def in_doubt(self, lottery: Floats) -> list[int]:
        """The groups of the inequalities that do not hold with room."""
        upper, lower = self.upper @ lottery, self.lower @ lottery
        value = np.where(self.is_ratio, lower / upper.clip(1e-12), lower - upper)
        short = np.flatnonzero(value < self._with_room(lottery) - 1e-6)
        return sorted({g for k in short.tolist() for g in self.rules[k][:2]})

    def solve(self, start: Floats, same_rate: bool) -> Floats:
        """The lottery of greatest gain. With `same_rate` it selects as many as `start` does.

        The floors are raised by the errors of the last lottery, until they settle. So room comes
        from bringing the groups together, and never from selecting everyone or drawing lots,
        which would only shrink the errors.
        """
        grids, count = self.grids, len(self.rules)
        sums = self._rows({g: np.ones(len(grid.values))} for g, grid in enumerate(grids))
        selected = self._rows([{g: grid.share * grid.rates[None] for g, grid in enumerate(grids)}])
        equal = sparse.vstack([sums, selected]) if same_rate else sums
        fixed = sparse.vstack([equal, self._rows([{0: -grids[0].rates[None]}])])
        limits = np.append(equal @ start, -LEAST_RATE * self.is_ratio.any())
        prices = np.concatenate([*(-grid.gain for grid in grids), np.full(count, SHORTFALL)])
        middle = np.array([rule.middle for rule in self.rules])
        lottery, floor = start, self.floor
        for _ in range(ROUNDS):
            gap = sparse.diags_array(np.where(self.is_ratio, floor, 1)) @ self.upper - self.lower
            matrix = sparse.block_array([[fixed, None], [gap, -sparse.eye_array(count)]])
            ceilings = np.append(limits, np.where(self.is_ratio, 0, -floor))
            lottery = minimise(prices, matrix.tocsr(), ceilings, equal.shape[0])[: len(start)]
            room = self._with_room(lottery) - self.floor
            floor, last = np.minimum(self.floor + SPARE * room, middle), floor
            if (np.abs(floor - last) <= (SPARE - 1) * room).all():
                break
        return lottery

    def _with_room(self, lottery: Floats) -> Floats:
        """What each ratio or difference must reach on the training people."""
        scale = np.where(self.is_ratio, self.upper @ lottery, 1).clip(1e-12)
        needed: Floats = self.floor + self.z * np.sqrt(self.variance @ lottery) / scale
        return needed

    def _rows(self, rows: Iterable[dict[int, Floats]]) -> Any:
        """A matrix from rows that each give the entries of a few groups."""
        blocks = [sparse.csr_array((0, self.starts[-1]))]
        for row in rows:
            entries = np.zeros((1, self.starts[-1]))
            for group, values in row.items():
                entries[0, self.starts[group] : self.starts[group + 1]] = values
            blocks.append(sparse.csr_array(entries))
        return sparse.vstack(blocks, format="csr")
