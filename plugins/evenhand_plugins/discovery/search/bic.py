"""The score of a column given its parents."""

from collections.abc import Iterable
from math import log, prod

from evenhand import Cells


class BIC:
    """Log-likelihood − penalty · ½ log N for each multinomial parameter (Schwarz, 1978)."""

    def __init__(self, cells: Cells, penalty: float) -> None:
        self.cells, self.penalty = cells, penalty
        self._sizes = [float(size) for size in cells.sizes]
        self._people = [max(2.0, cells.people(node)) for node in range(len(cells.names))]
        self._scores: dict[tuple[int, frozenset[int]], float] = {}

    def score(self, node: int, parents: Iterable[int]) -> float:
        key = (node, frozenset(parents))
        if key not in self._scores:
            parameters = (self._sizes[node] - 1) * prod(self._sizes[parent] for parent in key[1])
            cost = self.penalty * parameters * log(self._people[node]) / 2
            # A column with one value has no parameters, so rounding alone would give it edges.
            cost += 1e-3 * len(key[1])
            self._scores[key] = self.cells.log_likelihood(node, sorted(key[1])) - cost
        return self._scores[key]
