"""The additive model and the trees, one after the other, on a table of bins."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.nuisance.additive import MAX_PAIRED, fit_additive, model_terms
from evenhand.nuisance.bins import BinnedColumn
from evenhand.nuisance.trees import TREES, boost, random_roots


class NuisanceLearner:
    """Regressions of any target on one table of bins, numbered through all the columns."""

    def __init__(
        self, columns: Sequence[BinnedColumn], codes: Iterable[Ints], rng: np.random.Generator
    ) -> None:
        self.columns, self.draws = columns, rng.random((2, TREES))
        self.starts = np.cumsum([0, *(column.size for column in columns)])
        dtype = np.uint16 if self.starts[-1] <= 2**16 else np.uint32
        self.bins: Any = np.column_stack([own.astype(dtype) for own in codes])
        self.bins += self.starts[:-1].astype(dtype)
        self.ordered = np.array([column.ordered for column in columns])
        self.nominal = np.array([column.nominal for column in columns])
        self.basis = np.concatenate([column.basis for column in columns])
        self.terms = model_terms(columns, np.zeros(len(columns)))

    def predict(
        self, rows: Ints, weight: Floats, target: Floats, within: float, logistic: bool
    ) -> Floats:
        """Learn the target from the first `len(target)` of these rows, and predict them all."""
        bins, terms = self.bins.take(rows, axis=0), self.terms
        training, mean = bins[: len(target)], weight @ target / weight.sum()
        if len(self.columns) > MAX_PAIRED:
            strength = self._marginal_strength(training, weight, target - mean)
            terms = model_terms(self.columns, strength)
        intercept = np.log((mean + 1e-6) / (1 - mean + 1e-6)) if logistic else mean
        predictor = np.full(len(rows), intercept)
        data = bins, weight, target, self.starts
        main_effects, dispersion = fit_additive(
            *data, self.basis, terms, logistic, within, predictor
        )
        if len(self.columns) > 1:
            roots = random_roots(self.draws, training, main_effects, self.starts, self.ordered)
            boost(*data, self.ordered, self.nominal, logistic, dispersion, roots, predictor)
        return 1 / (1 + np.exp(-predictor.clip(-30, 30))) if logistic else predictor

    def _marginal_strength(self, bins: Any, weight: Floats, centred: Floats) -> Floats:
        """The sum of squares that each column explains by itself, beyond chance."""
        mass, total = (
            np.sum([np.bincount(column, terms, self.starts[-1]) for column in bins.T], axis=0)
            for terms in (weight, weight * centred)
        )
        chance = (mass > 0) * (weight @ centred**2) / weight.sum()
        explained: Floats = np.add.reduceat(total**2 / (mass + 1e-9) - chance, self.starts[:-1])
        return explained
