"""Check the arrays that come from Python callers and from similarity plugins."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from evenhand.model.arrays import Floats
from evenhand.model.distance import Distance, Norm
from evenhand.model.errors import StudyError, unknown

ROUNDING = 1e-9


def as_chances(given: ArrayLike, dimensions: int = 1) -> Floats:
    chances = np.asarray(given, dtype=np.float64)
    if chances.ndim != dimensions or not chances.size:
        wanted = "one number a person" if dimensions == 1 else "a row for each task"
        raise StudyError(f"give {wanted}, not an array of shape {chances.shape}", "chances")
    if (outside := chances[~((chances >= -ROUNDING) & (chances <= 1 + ROUNDING))]).size:
        raise StudyError(f"a chance lies in [0, 1], but one is {outside[0]:g}", "chances")
    return chances.clip(0, 1)


def as_points(
    given: ArrayLike, norm: Norm, caps: ArrayLike | None, people: int
) -> tuple[Floats, Distance]:
    points = np.asarray(given, dtype=np.float64)
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or len(points) != people:
        raise StudyError(f"give a row for each of {people} people, not {points.shape}", "points")
    if not np.isfinite(points).all():
        raise StudyError("every coordinate must be a finite number", "points")
    check_choice("norm", norm, (1, 2, "max"))
    limits = np.full(points.shape[1], np.inf) if caps is None else np.array(caps, dtype=np.float64)
    if limits.shape != points.shape[1:] or not (limits >= 0).all():
        raise StudyError(f"give {points.shape[1]} numbers, none negative, not {caps!r}", "caps")
    return points, Distance("max" if norm == "max" else 1 if norm == 1 else 2, limits)


def check_choice(key: str, given: object, choices: Sequence[object]) -> None:
    if given not in choices:
        raise StudyError(unknown(key, given, choices), key)


def check_size(size: int, people: int) -> None:
    if not isinstance(size, Integral) or not 1 <= size <= people:
        raise StudyError(f"a cohort of {size} cannot be chosen from {people:,} people", "size")
