"""The strength of each edge, as conditional mutual information."""

import numpy as np
from numpy.random import Generator

from evenhand.discovery.cells import Cells
from evenhand.discovery.counting import CellCodes, keys, log_likelihood, merge
from evenhand.model.arrays import Floats, Ints
from evenhand.model.graph import Edge, Graph, Knowledge
from evenhand.model.people import People

SAMPLE = 200_000


def strengths(
    graph: Graph, people: People, knowledge: Knowledge, rng: Generator
) -> dict[Edge, float]:
    """I(source; target | the target's other parents) in bits, less what chance would give.

    An edge with no direction is given the parents of both ends. Sparse tables overstate the
    information, so what remains after shuffling the source within strata is taken off.
    """
    if len(people) > SAMPLE:
        people = people.take(np.sort(rng.choice(len(people), SAMPLE, replace=False)))
    cells = Cells.of(people, knowledge)
    found = {}
    for edge in graph.edges:
        ends = [edge.target] if edge.kind == "directed" else edge[:2]
        given = sorted({parent for end in ends for parent in graph.parents(end)} - set(edge[:2]))
        columns = [cells.names.index(name) for name in (*given, edge.source, edge.target)]
        blanks = cells.known is not None and knowledge.outcome in edge[:2]
        rows = cells.known if blanks else slice(None)
        codes, mass = cells.codes[columns][:, rows].copy(), cells.mass[:1, rows].copy()
        found[edge] = _information(codes, mass, cells.sizes[columns], rng) if mass.size else 0.0
    return found


def _information(codes: CellCodes, mass: Floats, sizes: Ints, rng: Generator) -> float:
    """The mutual information of the last two columns given the rest. It shuffles `codes`."""
    columns, people, last = np.arange(len(codes)), codes.shape[1], len(codes) - 1
    observed = log_likelihood(*merge(codes, mass, sizes, columns), sizes, last)
    stratum = keys(codes, sizes, columns[:-2])[0].astype(np.int64) * people
    shuffle = rng.permutation(people)
    in_order = np.sort(stratum + np.arange(people)) % people
    shuffled = shuffle[np.sort(stratum[shuffle] + np.arange(people)) % people]
    codes[-2, in_order] = codes[-2, shuffled]
    by_chance = log_likelihood(*merge(codes, mass, sizes, columns), sizes, last)
    return max(0.0, float((observed - by_chance) / mass.sum() / np.log(2)))
