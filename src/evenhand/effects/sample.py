"""The people of one comparison, and the models of their group that all subjects share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from evenhand.effects.contrasts import Contrast, Theta
from evenhand.effects.learning.bins import Binned
from evenhand.effects.learning.cells import Cells
from evenhand.model.arrays import Bools, Floats
from evenhand.model.people import People
from evenhand.runtime.randomness import stream

Value = TypeVar("Value")

FOLDS = 5
MANY = 100_000
"""Beyond this many people three folds learn as well as five, in half the time."""
FACTOR = 100
"""A person has next to no counterparts if their odds are this far from the overall odds."""


class Shared:
    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Make something that subjects share, once, whichever thread asks first."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._kept:
                self._kept[key] = make()
        made: Value = self._kept[key]
        return made


class Sample(Shared):
    """`group` is true in the compared group, and false in the reference."""

    def __init__(self, people: People, group: Bools, seed: int) -> None:
        super().__init__()
        self.frame, self.group, self.seed = people.frame, group, seed
        self.weight: Floats = people.weight / people.weight.sum()
        # Each group is dealt evenly over the folds.
        shuffled = stream(seed, "folds").permutation(len(group))
        self.folds = np.empty(len(group), dtype=np.intp)
        dealt = shuffled[np.argsort(group[shuffled], kind="stable")]
        self.folds[dealt] = np.arange(len(group)) % (3 if len(group) > MANY else FOLDS)

    def binned(self, column: str) -> Binned:
        return self.once(("binned", column), lambda: Binned.of(self.frame[column]))

    def cells(self, columns: tuple[str, ...]) -> Cells:
        def merge() -> Cells:
            binned = [self.binned(column) for column in columns]
            return Cells(binned, self.group, self.weight, self.folds, self.seed)

        return self.once(("cells", columns), merge)

    @cached_property
    def overall_odds(self) -> float:
        return float(self.weight[self.group].sum() / self.weight[~self.group].sum())

    def relative_odds(self, columns: tuple[str, ...]) -> Floats:
        """Each person's odds of being in the compared group, over the overall odds. Unclipped."""

        def fit() -> Floats:
            chance = self.cells(columns).regress(self.group.astype(np.float64), is_amount=False)
            odds: Floats = chance / (1 - chance)
            return odds / self.overall_odds

        return self.once(("odds", columns), fit)

    def propensity(self, columns: tuple[str, ...], side: bool) -> Floats:
        """π(side | columns), clipped."""
        odds = self.relative_odds(columns).clip(1 / FACTOR, FACTOR) * self.overall_odds
        chance: Floats = (odds if side else 1) / (1 + odds)
        return chance

    def reweighting(self, theta: Theta) -> Floats:
        """1{A = b} / π(a | X) · π(a | X, M) / π(b | X, M), scaled to a mean of 1.

        It makes the people of b stand for everyone's covariates, with a's mediators.
        """

        def weigh() -> Floats:
            weights: Floats = (self.group == theta.b) / self.propensity(theta.covariates, theta.a)
            if theta.mediators:
                weights *= self.propensity(theta.columns, theta.a)
                weights /= self.propensity(theta.columns, theta.b)
            return weights / float(self.weight @ weights)

        return self.once(theta, weigh)

    def pull(self, contrast: Contrast) -> Floats:
        """How far an effect moves with each person's own value."""
        total: Floats = np.zeros(len(self.weight))
        for theta, sign in sorted(contrast.items()):
            total += sign * self.reweighting(theta)
        return self.weight * total
