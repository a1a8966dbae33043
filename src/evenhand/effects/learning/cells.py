"""People merged into cells of equal bins, and cross-fitted regressions on them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from evenhand.effects.learning.bins import Binned
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.runtime.randomness import stream
from evenhand.runtime.threads import in_parallel

if TYPE_CHECKING:
    from evenhand.effects.learning.learner import Learner

SIDE_BY_SIDE = 1000
"""From this many rows, folds are worth a thread each."""
CELL_SIZE = 10
"""Cell means are used if a group has this many people in the average cell, and two in each."""


class Cells:
    """The people of two groups, merged on some columns. Folds stay by person."""

    def __init__(
        self, columns: Sequence[Binned], group: Bools, weight: Floats, folds: Ints, seed: int
    ) -> None:
        self.columns, self.group, self.weight = columns, group, weight
        self.folds, self.seed = folds, seed
        self.first, self.cell = distinct_rows((column.codes for column in columns), len(group))
        self.count = len(self.first)
        self.in_fold = np.zeros((folds.max() + 1, self.count), dtype=bool)
        self.in_fold[folds, self.cell] = True
        self._learners: dict[bool, Learner] = {}
        sizes = np.bincount(2 * self.cell + group, minlength=2 * self.count).reshape(-1, 2)
        self.exact = bool(
            all(column.nominal for column in columns)
            and sizes.min() >= 2
            and sizes.mean(axis=0).min() >= CELL_SIZE
        )
        self.stretch: Floats | float = 1.0
        """What undoes the shrinking of a person's residual by their own part in a cell's mean."""
        if self.exact:
            self.stretch = np.sqrt(sizes / (sizes - 1))[self.cell, group.astype(np.intp)]

    def regress(self, values: Floats, is_amount: bool, among: Bools | None = None) -> Floats:
        """E[values | columns] for everyone, learned from `among`."""
        weight = self.weight if among is None else self.weight * among
        return self._fit(values, weight, is_amount, by_group=False)[0]

    def regress_by_group(self, values: Floats, is_amount: bool) -> list[Floats]:
        """E[values | group, columns] for everyone: as if in the reference, then the other."""
        return self._fit(values, self.weight, is_amount, by_group=True)

    def _fit(self, values: Floats, weight: Floats, is_amount: bool, by_group: bool) -> list[Floats]:
        sides = 1 + by_group
        row, size = sides * self.cell + (by_group & self.group), sides * self.count
        if self.exact or not self.columns:
            means = np.bincount(row, weight * values, size) / np.bincount(row, weight, size)
            return [means[side::sides][self.cell] for side in range(sides)]
        seen = values[weight > 0]
        if seen.min() == seen.max():
            return [np.full(len(values), seen[0])] * sides

        # Chances go through a logit. An amount is standardised, so that one set of priors serves.
        centre, scale = (seen.mean(), seen.std()) if is_amount else (0.0, 1.0)
        values = (values - centre) / scale
        is_binary = not is_amount and bool(((seen == 0) | (seen == 1)).all())
        weight = weight * (weight.sum() / (weight @ weight))  # they sum to Kish's effective size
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
            predicted[fold, rows] = learner.predict(rows, own_mass, target, scatter, is_amount)

        if size < SIDE_BY_SIDE:
            for fold in range(folds):
                fit_without(fold)
        else:
            in_parallel(fit_without, range(folds))
        own = self.folds * size + sides * self.cell
        return [centre + scale * predicted.ravel()[own + side] for side in range(sides)]

    def _learner(self, by_group: bool) -> "Learner":
        """A row for each cell; or two, with the group as one more column."""
        from evenhand.effects.learning.learner import Learner  # numba is slow to import

        if by_group not in self._learners:
            columns = list(self.columns)
            codes = [column.codes[self.first].repeat(1 + by_group) for column in columns]
            if by_group:
                columns.append(Binned.of_levels(self.group.astype(np.intp)))
                codes.append(np.tile(np.arange(2), self.count))
            self._learners[by_group] = Learner(columns, codes, stream(self.seed, "trees"))
        return self._learners[by_group]
