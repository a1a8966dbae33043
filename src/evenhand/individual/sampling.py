"""Chances with a fixed total, and draws of exactly that many."""

import numpy as np

from evenhand.model.arrays import Bools, Floats

CERTAIN = 1 - 1e-9


def shift_for(values: Floats, total: float, weight: Floats | None = None) -> float:
    """The c for which Σ weight · clip(values + c, 0, 1) is `total`, by bisection."""
    low, high = -values.max(), 1 - values.min()
    for _ in range(56):
        middle = (low + high) / 2
        shifted = (values + middle).clip(0, 1)
        reached = shifted.sum() if weight is None else shifted @ weight
        low, high = (middle, high) if reached < total else (low, middle)
    return float(high)


def systematic(chances: Floats, start: float) -> Bools:
    """Madow's sampling: lay the chances end to end, and take those under start, start + 1, ...

    With a uniform start in [0, 1) each is taken with its chance, and any run of neighbours gets
    its total chance rounded up or down. The chances must sum to a whole number.
    """
    taken = chances >= CERTAIN
    if seats := round(chances.sum()) - int(taken.sum()):
        ends = np.cumsum(np.where(taken, 0, chances))
        marks = np.minimum((start + np.arange(seats)) * ends[-1] / seats, np.nextafter(ends[-1], 0))
        taken[np.searchsorted(ends, marks, side="right")] = True
    return taken
