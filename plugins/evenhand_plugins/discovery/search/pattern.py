"""A partially directed acyclic graph (a pattern, or PDAG) that keeps to the knowledge."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations

from evenhand import Edge, Graph, Knowledge

NodePair = tuple[int, int]


class EdgeRules:
    """The allowed and required edges, with each column known by its position in `names`."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.names = names = knowledge.nodes
        self.nodes = range(len(names))
        self.tier = [knowledge.tier(name) for name in names]
        self.tiers = [[names.index(name) for name in sorted(tier)] for tier in knowledge.tiers]
        self.allowed = [
            {x for x in self.nodes if names[x] != name and knowledge.allows(names[x], name)}
            for name in names
        ]
        """Each node's possible parents."""
        self.required = [
            {names.index(cause) for cause, effect in knowledge.required if effect == name}
            for name in names
        ]
        """Each node's required parents."""

    def requires(self, x: int, y: int) -> bool:
        """Whether an edge is required, in either direction."""
        return x in self.required[y] or y in self.required[x]

    def forbids(self, x: int, y: int) -> bool:
        """Whether both directions are forbidden."""
        return x not in self.allowed[y] and y not in self.allowed[x]


class Pattern:
    def __init__(self, rules: EdgeRules, pairs: Iterable[NodePair]) -> None:
        """Join these pairs and the required ones, and direct what the knowledge directs."""
        self.rules = rules
        self.parents = [set(required) for required in rules.required]
        self.neighbours: list[set[int]] = [set() for _ in rules.nodes]
        """The other ends of each node's undirected edges."""
        self._joined = {frozenset(pair) for pair in pairs}
        for x, y in sorted(map(sorted, self._joined)):
            if rules.requires(x, y):
                continue
            if x in rules.allowed[y] and y in rules.allowed[x]:
                self.neighbours[x].add(y)
                self.neighbours[y].add(x)
            for cause, effect in ((x, y), (y, x)):
                # An edge whose one allowed direction would close a cycle is dropped.
                if effect not in rules.allowed[cause] and self._may_point(cause, effect):
                    self.parents[effect].add(cause)

    @classmethod
    def of_dag(cls, rules: EdgeRules, parents: Sequence[Iterable[int]]) -> Pattern:
        """The DAG's Markov equivalence class (its CPDAG), narrowed by the knowledge."""
        pattern = cls(rules, ((x, y) for y in rules.nodes for x in parents[y]))
        for middle in rules.nodes:
            for x, y in combinations(sorted(parents[middle]), 2):
                if not pattern.adjacent(x, y):
                    pattern.orient(x, middle)
                    pattern.orient(y, middle)
        return pattern.complete()

    def adjacent(self, x: int, y: int) -> bool:
        return x in self.neighbours[y] or x in self.parents[y] or y in self.parents[x]

    def around(self, node: int) -> set[int]:
        return {other for other in self.rules.nodes if self.adjacent(node, other)}

    def is_undirected(self, x: int, y: int) -> bool:
        return x in self.neighbours[y]

    def can_orient(self, cause: int, effect: int) -> bool:
        if self.is_undirected(cause, effect):
            return self._may_point(cause, effect)
        return cause in self.parents[effect]

    def orient(self, cause: int, effect: int) -> bool:
        """Direct an undirected edge, unless that would close a cycle."""
        if changed := self.is_undirected(cause, effect) and self._may_point(cause, effect):
            self.neighbours[cause].remove(effect)
            self.neighbours[effect].remove(cause)
            self.parents[effect].add(cause)
        return changed

    def complete(self) -> Pattern:
        """Direct every edge that the others imply (Meek, 1995)."""
        while True:
            edges = [(x, y) for x in self.rules.nodes for y in sorted(self.neighbours[x])]
            # An edge that is implied both ways is a conflict between tests, and stays undirected.
            implied = {edge for edge in edges if self._implied(*edge)}
            if not sum(self.orient(x, y) for x, y in sorted(implied) if (y, x) not in implied):
                return self

    def graph(self, notes: Iterable[str] = ()) -> Graph:
        names, nodes = self.rules.names, self.rules.nodes
        directed = [Edge(names[x], names[y]) for y in nodes for x in sorted(self.parents[y])]
        undirected = [
            Edge(names[x], names[y], "undirected")
            for x, y in combinations(nodes, 2)
            if self.is_undirected(x, y)
        ]
        return Graph(names, (*directed, *undirected), tuple(notes))

    def _implied(self, x: int, y: int) -> bool:
        """Whether one of Meek's four rules turns x — y into x → y."""
        beside = self.neighbours[x] - {y}
        return (
            any(self._separated(z, y) for z in self.parents[x])
            or any(x in self.parents[z] for z in self.parents[y])
            or any(self._separated(a, b) for a, b in combinations(beside & self.parents[y], 2))
            or any(
                self.adjacent(x, b) and self._separated(a, y)
                for b in self.parents[y]
                for a in beside & self.parents[b]
            )
        )

    def _separated(self, x: int, y: int) -> bool:
        """Whether the data separate x and y, as opposed to the knowledge removing their edge."""
        return not self.adjacent(x, y) and frozenset((x, y)) not in self._joined

    def _may_point(self, cause: int, effect: int) -> bool:
        ancestors, waiting = {cause}, [cause]
        while waiting:
            new = self.parents[waiting.pop()] - ancestors
            ancestors |= new
            waiting += new
        return cause in self.rules.allowed[effect] and effect not in ancestors
