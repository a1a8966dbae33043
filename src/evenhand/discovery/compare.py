"""Where the graphs of several methods differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from evenhand.model.graph import DiscoveredGraph, Graph

MARKS = {"directed": "→", "undirected": "—", "bidirected": "↔"}


class Disagreement(NamedTuple):
    first: str
    second: str
    marks: Mapping[str, str]
    """Each method's edge from the first column to the second: →, ←, —, ↔, or "" for none."""


def disagreements(found: Sequence[DiscoveredGraph]) -> list[Disagreement]:
    """The pairs of columns on which the methods do not all agree."""
    marks = {one.method: _marks(one.graph) for one in found}
    pairs = combinations(found[0].graph.nodes if found else (), 2)
    rows = (Disagreement(*pair, {m: marks[m].get(pair, "") for m in marks}) for pair in pairs)
    return [row for row in rows if len(set(row.marks.values())) > 1]


def agreement(found: Sequence[DiscoveredGraph]) -> list[str]:
    """A sentence for each method after the first, which it is compared with."""
    sentences = []
    for other in found[1:]:
        ours, theirs = found[0].graph.skeleton, other.graph.skeleton
        turned = sum(all(row.marks.values()) for row in disagreements([found[0], other]))
        sentences.append(
            f"{other.method} has {len(ours & theirs)} of the {len(ours)} edges of "
            f"{found[0].method}, {turned} of them directed differently, "
            f"and {len(theirs - ours)} of its own."
        )
    return sentences


def _marks(graph: Graph) -> dict[tuple[str, str], str]:
    marks: dict[tuple[str, str], str] = {}
    for source, target, kind in graph.edges:
        back = "←" if kind == "directed" else MARKS[kind]
        for pair, mark in (((source, target), MARKS[kind]), ((target, source), back)):
            marks[pair] = marks.get(pair, "") + mark
    return marks
