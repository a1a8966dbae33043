"""The additive model and the trees, one after the other, on a table of bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.effects.learning.additive import PAIRED, fit_additive, terms_of
from evenhand.effects.learning.bins import Binned
from evenhand.effects.learning.trees import TREES, boost, roots_from
from evenhand.model.arrays import Floats, Ints


class Learner:
    """Rows of bins, numbered through all the columns, that any target can be learned on."""

    def __init__(
        self, columns: Sequence[Binned], codes: Sequence[Ints], rng: np.random.Generator
    ) -> None:
        self.columns, self.draws = columns, rng.random((2, TREES))
        self.starts = np.cumsum([0, *(column.size for column in columns)])
        self.bins = np.empty((len(codes[0]), len(columns)), dtype=np.uint32)
        for index, own in enumerate(codes):
            self.bins[:, index] = own + self.starts[index]
        self.ordered = np.array([column.ordered for column in columns])
        self.nominal = np.array([column.nominal for column in columns])
        self.curves = np.concatenate([column.curves for column in columns])
        self.terms = terms_of(columns, np.zeros(len(columns)))

    def predict(
        self, rows: Ints, weight: Floats, target: Floats, scatter: float, is_amount: bool
    ) -> Floats:
        """Learn the target from the first `len(target)` of these rows, and predict them all."""
        bins, terms, logistic = self.bins.take(rows, axis=0), self.terms, not is_amount
        training, mean = bins[: len(target)], weight @ target / weight.sum()
        if len(self.columns) > PAIRED:
            terms = terms_of(self.columns, self._alone(training, weight, target - mean))
        margin = np.full(len(rows), np.log((mean + 1e-6) / (1 - mean + 1e-6)) if logistic else mean)
        data = bins, weight, target, self.starts
        table, noise = fit_additive(*data, self.curves, terms, logistic, scatter, margin)
        if len(self.columns) > 1:
            roots = roots_from(self.draws, training, table, self.starts, self.ordered)
            boost(*data, self.ordered, self.nominal, logistic, noise, roots, margin)
        return 1 / (1 + np.exp(-margin.clip(-30, 30))) if logistic else margin

    def _alone(self, bins: Any, weight: Floats, centred: Floats) -> Floats:
        """The sum of squares that each column explains by itself, beyond chance."""
        mass, total = (
            np.bincount(bins.ravel(), terms.repeat(bins.shape[1]), self.starts[-1])
            for terms in (weight, weight * centred)
        )
        chance = (mass > 0) * (weight @ centred**2) / weight.sum()
        explained: Floats = np.add.reduceat(total**2 / (mass + 1e-9) - chance, self.starts[:-1])
        return explained
