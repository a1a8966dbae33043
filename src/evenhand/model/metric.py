"""How far apart two people are."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.distance import Distance, Norm
from evenhand.model.inputs import as_points
from evenhand.model.people import People

if TYPE_CHECKING:
    import pandas as pd

BUDGET = 60.0
"""Seconds of work after which a check gives bounds."""


@dataclass(frozen=True)
class Metric:
    """D(u, v) = min(1, ‖min(|points(u) − points(v)|, caps)‖)."""

    points: Callable[[People], Floats]
    norm: Norm
    columns: tuple[str, ...]
    """The columns that it reads, which are shown beside a witness."""
    caps: tuple[float, ...] | None = None
    """The most that each coordinate can differ by; see `level_points`. By default, no limit."""
    budget: float = BUDGET

    def locate(self, people: People) -> tuple[Floats, Distance]:
        return as_points(self.points(people), self.norm, self.caps, len(people))

    def distances(self, left: People, right: People) -> Floats:
        """From each person on the left to the one at the same position on the right."""
        points, distance = self.locate(left)
        return np.minimum(distance(points, self.locate(right)[0]), 1)


def level_points(column: pd.Series[Any]) -> Floats:
    """A whole number for each level of a nominal column, seen before or not; 0 for a blank.

    Multiplied by w and capped at w, it costs w for a mismatch, in one coordinate however many
    levels there are.
    """
    digests = (blake2b(level.encode(), digest_size=6).digest() for level in column.cat.categories)
    numbers = np.array([*(1 + int.from_bytes(digest) for digest in digests), 0], dtype=np.float64)
    return numbers.take(column.cat.codes.to_numpy())
