"""The distance between two points."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.model.arrays import Floats, Ints

Norm = Literal[1, 2, "max"]


@dataclass(frozen=True)
class Distance:
    """d(u, v) = ‖min(|u − v|, caps)‖, on one coordinate for each cap.

    Points may have further coordinates. The distance is then at least the difference in each.
    """

    norm: Norm
    caps: Floats

    def __call__(self, left: Floats, right: Floats) -> Floats:
        """Distances between points that lie along the last axis; the other axes broadcast."""
        total = np.zeros(np.broadcast_shapes(left.shape[:-1], right.shape[:-1]))
        for column, cap in enumerate(self.caps):
            gap = np.minimum(np.abs(left[..., column] - right[..., column]), cap)
            total = np.maximum(total, gap) if self.norm == "max" else total + gap**self.norm
        total = np.sqrt(total) if self.norm == 2 else total
        for column in range(len(self.caps), left.shape[-1]):
            total = np.fmax(total, np.abs(left[..., column] - right[..., column]))
        return total


def merge_identical(points: Floats) -> tuple[Floats, Ints]:
    """The distinct points, in an order that the rows' order does not affect, and each row's point.

    Sorting by a hash of each row is ten times quicker than sorting by every coordinate.
    """
    bits = (points + 0.0).view(np.uint64)  # adding zero turns −0.0 into 0.0
    key = np.zeros(len(points), dtype=np.uint64)
    for column in bits.T:
        key = (key ^ column ^ (column >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    order = np.argsort(key)
    ordered = bits.take(order, axis=0)
    starts = np.ones(len(points), dtype=bool)
    starts[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    point_of = np.empty(len(points), dtype=np.intp)
    point_of[order] = np.cumsum(starts) - 1
    return ordered.compress(starts, axis=0).view(np.float64), point_of
