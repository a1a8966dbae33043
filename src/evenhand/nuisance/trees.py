"""Boosted trees for the interactions that an additive model leaves.

What is left has no marginal signal to guide a first split, so each tree's root is drawn at random.
Every other split must pass a test against the noise. That sizes the trees to the data, with no
rows spent on validation, and ends the boosting once trees keep failing to grow.
"""

from typing import Any

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.nuisance.additive import derivatives
from evenhand.runtime.compiling import vectorised

TREES = 60
PATIENCE = 8
"""Boosting ends after this many trees in a row with no split below the root."""
DEPTH = 5
LEARNING_RATE = 0.4
MIN_CHI_SQUARED = 3.0
"""The χ² that a split must reach, beyond what trying many columns and cuts gives by chance."""
LEAF_PRIOR = 10.0
"""Each leaf is shrunk as if it held this many more people, with residuals of 0."""


def random_roots(
    draws: Floats, bins: Any, main_effects: Floats, starts: Ints, ordered: Bools
) -> tuple[Ints, Floats, Floats]:
    """From uniform draws: each root's column and cut, and the bins' values that it cuts.

    Columns with strong effects are drawn more often. Levels are cut in the order of their effects.
    """
    sample = bins[:: len(bins) // 101 or 1]
    strength = main_effects[sample].std(axis=0)
    odds = (strength + strength.mean() / 2 + 1e-9).cumsum()
    columns = odds.searchsorted(draws[0] * odds[-1])
    values = np.where(
        ordered.repeat(starts[1:] - starts[:-1]), np.arange(len(main_effects)), main_effects
    )
    ranked = np.sort(values[sample], axis=0)
    cuts = ranked[((0.2 + 0.6 * draws[1]) * len(sample)).astype(np.intp), columns]
    above_least = np.where(ranked > ranked[0], ranked, ranked[-1]).min(axis=0)
    return columns, np.maximum(cuts, above_least[columns]), values


@vectorised
def boost(
    bins: Any,
    weight: Floats,
    target: Floats,
    starts: Ints,
    ordered: Bools,
    nominal: Bools,
    logistic: bool,
    dispersion: float,
    roots: tuple[Ints, Floats, Floats],
    predictor: Floats,
) -> None:
    """Add the trees to the linear predictor. Only the first `len(weight)` rows train.

    Nodes are numbered as in a heap. A node that does not split passes everyone to its left child.
    A bin's gradient and Hessian are summed as one complex number, which takes one addition.
    """
    rows, columns, size, leaves = len(weight), bins.shape[1], starts[-1], 2**DEPTH
    gradient, hessian = np.zeros(rows), np.zeros(rows)
    sums, totals = np.zeros((leaves // 2, size), np.complex128), np.zeros((leaves, 2))
    right, node = np.zeros((leaves, size), np.uint8), np.zeros(len(bins), np.uint8)
    split_on, growing = np.zeros(leaves, np.uint32), np.zeros(leaves, np.uint8)
    failures, ridge, moved = 0, 0.0, True
    for tree in range(TREES):
        if moved:
            _, information, people = derivatives(
                weight, target, predictor, logistic, gradient, hessian
            )
            ridge = LEAF_PRIOR * information / people + (dispersion if logistic else 0.0)
        root, cut, values = roots[0][tree], roots[1][tree], roots[2]
        for i in range(len(bins)):
            node[i] = values[bins[i, root]] >= cut
        growing[2] = growing[3] = 1
        moved, width = False, 2
        while width < leaves:
            for n in range(width):
                for b in range(size * growing[width + n]):
                    sums[n, b] = 0
            for i in range(rows):
                own, both = node[i], complex(gradient[i], hessian[i])
                if growing[width + own]:
                    for j in range(columns):
                        sums[own, bins[i, j]] += both
            grew = False
            for n in range(width):
                here, column = width + n, -1
                if growing[here]:
                    column = _split(
                        sums[n], starts, ordered, nominal, ridge, dispersion, right[here]
                    )
                if column < 0:
                    for b in range(starts[1]):
                        right[here, b] = 0
                split_on[here], grew = max(column, 0), grew or column >= 0
                if 2 * here < leaves:
                    growing[2 * here] = growing[2 * here + 1] = column >= 0
            if not grew:
                break
            column_of, side_of = split_on[width:], right[width:]
            for i in range(len(bins)):
                node[i] = 2 * node[i] + side_of[node[i], bins[i, column_of[node[i]]]]
            moved, width = True, 2 * width
        failures = 0 if moved else failures + 1
        if failures == PATIENCE:
            break
        if moved:
            for n in range(width):
                totals[n, 0], totals[n, 1] = 0.0, ridge
            for i in range(rows):
                totals[node[i], 0] += gradient[i]
                totals[node[i], 1] += hessian[i]
            for n in range(width):
                totals[n, 0] = LEARNING_RATE * min(max(totals[n, 0] / totals[n, 1], -3.0), 3.0)
            for i in range(len(bins)):
                predictor[i] += totals[node[i], 0]


@vectorised
def _split(
    sums: Any,
    starts: Ints,
    ordered: Bools,
    nominal: Bools,
    ridge: float,
    dispersion: float,
    right: Any,
) -> int:
    """The column of a node's best split, whose bins it marks in `right`; or -1 if none passes.

    A quantity is cut at a point. Levels are parted by the sign of their residual, which by chance
    alone gives a χ² of about 2/π for each level.
    """
    gradient, hessian = 0.0, 0.0
    for b in range(starts[1]):
        gradient += sums[b].real
        hessian += sums[b].imag
    mean, whole = gradient / (hessian + 1e-12), gradient**2 / (hessian + ridge)
    best, column, cut = whole + dispersion * (MIN_CHI_SQUARED + 2 * np.log(len(ordered))), -1, -1
    for j in range(len(ordered)):
        if ordered[j]:
            g, h, chance = 0.0, 0.0, dispersion * 3.0
            for b in range(starts[j], starts[j + 1] - 1):
                g += sums[b].real
                h += sums[b].imag
                gain = g * g / (h + ridge) + (gradient - g) ** 2 / (hessian - h + ridge) - chance
                if gain > best:
                    best, column, cut = gain, j, b
        if nominal[j]:
            g, h, present = 0.0, 0.0, 0
            for b in range(starts[j], starts[j + 1]):
                above = sums[b].real > mean * sums[b].imag
                g += above * sums[b].real
                h += above * sums[b].imag
                present += sums[b].imag > 0
            chance = dispersion * (0.64 * present + 2 * np.sqrt(present) - 4)
            gain = g * g / (h + ridge) + (gradient - g) ** 2 / (hessian - h + ridge) - chance
            if gain > best and present > 1:
                best, column, cut = gain, j, -1
    if column >= 0:
        for b in range(starts[column], starts[column + 1]):
            right[b] = b > cut if cut >= 0 else sums[b].real > mean * sums[b].imag
    return column
