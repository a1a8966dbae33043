"""The people of one comparison, and the nuisance models that all subjects share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.theta import Theta
from evenhand.nuisance.bins import BinnedColumn
from evenhand.nuisance.cross_fit import CrossFit
from evenhand.runtime.randomness import stream
from evenhand.runtime.threads import in_parallel

if TYPE_CHECKING:
    import pandas as pd

Cached = TypeVar("Cached")

FOLDS = 5
MANY = 100_000
"""Beyond this many people three folds learn as well as five, in half the time."""
MAX_ODDS_RATIO = 100
"""A person has next to no counterparts if their odds are this far from the overall odds."""


class Cache:
    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def once(self, key: Hashable, make: Callable[[], Cached]) -> Cached:
        """Make something that subjects share, once, whichever thread asks first."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._kept:
                self._kept[key] = make()
        made: Cached = self._kept[key]
        return made


@dataclass(eq=False)
class Sample(Cache):
    """The people of two groups, as an estimator sees them.

    Parameters
    ----------
    frame : The study's columns, as in `People`.
    group : True in the compared group, and False in the reference.
    weight : Survey weights. They are scaled to sum to 1.
    seed : It deals the people into `folds`.
    ids : Which person each row is about, if one may have several. Their rows share a fold.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> sample = Sample(pd.DataFrame(index=range(4)), np.arange(4) == 0, np.ones(4))
    >>> sample.propensity((), True)
    array([0.25, 0.25, 0.25, 0.25])
    """

    frame: "pd.DataFrame"
    group: Bools
    weight: Floats
    seed: int = 0
    ids: Ints | None = None

    def __post_init__(self) -> None:
        super().__init__()
        self.weight = self.weight / self.weight.sum()
        first = self.person = np.arange(len(self.group))
        if self.ids is not None:
            first, self.person = distinct_rows([self.ids], len(self.ids))
        group = self.group[first]
        # Each group is dealt evenly over the folds.
        shuffled = stream(self.seed, "folds").permutation(len(group))
        folds = np.empty(len(group), dtype=np.intp)
        dealt = shuffled[np.argsort(group[shuffled], kind="stable")]
        folds[dealt] = np.arange(len(group)) % (3 if len(group) > MANY else FOLDS)
        self.folds = folds[self.person]

    def binned(self, column: str) -> BinnedColumn:
        return self.once(("binned", column), lambda: BinnedColumn.of(self.frame[column]))

    def cross_fit(self, columns: tuple[str, ...]) -> CrossFit:
        def merge() -> CrossFit:
            binned = in_parallel(self.binned, columns)
            return CrossFit(binned, self.group, self.weight, self.person, self.folds, self.seed)

        return self.once(("cells", columns), merge)

    @cached_property
    def overall_odds(self) -> float:
        return float(self.weight[self.group].sum() / self.weight[~self.group].sum())

    def relative_odds(self, columns: tuple[str, ...]) -> Floats:
        """Each person's odds of being in the compared group, over the overall odds. Unclipped."""

        def fit() -> Floats:
            chance = self.cross_fit(columns).regress(self.group.astype(np.float64), "logit")
            odds: Floats = chance / (1 - chance)
            return odds / self.overall_odds

        return self.once(("odds", columns), fit)

    def propensity(self, columns: tuple[str, ...], side: bool) -> Floats:
        """π(side | columns), clipped."""
        relative = self.relative_odds(columns).clip(1 / MAX_ODDS_RATIO, MAX_ODDS_RATIO)
        odds = relative * self.overall_odds
        chance: Floats = (odds if side else 1) / (1 + odds)
        return chance

    def reweighting(self, theta: Theta) -> Floats:
        """1{A = b} / π(a | X) · π(a | X, M) / π(b | X, M), scaled to a mean of 1.

        These inverse-propensity weights give group b everyone's covariates, and a's mediators.
        """

        def weigh() -> Floats:
            weights: Floats = (self.group == theta.b) / self.propensity(theta.covariates, theta.a)
            if theta.mediators:
                weights *= self.propensity(theta.columns, theta.a)
                weights /= self.propensity(theta.columns, theta.b)
            return weights / float(self.weight @ weights)

        return self.once(theta, weigh)
