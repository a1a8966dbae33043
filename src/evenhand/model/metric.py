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
    """What a similarity plugin fits: D(u, v) = min(1, ‖min(|points(u) − points(v)|, caps)‖).

    Parameters
    ----------
    points : A function from people to a row of coordinates for each.
    norm : 1, 2 or "max".
    columns : The columns that it reads, which the report names as those in which people are alike.
    caps : The most that each coordinate can differ by; see `level_points`. By default, no limit.
    budget : Seconds of work for one check. The core fills it in.

    Examples
    --------
    >>> Metric(lambda people: people.frame[["age"]].to_numpy() / 100, 1, ("age",)).columns
    ('age',)
    """

    points: Callable[[People], Floats]
    norm: Norm
    columns: tuple[str, ...]
    caps: tuple[float, ...] | None = None
    budget: float = BUDGET

    def locate(self, people: People) -> tuple[Floats, Distance]:
        return as_points(self.points(people), self.norm, self.caps, len(people))


def level_points(column: pd.Series[Any]) -> Floats:
    """A whole number for each level of a nominal column, seen before or not; 0 for a blank.

    Multiplied by w and capped at w, it costs w for a mismatch, in one coordinate however many
    levels there are.

    Parameters
    ----------
    column : A categorical column.

    Examples
    --------
    >>> import pandas as pd
    >>> a, b, again, blank = level_points(pd.Series(["a", "b", "a", None], dtype="category"))
    >>> print(a == again, a == b, blank)
    True False 0.0
    """
    digests = (blake2b(level.encode(), digest_size=6).digest() for level in column.cat.categories)
    numbers = np.array([*(1 + int.from_bytes(digest) for digest in digests), 0], dtype=np.float64)
    return numbers.take(column.cat.codes.to_numpy())
