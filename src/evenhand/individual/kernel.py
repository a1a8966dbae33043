"""The branch-and-bound search of a k-d tree, compiled by numba and imported only when needed.

Every innermost loop runs over a node's children or a leaf's points, which lie side by side in
memory, so that the compiler vectorises it. It does not if a loop chooses among three norms.
"""

from math import inf, sqrt

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.runtime.compiling import compiled


@compiled
def _max(a: float, b: float) -> float:
    """`b` if `a` is NaN, so that a blank coordinate adds no distance."""
    return a if a > b else b


@compiled
def _min(a: float, b: float) -> float:
    return a if a < b else b


@compiled
def branch_and_bound(
    queries: Floats,
    first: Floats,
    then: Floats,
    caps: Floats,
    norm: int,
    unused: int,
    tree: tuple[Floats, Floats, Floats],
    bounds: tuple[Floats, ...],
) -> tuple[Floats, Ints, int]:
    """For each query, the best value − distance and its place among the leaves; and the steps.

    `first` and `then` are as in `search.SearchFunction`, and norm 0 is the max norm. A step bounds
    all the children of a node, or measures all the points of a leaf. With c the point of a child's
    box nearest to u, δ = c − u and g the child's slope, no point v in it has value(v) − d(u, v)
    above top − ‖δ‖, nor above offset + g·c less:

        1-norm    ‖δ‖₁
        2-norm    √((g·δ)² + slack ‖δ‖₂²)
        max norm  g·δ + slack ‖δ‖∞
    """
    (low, high, leaves), (slope, slack, offset, top, values) = tree, bounds
    capped, columns, (parents, width) = len(caps), queries.shape[1], top.shape
    best, place = np.full(len(queries), -inf), np.full(len(queries), -1)
    room = 16 * width  # the children of one node on each of up to 16 levels
    stack, bound = np.empty(room, np.intp), np.empty(room)
    away, plane, tilt = np.empty(width), np.empty(width), np.empty(width)
    steps, last_leaf = 0, 0
    for u in range(len(queries)):
        # The leaf that served the last query is likely to serve this one, so it goes first.
        bar, pending = first[u], 2 if last_leaf else 1
        stack[0], stack[1], bound[0], bound[1], last_leaf = 0, last_leaf, inf, inf, 0
        while pending:
            pending -= 1
            node = stack[pending]
            if bound[pending] <= bar:
                continue
            steps += 1
            for k in range(width):
                away[k] = 0

            if node >= parents:
                leaf = node - parents
                for j in range(capped):
                    x, cap = queries[u, j], caps[j]
                    if norm == 1:
                        for k in range(width):
                            away[k] += _min(abs(leaves[leaf, j, k] - x), cap)
                        continue
                    for k in range(width):
                        gap = _min(abs(leaves[leaf, j, k] - x), cap)
                        away[k] = away[k] + gap * gap if norm == 2 else _max(gap, away[k])
                if norm == 2:
                    for k in range(width):
                        away[k] = sqrt(away[k])
                for j in range(capped, columns):
                    for k in range(width):
                        away[k] = _max(abs(leaves[leaf, j, k] - queries[u, j]), away[k])
                for k in range(width):
                    reach = values[leaf, k] - away[k]
                    if reach > bar:
                        best[u], place[u], last_leaf = reach, leaf * width + k, node
                        bar = _max(reach, then[u])
                continue

            for k in range(width):
                plane[k], tilt[k] = offset[node, k], 0
            for j in range(capped):
                x, cap = queries[u, j], caps[j]
                if norm == 1:
                    for k in range(width):
                        near = _min(_max(low[node, j, k], x), high[node, j, k])
                        plane[k] += slope[node, j, k] * near
                        away[k] += _min(abs(near - x), cap)
                    continue
                for k in range(width):
                    near = _min(_max(low[node, j, k], x), high[node, j, k])
                    plane[k] += slope[node, j, k] * near
                    tilt[k] += slope[node, j, k] * (near - x)
                    gap = _min(abs(near - x), cap)
                    away[k] = away[k] + gap * gap if norm == 2 else _max(gap, away[k])
            if norm == 2:
                for k in range(width):
                    plane[k] -= sqrt(tilt[k] ** 2 + slack[node, k] * away[k])
                    away[k] = sqrt(away[k])
            else:
                for k in range(width):
                    plane[k] -= tilt[k] + slack[node, k] * away[k]
            for j in range(capped, columns):
                x = queries[u, j]
                for k in range(width):
                    away[k] = _max(_max(low[node, j, k] - x, x - high[node, j, k]), away[k])
            chosen, highest = pending, -inf
            for k in range(width):
                most = _min(plane[k], top[node, k] - away[k])
                if most > bar:
                    stack[pending], bound[pending] = node * width + k + 1 - unused, most
                    if most > highest:
                        chosen, highest = pending, most
                    pending += 1
            if highest > bar:  # the child with the highest bound goes first
                stack[chosen], stack[pending - 1] = stack[pending - 1], stack[chosen]
                bound[chosen], bound[pending - 1] = bound[pending - 1], highest
    return best, place, steps
