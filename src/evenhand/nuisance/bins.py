"""A column as bins, with a smooth basis on them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import is_nominal, level_codes

if TYPE_CHECKING:
    import pandas as pd

QUANTILES = 255
CODES = 1024
"""Up to this many whole numbers may be codes; more, if they recur ten times on average."""
BASIS_SIZE = 9


@dataclass(frozen=True)
class BinnedColumn:
    """Each person's bin in one column. A blank is a bin of its own, the last."""

    codes: Ints
    basis: Floats
    """For each bin, the values of `BASIS_SIZE` orthonormal functions, smoothest first; or zeros."""
    ordered: bool
    """Whether it may be a quantity."""
    nominal: bool
    """Whether it may be a code. A column of whole numbers may be either, and is fitted as both."""

    @property
    def size(self) -> int:
        return len(self.basis)

    @property
    def has_line(self) -> bool:
        return self.ordered or self.size == 2

    @classmethod
    def of_levels(cls, codes: Ints) -> "BinnedColumn":
        present = np.bincount(codes) > 0
        sizes = np.bincount(codes)[present]
        basis = (
            _basis(np.arange(2.0), sizes) if len(sizes) == 2 else np.zeros((len(sizes), BASIS_SIZE))
        )
        return cls((present.cumsum() - 1)[codes], basis, False, True)

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> "BinnedColumn":
        if is_nominal(column):
            return cls.of_levels(level_codes(column, column.cat.categories))
        numbers = column.to_numpy(np.float64)
        values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        if len(values) <= 2:
            return cls.of_levels(codes)
        blank = np.isnan(values)
        whole = bool((values[~blank] % 1 == 0).all())
        nominal = len(values) <= (max(CODES, len(numbers) // 10) if whole else len(numbers) ** 0.5)
        bins = np.arange(len(values)) if nominal else _quantile_bins(counts, blank)
        sizes = np.bincount(bins, counts)
        centres = np.bincount(bins, counts * values) / sizes
        return cls(bins[codes], _basis(centres, sizes), True, nominal)


def _quantile_bins(counts: Ints, blank: Any) -> Ints:
    """Each value's bin. Bins narrow towards the tails, where equal shares would be wide."""
    middle = (counts.cumsum() - counts / 2) / counts[~blank].sum()
    wanted = min(QUANTILES, 4 * counts.sum() ** 0.5)
    bins = np.floor(np.arccos(1 - 2 * middle.clip(0, 1)) / np.pi * wanted) + 2 * blank
    return np.unique(bins, return_inverse=True)[1]


def _basis(centres: Floats, sizes: Any) -> Floats:
    """A line, a flag for blanks, a parabola, then cosines of the rank, made orthonormal."""
    known, share = ~np.isnan(centres), sizes / sizes.sum()
    line = np.where(known, centres - np.average(centres[known], weights=share[known]), 0)
    line /= np.abs(line).max() or 1
    rank = (share.cumsum() - share / 2) / share[known].sum()
    waves = (known * np.cos(np.pi * k * rank) for k in range(1, BASIS_SIZE - 2))
    kept = [np.ones(len(share))]
    for shape in (line, 1.0 - known, line**2, *waves):
        rest = shape - sum(curve * (share @ (curve * shape)) for curve in kept)
        if (norm := np.sqrt(share @ rest**2)) > 1e-6:
            kept.append(rest / norm)
    basis = np.zeros((len(share), BASIS_SIZE))
    basis[:, : len(kept) - 1] = np.column_stack(kept)[:, 1:]
    return basis
