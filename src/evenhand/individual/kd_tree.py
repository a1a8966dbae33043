"""A balanced k-d tree, with a plane over each node that bounds the values in it.

All the nodes of a level hold equally many points, so a level is one reshaped array. Only every
fourth level is kept: a node's `WIDTH` children lie side by side, and are bounded in one loop.
"""

from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.distance import Distance
from evenhand.runtime.threads import in_parallel

WIDTH = 16
"""The children of a node, and the points of a leaf."""
PART = 2048
"""A subtree with this many leaves is one job: it fits the processor's cache."""


def nearby_order(points: Floats, caps: Floats) -> Ints:
    """The points as the leaves of a tree, a row each. A few repeat, to make the leaves equal."""
    depth = max(0, (len(points) - 1) // WIDTH).bit_length()
    order = np.arange(-(-len(points) >> depth) << depth) % len(points)
    widest = np.pad(caps, (0, points.shape[1] - len(caps)), constant_values=np.inf)[:, None]
    lower = min(depth, PART.bit_length() - 1)

    def split(members: Ints, levels: int) -> Ints:
        columns = np.ascontiguousarray(points.take(members, axis=0).T)
        nodes = np.arange(len(members))[None]
        for _ in range(levels):
            size = nodes.shape[1]
            spread = np.minimum(_spread(columns.take(nodes[:, :: isqrt(size) // 2 + 1], 1)), widest)
            along = columns.take(spread.argmax(axis=0)[:, None] * len(members) + nodes)
            halves = np.argpartition(along, size // 2, axis=1)
            nodes = nodes.take(halves + np.arange(0, len(members), size)[:, None])
            nodes = nodes.reshape(-1, size // 2)
        return members.take(nodes)

    return np.vstack(in_parallel(partial(split, levels=lower), split(order, depth - lower)))


def _spread(sample: Floats) -> Floats:
    """The interquartile range plus a little of the range: a split gains little from outliers."""
    ranked, quarter = np.sort(np.nan_to_num(sample)), sample.shape[-1] // 4
    return (
        ranked[..., -1 - quarter] - ranked[..., quarter] + (ranked[..., -1] - ranked[..., 0]) / 32
    )


class NodeBounds(NamedTuple):
    """Within a node, value ≤ top and value ≤ offset + slope · point. No slope is steeper than 1."""

    slope: Floats
    slack: Floats
    """1 − ‖slope‖₂² under the 2-norm, 1 − ‖slope‖₁ under the max norm, and 1 under the 1-norm."""
    offset: Floats
    top: Floats
    values: Floats
    """The values of each leaf's points."""


class KDTree:
    """Arrays of nodes are indexed by parent, coordinate and child, in breadth-first order."""

    def __init__(self, points: Floats, distance: Distance) -> None:
        self.points, self.distance = points, distance
        self.free = np.flatnonzero(np.isinf(distance.caps))
        """The coordinates with no cap, the only ones along which a plane may slope."""
        self.order = nearby_order(points, distance.caps)
        self.members = self.order.take(np.arange(WIDTH) % self.order.shape[1], axis=1)
        """Each leaf's points, repeated to a fixed number that the search can vectorise."""
        self.levels = [len(self.order)]
        """How many nodes each level has, from the root's children down to the leaves."""
        while self.levels[0] > WIDTH:
            self.levels.insert(0, self.levels[0] // WIDTH)
        self.unused = WIDTH - self.levels[0]
        """The root's first places are empty."""
        held = points.take(self.members.T, axis=0)
        self.leaves = np.ascontiguousarray(held.transpose(1, 2, 0))
        self.low = self._upwards(np.minimum, held.min(axis=0))
        self.high = self._upwards(np.maximum, held.max(axis=0))

    def bounds(self, values: Floats) -> NodeBounds:
        """Each node's upper bounds on these values. A point whose value is −∞ is left out."""
        parts = min(self.levels[0], max(1, len(self.order) // PART))
        fitted = in_parallel(partial(self._fit, values, values.max(), parts), range(parts))
        slopes, offsets = (
            [np.concatenate(level) for level in zip(*of_parts, strict=True)]
            for of_parts in zip(*fitted, strict=True)
        )
        # Far from the origin, rounding could put a plane below its points.
        rounding = 1e-14 * np.maximum(-self.low[0], self.high[0]).max(axis=1)[self.free].sum()
        held = values.take(self.members)
        top = self._upwards(np.maximum, held.max(axis=1))
        top[0, : self.unused] = -np.inf
        slope, norm = self._by_parent(slopes), self.distance.norm
        used = (slope**2 if norm == 2 else np.abs(slope)).sum(axis=1) * (norm != 1)
        return NodeBounds(slope, (1 - used).clip(0), self._by_parent(offsets) + rounding, top, held)

    def _fit(
        self, values: Floats, ceiling: float, parts: int, part: int
    ) -> tuple[list[Floats], list[Floats]]:
        """A subtree's slopes and offsets by level: least squares, from the parent's slope."""
        order, dimensions = np.split(self.order, parts)[part], len(self.distance.caps)
        points = self.points.take(order.ravel(), axis=0)[:, :dimensions].T.copy()
        own = values.take(order)
        present = own > -np.inf
        # Values at the ceiling have often been clipped, and would bend a plane that fits the rest.
        residual, fitted = np.where(present, own, 0), present & (own < ceiling)
        slope, slopes, offsets = np.zeros((1, dimensions)), [], []
        for nodes in (count // parts for count in self.levels):
            residual = residual.reshape(nodes, -1)
            columns = points.reshape(dimensions, *residual.shape)
            slope = slope.repeat(nodes // len(slope), axis=0)
            _regress(columns, self.free, fitted.reshape(nodes, -1), slope, residual)
            if self.distance.norm != 1:
                steepness = np.linalg.norm(slope, 2 if self.distance.norm == 2 else 1, axis=1)
                surplus = slope - slope / np.maximum(steepness, 1)[:, None]
                residual += np.einsum("nj,jnp->np", surplus, columns)
                slope -= surplus
            slopes.append(slope)
            offsets.append(residual.max(axis=1, where=present.reshape(nodes, -1), initial=-np.inf))
        return slopes, offsets

    def _upwards(self, combine: np.ufunc, of_leaves: Floats) -> Floats:
        """A value for every node, from those of the leaves."""
        shape = of_leaves.shape[1:]
        return self._by_parent(
            [combine.reduce(of_leaves.reshape(n, -1, *shape), axis=1) for n in self.levels]
        )

    def _by_parent(self, levels: list[Floats]) -> Floats:
        nodes = np.concatenate([levels[0][:1].repeat(self.unused, axis=0), *levels])
        grouped = nodes.reshape(len(nodes) // WIDTH, WIDTH, *nodes.shape[1:])
        return np.ascontiguousarray(np.moveaxis(grouped, 1, -1))


def _regress(columns: Floats, free: Ints, fitted: Bools, slope: Floats, residual: Floats) -> None:
    """Move each node's slope towards least squares within [−1, 1], and its residuals with it.

    Large nodes are solved outright, so that linear values are met exactly. A sweep of coordinate
    descent then mends what clipping did, and is all that small nodes get.
    """
    centred = columns[free]
    share = fitted / np.maximum(1, fitted.sum(axis=1, keepdims=True))
    centred -= np.vecdot(centred, share)[..., None]
    centred *= fitted
    squares = np.vecdot(centred, centred)
    ridge = 1e-12 * (squares + residual.shape[1])  # a constant or repeated column stays put

    def move(j: int, step: Floats) -> None:
        moved = (slope[:, j] + step).clip(-1, 1)
        residual[:] -= columns[j] * (moved - slope[:, j])[:, None]
        slope[:, j] = moved

    if residual.shape[1] > WIDTH * max(1, len(free) / 4):
        x = centred.swapaxes(0, 1)
        gram = x @ x.mT + np.eye(len(free)) * ridge.T[:, None]
        for j, step in zip(free, np.linalg.solve(gram, x @ residual[..., None]).T[0], strict=True):
            move(j, step)
    for j, along, square in zip(free, centred, squares + ridge, strict=True):
        move(j, np.vecdot(along, residual) / square)
