"""GES (Chickering, 2002) over patterns that keep to the knowledge.

causal-learn's search takes neither knowledge nor a score from outside.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from evenhand_plugins.discovery.search.bic import BIC
from evenhand_plugins.discovery.search.pattern import EdgeRules, Pattern

Parents = list[set[int]]
MIN_GAIN = 1e-6


class EdgeMove(NamedTuple):
    """Insert or delete x → y. Of y's undirected neighbours, those in `into` become its parents."""

    gain: float
    x: int
    y: int
    into: tuple[int, ...]


def greedy_pattern(bic: BIC, rules: EdgeRules) -> Pattern:
    search = _GreedySearch(bic, rules)
    while search.phase(search.insertions) + search.phase(search.deletions):
        pass
    return search.pattern


class _GreedySearch:
    def __init__(self, bic: BIC, rules: EdgeRules) -> None:
        self.bic, self.rules = bic, rules
        self._insertions: dict[object, list[EdgeMove]] = {}
        self._adopt(rules.required)

    def phase(self, moves: Callable[[int], Iterable[EdgeMove]]) -> bool:
        """Make the best valid move until none is left. Say whether any was made."""
        start = self.total
        while True:
            ranked = sorted((move for y in self.rules.nodes for move in moves(y)), reverse=True)
            dags = filter(None, map(self._after, ranked))
            if not (dag := next((d for d in dags if self._score(d) > self.total + MIN_GAIN), None)):
                return self.total > start
            self._adopt(dag)

    def insertions(self, y: int) -> list[EdgeMove]:
        parents, near = self.pattern.parents[y], self.pattern.neighbours[y]
        key = (y, frozenset(parents), *((n, frozenset(self.around[n])) for n in sorted(near)))
        if key not in self._insertions:
            self._insertions[key] = moves = []
            for x in self.rules.allowed[y] - parents - near:
                shared = near & self.around[x]
                for into in self._cliques(tuple(sorted(shared)), sorted(near - shared)):
                    gain = self._gain(x, y, parents.union(into))
                    moves += [EdgeMove(gain, x, y, into)] * (gain > MIN_GAIN)
        return [move for move in self._insertions[key] if move.x not in self.around[y]]

    def deletions(self, y: int) -> Iterator[EdgeMove]:
        parents, near = self.pattern.parents[y], self.pattern.neighbours[y]
        for x in (parents | near) - self.rules.required[y]:
            shared = near & self.around[x]
            for into in self._cliques((), sorted(shared)):
                if (gain := -self._gain(x, y, parents.union(into) - {x})) > MIN_GAIN:
                    yield EdgeMove(gain, x, y, into)

    def _gain(self, x: int, y: int, parents: set[int]) -> float:
        """The change in the score from adding x to these parents of y."""
        return self.bic.score(y, parents | {x}) - self.bic.score(y, parents)

    def _adopt(self, dag: Parents) -> None:
        self.pattern, self.total = Pattern.of_dag(self.rules, dag), self._score(dag)
        self.around = [self.pattern.around(node) for node in self.rules.nodes]

    def _score(self, dag: Parents) -> float:
        return sum(self.bic.score(node, parents) for node, parents in enumerate(dag))

    def _cliques(self, base: tuple[int, ...], extra: list[int]) -> Iterator[tuple[int, ...]]:
        """Every clique made of `base` and some of `extra`."""
        if all(self.around[node].issuperset(base[:place]) for place, node in enumerate(base)):
            yield base
            for place, node in enumerate(extra):
                yield from self._cliques((*base, node), extra[place + 1 :])

    def _after(self, move: EdgeMove) -> Parents | None:
        """A graph of the class that the move leads to, if the move is valid."""
        _, x, y, into = move
        parents = [set(nodes) for nodes in self.pattern.parents]
        near = [set(nodes) for nodes in self.pattern.neighbours]

        def direct(cause: int, effect: int) -> None:
            if cause in near[effect]:
                near[cause].remove(effect)
                near[effect].remove(cause)
                parents[effect].add(cause)

        if x in self.around[y]:
            direct(x, y)
            parents[y].remove(x)
            for child in (near[y] & self.around[x]) - set(into):
                direct(y, child)
                direct(x, child)
        else:
            parents[y].add(x)
            for parent in set(into) - self.around[x]:
                direct(parent, y)
        return _consistent_extension(parents, near)


def _consistent_extension(parents: Parents, near: Parents) -> Parents | None:
    """A DAG with these edges and no new collider, if there is one (Dor and Tarsi, 1992)."""
    around = [nodes | near[node] for node, nodes in enumerate(parents)]
    for node, nodes in enumerate(parents):
        for parent in nodes:
            around[parent].add(node)

    def is_sink(node: int) -> bool:
        joined = (around[node] - {other} <= around[other] for other in near[node] & around[node])
        return around[node] <= parents[node] | near[node] and all(joined)

    left = list(range(len(parents)))
    while left:
        if (sink := next(filter(is_sink, reversed(left)), None)) is None:
            return None
        left.remove(sink)
        parents[sink] = around[sink]
        for other in around[sink]:
            around[other].remove(sink)
    return parents
