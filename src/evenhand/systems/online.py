"""Choose a cohort from people who arrive one at a time, and must be answered at once."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from evenhand.model.errors import StudyError
from evenhand.model.inputs import as_chances, check_choice, check_size
from evenhand.study.systems import IMPOSSIBLE_ONLINE


class OnlineSelector:
    """Selects exactly `size` people as they arrive, and keeps individually fair chances fair.

    In a random order, it is permute-then-classify if the total is known, and otherwise takes the
    first arrivals. In an adversarial order it picks positions by lot, and needs the total.

    Parameters
    ----------
    size : The number of seats.
    order : "random" or "adversarial".
    total : How many people will arrive, if that is known.
    seed : A number or a generator, for choices that can be repeated.

    Examples
    --------
    >>> selector = OnlineSelector(2, order="random", total=4, seed=0)
    >>> sum(selector.offer(chance) for chance in [0.9, 0.7, 0.5, 0.1])
    2
    """

    def __init__(
        self,
        size: int,
        *,
        order: Literal["random", "adversarial"],
        total: int | None = None,
        seed: int | Generator | None = None,
    ) -> None:
        check_choice("order", order, ("random", "adversarial"))
        if order == "adversarial" and total is None:
            raise StudyError(IMPOSSIBLE_ONLINE)
        check_size(size, size if total is None else total)
        self.order, self.total = order, total
        self.seats_left, self.arrived = size, 0
        self._rng = np.random.default_rng(seed)

    def offer(self, chance: float) -> bool:
        """Whether the next person, who has this chance under the fair decision, is selected."""
        if not 0 <= chance <= 1:
            chance = as_chances([chance])[0]
        if self.arrived == self.total:
            raise StudyError(f"all {self.total:,} people have already arrived", "total")
        if self.total is None:
            chance = 1
        elif self.order == "adversarial" or self.seats_left == self.total - self.arrived:
            chance = self.seats_left / (self.total - self.arrived)
        selected = bool(self._rng.random() < chance and self.seats_left)
        self.seats_left -= selected
        self.arrived += 1
        return selected
