"""The branch-and-bound search of a tree. It is the only compiled code, and is imported late."""

from math import inf

from numba import njit

from evenhand.individual.lanes import (
    above,
    lane,
    least,
    load,
    lowest_bit,
    magnitude,
    most,
    root,
    spread,
)
from evenhand.model.arrays import Floats, Ints


@njit(cache=True, nogil=True, error_model="numpy")  # type: ignore[untyped-decorator]
def branch_and_bound(
    queries: Floats,
    first: Floats,
    then: Floats,
    caps: Floats,
    norm: int,
    unused: int,
    low: Floats,
    high: Floats,
    slope: Floats,
    offset: Floats,
    top: Floats,
    leaves: Floats,
    values: Floats,
    best: Floats,
    place: Ints,
    stack: Ints,
    promise: Floats,
) -> int:
    """Do what `index.Search` says, into `best` and `place`, and count the steps. Norm 0 is max.

    A step bounds all the children of a node, or measures all the points of a leaf. With c the point
    of a child's box nearest to u, δ = c − u and g the child's slope, no point v in it has
    value(v) − d(u, v) above top − ‖δ‖, nor above offset + g·c less:

        1-norm    ‖δ‖₁
        2-norm    √((g·δ)² + (1 − ‖g‖₂²) ‖δ‖₂²)
        max norm  g·δ + (1 − ‖g‖₁) ‖δ‖∞

    `stack` and `promise` are room for the nodes that wait, and their bounds.
    """
    capped, columns, (parents, width) = len(caps), queries.shape[1], top.shape
    steps, lucky = 0, 0
    for u in range(len(queries)):
        bar, pending = first[u], 1
        stack[0], promise[0] = 0, inf
        if lucky:  # the leaf that served the last query is likely to serve this one
            stack[1], promise[1], pending = lucky, inf, 2
        lucky = 0
        while pending:
            pending -= 1
            node = stack[pending]
            if promise[pending] <= bar:
                continue
            steps += 1
            away = spread(0.0)

            if node >= parents:
                leaf = node - parents
                for j in range(columns):
                    gap = magnitude(load(leaves, leaf * columns + j) - queries[u, j])
                    if j >= capped:
                        away = most(gap * gap if norm == 2 else gap, away)
                    elif norm == 1:
                        away = away + least(gap, caps[j])
                    else:
                        gap = least(gap, caps[j])
                        away = away + gap * gap if norm == 2 else most(gap, away)
                reach = load(values, leaf) - (root(away) if norm == 2 else away)
                hits = above(reach, bar)
                while hits:
                    v = lowest_bit(hits)
                    best[u], place[u], lucky = lane(reach, v), leaf * width + v, node
                    bar = best[u] if best[u] > then[u] else then[u]
                    hits = above(reach, bar)
                continue

            plane = load(offset, node)
            if norm == 1:
                for j in range(capped):
                    x, row = queries[u, j], node * columns + j
                    near = least(most(load(low, row), x), load(high, row))
                    away = away + least(magnitude(near - x), caps[j])
                    plane = plane + load(slope, node * capped + j) * near
                plane = plane - away
            else:
                tilt, slack = away, spread(1.0)
                for j in range(capped):
                    x, row, g = queries[u, j], node * columns + j, load(slope, node * capped + j)
                    near = least(most(load(low, row), x), load(high, row))
                    gap = least(magnitude(near - x), caps[j])
                    away = away + gap * gap if norm == 2 else most(gap, away)
                    slack = slack - (g * g if norm == 2 else magnitude(g))
                    plane, tilt = plane + g * near, tilt + g * (near - x)
                slack = most(slack, 0.0) * away
                plane = plane - (root(tilt * tilt + slack) if norm == 2 else tilt + slack)
                away = root(away) if norm == 2 else away
            for j in range(capped, columns):
                x, row = queries[u, j], node * columns + j
                away = most(most(load(low, row) - x, x - load(high, row)), away)
            bounds = least(plane, load(top, node) - away)
            hits, chosen, highest = above(bounds, bar), pending, -inf
            while hits:
                k = lowest_bit(hits)
                stack[pending], promise[pending] = node * width + k + 1 - unused, lane(bounds, k)
                if promise[pending] > highest:
                    chosen, highest = pending, promise[pending]
                hits, pending = hits & (hits - 1), pending + 1
            if highest > bar:  # the most promising child goes first
                last = pending - 1
                stack[chosen], stack[last] = stack[last], stack[chosen]
                promise[chosen], promise[last] = promise[last], highest
    return steps
