"""Under `top`, bring a mitigation's chances to exactly the seats of each batch."""

from collections.abc import Callable

import numpy as np

from evenhand import Floats


def fill_by_shift(shifted: Callable[[float], Floats], weight: Floats, top: float | None) -> Floats:
    """The chances when every score is shifted alike, until the seats are filled.

    `shifted` gives the chances for a shift, from nobody at −1 to everyone at 1. With no `top`,
    there is no shift.
    """
    if top is None or not len(weight):
        return shifted(0.0)
    seats, low, high = round(top * len(weight)) * weight.mean(), -1.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if weight @ shifted(middle) < seats else (low, middle)
    fewer, more = shifted(low), shifted(high)
    part = (seats - weight @ fewer) / max(weight @ (more - fewer), 1e-300)
    chances: Floats = fewer + np.clip(part, 0, 1) * (more - fewer)
    return chances.round(12)


def fill_by_lot(chances: Floats, weight: Floats, top: float | None) -> Floats:
    """The chances when spare seats are given, or those over the number taken back, by one lottery.

    Rates that were equal stay equal, and no two people's chances move further apart.
    """

    def shifted(share: float) -> Floats:
        return chances + share * (1 - chances if share > 0 else chances)

    return fill_by_shift(shifted, weight, top)
