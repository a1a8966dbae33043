"""FCI's steps after the skeleton, with causal-learn's graph and orientation rules 1 to 3.

causal-learn reads tiers as "earlier causes later", which rules out a hidden cause of a mediator
and the outcome. Here they say only that the later column does not cause the earlier one.
"""

from collections.abc import Iterator
from itertools import product
from math import comb

import networkx as nx
import numpy as np
from causallearn.graph.Edge import Edge as MarkedEdge
from causallearn.graph.Endpoint import Endpoint
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.FCI import ruleR3, rulesR1R2cycle
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

from evenhand import Edge, Graph
from evenhand.kit import Ints
from evenhand_plugins.discovery.search.pattern import NodePair, Pattern
from evenhand_plugins.discovery.search.skeleton import MOST_SETS, Skeleton

TAIL, ARROW, CIRCLE = (end.value for end in (Endpoint.TAIL, Endpoint.ARROW, Endpoint.CIRCLE))
DISTANT_DEPTH = 3


def ancestral_graph(skeleton: Skeleton) -> Graph:
    """x → y and x o→ y are directed, x o–o y is undirected, and x ↔ y is bidirected."""
    notes = list(_possible_dsep_search(skeleton))
    marks, rules = _orient(_initial_marks(skeleton), skeleton), skeleton.rules
    pairs = [pair for pair in skeleton.pairs() if not rules.forbids(*pair)]
    hidden = [(x, y) for x, y in pairs if marks[x, y] == marks[y, x] == ARROW]
    pattern = Pattern(rules, set(pairs) - set(hidden))
    for effect, cause in np.argwhere(marks == ARROW).tolist():
        pattern.orient(cause, effect)
    graph = pattern.graph()
    bidirected = [Edge(rules.names[x], rules.names[y], "bidirected") for x, y in hidden]
    return Graph(
        graph.nodes, (*graph.edges, *bidirected), (*skeleton.notes(), *notes), ancestral=True
    )


def _initial_marks(skeleton: Skeleton) -> Ints:
    """Edge marks from the knowledge and the colliders. marks[x, y] is the mark at x's end."""
    rules = skeleton.rules
    marks = np.zeros((len(rules.names),) * 2, np.intp)
    for x in rules.nodes:
        for y in skeleton.adjacent[x]:
            if x in rules.required[y]:
                marks[x, y] = TAIL
            elif y in rules.required[x] or rules.tier[x] > rules.tier[y]:
                marks[x, y] = ARROW
            else:
                marks[x, y] = CIRCLE if x in rules.allowed[y] or rules.forbids(x, y) else ARROW
    for x, middle, y in skeleton.colliders(lambda end, middle: marks[middle, end] == CIRCLE):
        if TAIL not in marks[middle, [x, y]]:
            marks[middle, [x, y]] = ARROW
    return marks


def _possible_dsep_search(skeleton: Skeleton) -> Iterator[str]:
    """Remove the edges that a subset of Possible-D-SEP separates. Yield a note if cut short.

    Only columns on a path between the two ends are tried (Colombo and others, 2012).
    """
    marks, tier = _initial_marks(skeleton), skeleton.rules.tier
    reach = [_possible_dsep(node, marks, skeleton) for node in skeleton.rules.nodes]
    pools = [
        (x, y, sorted(node for node in (reach[end] & block) - {x, y} if tier[node] <= tier[y]))
        for block in nx.biconnected_components(nx.Graph(skeleton.pairs()))
        for x, y in skeleton.pairs()
        if {x, y} <= block
        for end in (x, y)
    ]
    for size in range(1, 1 + (DISTANT_DEPTH if skeleton.depth is None else skeleton.depth)):
        sets = sum(comb(len(pool), size) for *_, pool in pools)
        if skeleton.depth is None and sets > MOST_SETS / 10:
            yield (
                f"The search among distant columns stopped at sets of {size - 1}, since sets of "
                f"{size} would take {sets:,} tests. Set depth to go further."
            )
            return
        skeleton.separate(pools, size)


def _possible_dsep(start: int, marks: Ints, skeleton: Skeleton) -> set[int]:
    """Possible-D-SEP: the ends of paths on which each inner node is a collider or in a triangle."""
    adjacent = skeleton.adjacent
    waiting = [(start, node) for node in adjacent[start]]
    seen = set(waiting)
    while waiting:
        x, middle = waiting.pop()
        for y in adjacent[middle] - {x, start}:
            passable = y in adjacent[x] or marks[middle, x] == marks[middle, y] == ARROW
            if passable and (middle, y) not in seen:
                seen.add((middle, y))
                waiting.append((middle, y))
    return {node for _, node in seen}


def _orient(marks: Ints, skeleton: Skeleton) -> Ints:
    """Zhang's (2008) rules 1 to 4, which place every arrowhead. The rest place only tails."""
    nodes = [GraphNode(name) for name in skeleton.rules.names]
    graph = GeneralGraph(nodes)
    for x, y in skeleton.pairs():
        graph.add_edge(MarkedEdge(nodes[x], nodes[y], Endpoint(marks[x, y]), Endpoint(marks[y, x])))
    marks, knowledge = graph.graph, BackgroundKnowledge()  # the marks already hold the study's
    separators = {pair: set(given) for pair, given in skeleton.separators.items()}
    separators |= {(y, x): given for (x, y), given in separators.items()}
    while True:
        before = marks.copy()
        rulesR1R2cycle(graph, knowledge, changeFlag=False)
        ruleR3(graph, separators, knowledge, changeFlag=False)
        orient_discriminating_paths(marks, separators)
        if np.array_equal(before, marks):
            return marks


def orient_discriminating_paths(marks: Ints, separators: dict[NodePair, set[int]]) -> None:
    """Rule 4. On a discriminating path d … a, b, c, b is a collider unless it separates d and c.

    causal-learn's rule runs new tests on the rows. This one reads the separating sets, as Zhang's.
    """
    for b in range(len(marks)):
        into, circles = np.flatnonzero(marks[:, b] == ARROW), np.flatnonzero(marks[b] == CIRCLE)
        for a, c in product(into.tolist(), circles.tolist()):
            for d in _discriminating_starts(marks, a, b, c):
                if b in separators[d, c]:
                    marks[b, c] = TAIL
                    break
                if TAIL not in marks[b, [a, c]]:
                    marks[b, [a, c]] = ARROW
                    break


def _discriminating_starts(marks: Ints, a: int, b: int, c: int) -> Iterator[int]:
    """Each d, not adjacent to c, with a path to b through a of colliders that are parents of c."""
    is_parent = (marks[:, c] == TAIL) & (marks[c] == ARROW)
    queue, seen = [a] if is_parent[a] and marks[c, b] == ARROW else [], {a, b, c}
    for node in queue:
        for d in sorted(set(np.flatnonzero(marks[node] == ARROW).tolist()) - seen):
            if not marks[d, c]:
                yield d
            elif is_parent[d]:
                seen.add(d)
                queue += [d] * int(marks[d, node] == ARROW)
