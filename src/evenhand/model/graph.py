"""A causal graph, and what is known about it before looking at the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple

from evenhand.model.errors import unknown

EdgeKind = Literal["directed", "undirected", "bidirected"]


class Edge(NamedTuple):
    """An edge between two columns.

    Parameters
    ----------
    source, target : The two columns. Their order matters only if the edge is directed.
    kind : `directed` (→), `undirected` (—), or `bidirected` (↔) for a hidden common cause.

    Examples
    --------
    >>> Edge("education", "income")
    Edge(source='education', target='income', kind='directed')
    """

    source: str
    target: str
    kind: EdgeKind = "directed"


@dataclass(frozen=True)
class Graph:
    """A causal graph over columns, as a discovery method returns it.

    Parameters
    ----------
    nodes : The columns.
    edges : The edges between them.
    notes : Caveats for the report, such as that a search was cut short.
    ancestral : Whether any edge may instead be a hidden common cause, as in FCI's graphs.

    Examples
    --------
    >>> graph = Graph(("sex", "job", "pay"), (Edge("sex", "job"), Edge("job", "pay")))
    >>> graph.parents("pay"), sorted(graph.descendants("sex"))
    ({'job'}, ['job', 'pay'])
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    notes: tuple[str, ...] = field(default=(), compare=False)
    ancestral: bool = False

    @property
    def skeleton(self) -> set[frozenset[str]]:
        """The pairs of nodes that any edge joins."""
        return {frozenset(edge[:2]) for edge in self.edges}

    def parents(self, node: str) -> set[str]:
        return {e.source for e in self.edges if e.target == node and e.kind == "directed"}

    def descendants(self, node: str) -> set[str]:
        """The nodes that a directed path leads to."""
        found: set[str] = set()
        waiting = [node]
        while waiting:
            parent = waiting.pop()
            children = {e.target for e in self.edges if e.source == parent and e.kind == "directed"}
            waiting += children - found
            found |= children
        return found


@dataclass(frozen=True)
class Knowledge:
    """Background knowledge that every graph must keep to.

    Parameters
    ----------
    tiers : Columns, earliest first. No column causes one in an earlier tier.
    required, forbidden : (cause, effect) edges that a graph must have, and must not have.
    outcome : The outcome's column, if there is one. The last tier holds it alone.

    Examples
    --------
    >>> knowledge = Knowledge((("sex",), ("job",), ("pay",)), outcome="pay")
    >>> knowledge.allows("sex", "job"), knowledge.allows("pay", "job")
    (True, False)
    """

    tiers: tuple[tuple[str, ...], ...]
    required: tuple[tuple[str, str], ...] = ()
    forbidden: tuple[tuple[str, str], ...] = ()
    outcome: str | None = None

    @property
    def nodes(self) -> tuple[str, ...]:
        """Every column, by tier and then by name."""
        return tuple(node for tier in self.tiers for node in sorted(tier))

    def tier(self, node: str) -> int:
        return self._tiers[node]

    def allows(self, cause: str, effect: str) -> bool:
        return self.tier(cause) <= self.tier(effect) and (cause, effect) not in self.forbidden

    def contradiction(self) -> str | None:
        """Why no graph can keep to this knowledge, if none can."""
        for key, pairs in (("required", self.required), ("forbidden", self.forbidden)):
            for cause, effect in pairs:
                if absent := [node for node in (cause, effect) if node not in self._tiers]:
                    return f"causal.{key}: {unknown('column', absent[0], self.nodes)}"
                if cause == effect:
                    return f"causal.{key}: {arrows(cause, effect)} joins a column to itself"
        for cause, effect in self.required:
            if (cause, effect) in self.forbidden:
                return f"causal.required: {arrows(cause, effect)} is also in causal.forbidden"
            if not self.allows(cause, effect):
                return f"causal.required: {arrows(cause, effect)} runs against the tiers"
        if loop := cycle(self.required):
            return f"causal.required: the edges form a cycle, {arrows(*loop)}"
        return None

    @cached_property
    def _tiers(self) -> dict[str, int]:
        return {node: index for index, tier in enumerate(self.tiers) for node in tier}


def arrows(*nodes: str) -> str:
    return " → ".join(map(repr, nodes))


def cycle(edges: Iterable[tuple[str, str]]) -> list[str]:
    """A directed cycle with its first node repeated at the end, or nothing."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for cause, effect in edges:
        sorter.add(effect, cause)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


@dataclass(frozen=True)
class DiscoveredGraph:
    """One discovery method's graph, with the strength and stability of its edges.

    Parameters
    ----------
    method : The plugin's name, made unique within the study.
    graph, knowledge : The graph, and the knowledge that it keeps to.
    trusted : Whether a missing edge means no effect, as in an expert's graph.
    strength : Each edge's conditional mutual information, in bits.
    stability : Each edge's share of half-samples in which its two columns are adjacent.
    notes : Caveats for the report.

    Examples
    --------
    >>> edge, knowledge = Edge("sex", "job"), Knowledge((("sex",), ("job",)))
    >>> graph = Graph(knowledge.nodes, (edge,))
    >>> DiscoveredGraph("pc", graph, knowledge, False, stability={edge: 0.95}).stability[edge]
    0.95
    """

    method: str
    graph: Graph
    knowledge: Knowledge
    trusted: bool
    strength: Mapping[Edge, float] = field(default_factory=dict)
    stability: Mapping[Edge, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
