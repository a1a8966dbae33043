"""People merged into cells of equal bins, and cross-fitted regressions on them."""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.nuisance.bins import BinnedColumn
from evenhand.runtime.randomness import stream
from evenhand.runtime.threads import in_parallel

if TYPE_CHECKING:
    from evenhand.model.glm import LinkFunction
    from evenhand.nuisance.learner import NuisanceLearner

PARALLEL_ROWS = 1000
"""From this many rows, folds are worth a thread each."""
CELL_SIZE = 10
"""Cell means are used if a group has this many people in the average cell, and two in each."""


class CrossFit:
    """Regressions on some columns, each person's from the other folds; or exact cell means.

    People with equal bins are merged into cells, though folds are dealt by person.
    """

    def __init__(
        self,
        columns: Sequence[BinnedColumn],
        group: Bools,
        weight: Floats,
        person: Ints,
        folds: Ints,
        seed: int,
    ) -> None:
        self.columns, self.group, self.weight = columns, group, weight
        self.person, self.folds, self.seed = person, folds, seed
        self.first, self.cell = distinct_rows((column.codes for column in columns), len(group))
        self.count = len(self.first)
        self.in_fold = np.zeros((folds.max() + 1, self.count), dtype=bool)
        self.in_fold[folds, self.cell] = True
        self._residual_variances: dict[bytes, float] = {}
        sides = 2 * self.cell + group
        if person.max() + 1 < len(person):
            sides = sides[distinct_rows((person, sides), len(person))[0]]
        sizes = np.bincount(sides, minlength=2 * self.count).reshape(-1, 2)
        self.exact = bool(
            all(column.nominal for column in columns)
            and sizes.min() >= 2
            and sizes.mean(axis=0).min() >= CELL_SIZE
        )
        self.residual_scale: Floats | float = 1.0
        """√(n / (n − 1)) for a residual from the mean of a cell of n, which includes the person."""
        if self.exact:
            self.residual_scale = np.sqrt(sizes / (sizes - 1))[self.cell, group.astype(np.intp)]

    def regress(self, values: Floats, link: "LinkFunction", among: Bools | None = None) -> Floats:
        """E[values | columns] for everyone, learned from `among`."""
        weight = self.weight if among is None else self.weight * among
        return self._fit(values, weight, link, by_group=False)[0]

    def regress_by_group(self, values: Floats, link: "LinkFunction") -> list[Floats]:
        """E[values | group, columns] for everyone: as if in the reference, then the other."""
        means = self._fit(values, self.weight, link, by_group=True)
        residuals = values - np.where(self.group, means[1], means[0])
        self._residual_variances[_digest(values)] = float(self.weight @ residuals**2)
        return means

    def residual_variance(self, values: Floats, link: "LinkFunction") -> float:
        """The mean squared residual of `regress_by_group`, which is not fitted again."""
        if (key := _digest(values)) not in self._residual_variances:
            self.regress_by_group(values, link)
        return self._residual_variances[key]

    def _fit(
        self, values: Floats, weight: Floats, link: "LinkFunction", by_group: bool
    ) -> list[Floats]:
        sides = 1 + by_group
        row, size = sides * self.cell + (by_group & self.group), sides * self.count
        if self.exact or not self.columns:
            means = np.bincount(row, weight * values, size) / np.bincount(row, weight, size)
            return [means[side::sides][self.cell] for side in range(sides)]
        seen = values[weight > 0]
        if seen.min() == seen.max():
            return [np.full(len(values), seen[0])] * sides

        # An amount is standardised, so that one set of priors serves.
        logistic = link == "logit"
        centre, scale = (0.0, 1.0) if logistic else (seen.mean(), seen.std())
        values = (values - centre) / scale
        is_binary = logistic and bool(((seen == 0) | (seen == 1)).all())
        by_person = np.bincount(self.person, weight)
        weight = weight * (weight.sum() / (by_person @ by_person))  # they sum to Kish's size
        learner, (folds, _) = self._learner(by_group), self.in_fold.shape
        mass, total = (
            np.bincount(self.folds * size + row, terms, folds * size).reshape(folds, size)
            for terms in (weight, weight * values)
        )
        squares = np.bincount(self.folds, weight * values**2)
        predicted = np.zeros((folds, size))

        def fit_without(fold: int) -> None:
            others = (np.arange(folds) != fold)[:, None]
            own_mass = mass.sum(axis=0, where=others)
            training = np.flatnonzero(own_mass)
            unseen = np.flatnonzero(self.in_fold[fold].repeat(sides) & (own_mass == 0))
            rows, own_mass = np.concatenate([training, unseen]), own_mass[training]
            target = total.sum(axis=0, where=others)[training] / own_mass
            within = max(squares.sum() - squares[fold] - own_mass @ target**2, 0.0)
            scatter = -1.0 if is_binary else float(within)
            predicted[fold, rows] = learner.predict(rows, own_mass, target, scatter, logistic)

        if size < PARALLEL_ROWS:
            for fold in range(folds):
                fit_without(fold)
        else:
            in_parallel(fit_without, range(folds))
        own = self.folds * size + sides * self.cell
        return [centre + scale * predicted.ravel()[own + side] for side in range(sides)]

    def _learner(self, by_group: bool) -> "NuisanceLearner":
        """A row for each cell; or two, with the group as one more column."""
        from evenhand.nuisance.learner import NuisanceLearner  # numba is slow to import

        columns = list(self.columns)
        codes: Iterable[Ints] = (c.codes[self.first].repeat(1 + by_group) for c in self.columns)
        if by_group:
            columns.append(BinnedColumn.of_levels(self.group.astype(np.intp)))
            codes = chain(codes, [np.tile(np.arange(2), self.count)])
        return NuisanceLearner(columns, codes, stream(self.seed, "trees"))


def _digest(values: Floats) -> bytes:
    return sha256(np.ascontiguousarray(values).data).digest()
