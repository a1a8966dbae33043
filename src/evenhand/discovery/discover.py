"""Run a study's discovery methods, check their graphs, and measure strength and stability."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from numpy.random import Generator

from evenhand.model.arrays import Bools
from evenhand.model.errors import StudyError
from evenhand.model.graph import DiscoveredGraph, Edge, Graph, Knowledge
from evenhand.model.people import People
from evenhand.plugins.boundary import calling
from evenhand.plugins.graphs import checked_graph
from evenhand.plugins.kinds import Discovery
from evenhand.runtime.progress import progress_bar
from evenhand.runtime.randomness import stream
from evenhand.runtime.threads import in_parallel
from evenhand.study.knowledge import knowledge_of
from evenhand.study.study import Study

if TYPE_CHECKING:
    from evenhand.discovery.cells import Cells


@runtime_checkable
class SearchesCounts(Protocol):
    """A method that needs only counts. The people are then binned once for all half-samples."""

    def cells(self, people: People, knowledge: Knowledge) -> Cells: ...

    def search(self, cells: Cells, knowledge: Knowledge, rng: Generator) -> Graph: ...


def graph_inputs(people: People, study: Study) -> tuple[People, Knowledge]:
    """What a method is given: the people with the tiers' columns and the outcome as their frame."""
    if not (knowledge := knowledge_of(study)):
        raise StudyError("a graph needs this section, with its tiers", "causal")
    outcome = {knowledge.outcome: people.labels} if knowledge.outcome else {}
    return replace(people, frame=people.frame.assign(**outcome)[list(knowledge.nodes)]), knowledge


def discover(people: People, study: Study, diagnose: bool = True) -> list[DiscoveredGraph]:
    """Each method's graph, the headline first. Without `diagnose`, just the bare headline."""
    if not study.causal:
        return []
    people, knowledge = graph_inputs(people, study)
    methods = study.causal.discovery if diagnose else study.causal.discovery[:1]
    found = []
    for name, method in zip(_unique([m.name for m in methods]), methods, strict=True):
        run = _runner(method, people, knowledge)
        graph = run(None, stream(study.seed, "discovery"))
        result = DiscoveredGraph(name, graph, knowledge, method.trusted, notes=graph.notes)
        if diagnose:
            from evenhand.discovery.strength import strengths

            halves = 0 if method.trusted else study.causal.stability
            result = replace(
                result,
                strength=strengths(graph, people, knowledge, stream(study.seed, "strength")),
                stability=_stability(graph, run, len(people), halves, study.seed),
            )
        found.append(result)
    return found


GraphSearch = Callable[[Bools | None, Generator], Graph]
"""A method's checked graph of the chosen people, or of everyone."""


def _runner(method: Discovery, people: People, knowledge: Knowledge) -> GraphSearch:
    with calling(method):
        cells = method.cells(people, knowledge) if isinstance(method, SearchesCounts) else None

    def search(chosen: Bools | None, rng: Generator) -> Graph:
        if cells and isinstance(method, SearchesCounts):
            return method.search(cells.take(chosen), knowledge, rng)
        sample = people if chosen is None else people.take(chosen)
        return method.discover(replace(sample, frame=sample.frame.copy(deep=False)), knowledge, rng)

    def run(chosen: Bools | None, rng: Generator) -> Graph:
        with calling(method):
            try:
                graph = search(chosen, rng)
            except StudyError:
                if chosen is None:
                    raise
                # Half of the people may be too few for the method.
                return Graph(knowledge.nodes, ())
        return checked_graph(method, graph, knowledge)

    return run


def _stability(
    graph: Graph, run: GraphSearch, people: int, halves: int, seed: int
) -> dict[Edge, float]:
    """Each edge's share of half-samples. A bootstrap's duplicate rows would add false edges."""

    def skeleton(half: int) -> set[frozenset[str]]:
        rng = stream(seed, "stability", str(half))
        chosen = rng.integers(2, size=people, dtype=bool)
        found = run(chosen, rng).skeleton if chosen.any() else set()
        bar.update()
        return found

    if not halves or not graph.edges:
        return {}
    with progress_bar("Stability of the graph", "half-sample", halves) as bar:
        seen = Counter(pair for pairs in in_parallel(skeleton, range(halves)) for pair in pairs)
    return {edge: seen[frozenset(edge[:2])] / halves for edge in graph.edges}


def _unique(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name: pc, pc-2, pc-3."""
    return [
        f"{name}-{earlier + 1}" if (earlier := names[:index].count(name)) else name
        for index, name in enumerate(names)
    ]
