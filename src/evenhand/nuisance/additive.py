"""An additive model with pairwise terms, fitted by backfitting, with empirical Bayes shrinkage.

A term is a function of one column: a smooth curve if the column may be a quantity, plus a value for
each level if it may be a code. A pairwise term is multiplied by a second column's score. Each part
has a normal prior, whose variance follows MacKay's (1992) fixed point: Σ coefficient² / Σ effective
degrees of freedom. A quantity begins as a straight line, and bends or gets its levels only on
evidence. docs/effects.md has the method.

`gradient` is the log-likelihood's derivative in the linear predictor, and `hessian` is minus its
second derivative. Both leave out the dispersion, so a ridge is dispersion / prior variance.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.nuisance.bins import BinnedColumn
from evenhand.runtime.compiling import vectorised

MAX_SWEEPS = 25
MAX_STEP = 2.0
"""The longest Newton step, which keeps a separable fit from overshooting."""
START_VARIANCE = 0.25
"""The prior variance with which a main effect's curve and levels begin."""
HYPERPRIOR_VARIANCE = 0.04
"""It counts as one more squared coefficient, so that no prior variance collapses to zero."""
LINEAR_VARIANCE = 2.0
"""The prior variance that all linear main effects share. Less would narrow the intervals."""
MIN_EVIDENCE = 2.0
"""Twice the log Bayes factor from which a line may bend, or a number get its levels."""
PAIR_SWEEP = 2
"""The sweep in which pairwise terms enter. Each stays if its Bayes factor is √(all the terms)."""
MAX_PAIRED = 8
"""How many columns are paired with each other. The last, which is the group, pairs with all."""
SCORE_LIMIT = 1.5
"""The standard deviations at which a column's score levels off."""
TOLERANCE, TOLERANCE_PER_PERSON = 0.3, 2e-5
"""Backfitting ends when a sweep lowers the scaled deviance by less than their sum."""
LANES = 4
"""Rows take turns among this many sums. Neighbours share a bin, and would wait on each other."""


def model_terms(columns: Sequence[BinnedColumn], strength: Floats) -> Ints:
    """Each term's column, the column whose score multiplies it or -1, and if it has levels."""
    terms = [(j, -1, column.nominal) for j, column in enumerate(columns)]
    strongest, last = set(np.argsort(-strength, kind="stable")[:MAX_PAIRED]), len(columns) - 1
    for pair in combinations(range(len(columns)), 2):
        if last in pair or strongest.issuperset(pair):
            j, k = sorted(pair, key=lambda j: -columns[j].size)
            both_ways = columns[k].size > 2 and (columns[j].nominal or columns[k].nominal)
            terms += [(a, b, not columns[a].has_line) for a, b in [(j, k), (k, j)][: 1 + both_ways]]
    return np.array(terms, dtype=np.intp)


@vectorised
def fit_additive(
    bins: Any,
    weight: Floats,
    target: Floats,
    starts: Ints,
    basis: Floats,
    terms: Ints,
    logistic: bool,
    within: float,
    predictor: Floats,
) -> tuple[Floats, float]:
    """Add the fit to the linear predictor. Give each bin's main effect, and the dispersion.

    The first `len(weight)` rows train; the rest are only predicted. Column j has the bins from
    `starts[j]`. `within` is the sum of squares within merged rows, or negative for a 0/1 target,
    whose dispersion is 1.
    """
    rows, columns, size, count = len(weight), bins.shape[1], len(basis), len(terms)
    gradient, hessian = np.zeros(rows), np.zeros(rows)
    by_bin = bin_gradient, bin_hessian, change = np.zeros(size), np.zeros(size), np.zeros(size)
    fitted, dropped = np.zeros((count, size)), np.zeros(count)
    curve, levels = np.zeros((count, basis.shape[1])), np.zeros((count, size))
    curve_variance, level_variance = np.zeros(count), np.zeros(count)
    # How many basis functions each term uses so far, and whether it uses its levels.
    functions, levelled = np.zeros(count, np.intp), np.zeros(count, np.intp)
    for t in range(count):
        begins_straight = terms[t, 1] < 0 and basis[starts[terms[t, 0]], 0] != 0
        functions[t] = 1 if begins_straight else basis.shape[1]
        levelled[t] = terms[t, 2] and not begins_straight
        start = START_VARIANCE if terms[t, 1] < 0 else HYPERPRIOR_VARIANCE
        curve_variance[t] = level_variance[t] = start
    ones, score = np.zeros(size), np.zeros(size)
    for b in range(size):
        ones[b], score[b] = 1.0, SCORE_LIMIT * np.tanh(basis[b, 0] / SCORE_LIMIT)
    dispersion, total_edf, linear_variance = 1.0, 0.0, LINEAR_VARIANCE / columns

    for sweep in range(MAX_SWEEPS):
        squares, information, people = derivatives(
            weight, target, predictor, logistic, gradient, hessian
        )
        if within >= 0:
            residual_share = max(1 - total_edf / people, 0.1)
            dispersion = max((within + squares) / information / residual_share, 1e-3)
        for j in range(columns if sweep == PAIR_SWEEP else 0):
            if terms[j, 2] and starts[j + 1] - starts[j] > 2:
                _score_levels(fitted[j], bins, j, weight, starts, score)
        total_gain, total_edf = 0.0, 0.0
        for t in range(count):
            j, k, paired = terms[t, 0], max(terms[t, 1], 0), terms[t, 1] >= 0
            if dropped[t] or (paired and sweep < PAIR_SWEEP):
                continue
            span, multiplier = (starts[j], starts[j + 1]), score if paired else ones
            total = _sum_by_bin(bins, j, k, multiplier, gradient, hessian, by_bin, span)
            intercept = 0.0 if paired else _newton_step(total, information)
            for b in range(*span):
                change[b] = intercept
                bin_gradient[b] -= bin_hessian[b] * intercept
            linear = 0.0 if paired else linear_variance
            if sweep and functions[t] == 1 and _bends(basis, by_bin, span, dispersion):
                functions[t], curve_variance[t] = basis.shape[1], START_VARIANCE
            gain, occam, edf, curve_variance[t] = _update_curve(
                curve[t, : functions[t]], basis, by_bin, span, dispersion, curve_variance[t], linear
            )
            if sweep and terms[t, 2] and not levelled[t]:
                levelled[t] = _levels_differ(by_bin, span, dispersion)
            if levelled[t]:
                hyperprior = HYPERPRIOR_VARIANCE if paired else linear_variance
                more_gain, more_occam, more_edf, level_variance[t] = _update_levels(
                    levels[t], by_bin, span, dispersion / level_variance[t], hyperprior
                )
                gain, occam, edf = gain + more_gain, occam + more_occam, edf + more_edf
            # Twice the log Bayes factor is gain / dispersion − occam.
            if paired and sweep == PAIR_SWEEP and gain < dispersion * (occam + np.log(count)):
                dropped[t] = 1
                continue
            total_gain, total_edf = total_gain + gain, total_edf + edf + (not paired)
            for b in range(*span):
                fitted[t, b] += change[b]
            for i in range(rows):
                step = change[bins[i, j]] * multiplier[bins[i, k]]
                gradient[i] -= hessian[i] * step
                predictor[i] += step
        tolerance = dispersion * (TOLERANCE + TOLERANCE_PER_PERSON * people)
        if sweep >= PAIR_SWEEP and total_gain < tolerance:
            break

    for t in range(count):
        j, k, multiplier = terms[t, 0], max(terms[t, 1], 0), score if terms[t, 1] >= 0 else ones
        for i in range(rows, rows if dropped[t] else len(bins)):
            predictor[i] += fitted[t, bins[i, j]] * multiplier[bins[i, k]]
    for j in range(1, columns):
        for b in range(starts[j], starts[j + 1]):
            fitted[0, b] = fitted[j, b]
    return fitted[0], dispersion


@vectorised
def derivatives(
    weight: Floats,
    target: Floats,
    predictor: Floats,
    logistic: bool,
    gradient: Floats,
    hessian: Floats,
) -> tuple[float, float, float]:
    """Fill in each row's derivatives. Give the sums of squared residuals, Hessians and weights."""
    squares, information, people = 0.0, 1e-12, 0.0
    for i in range(len(weight)):
        mean = 1 / (1 + np.exp(-predictor[i])) if logistic else predictor[i]
        gradient[i] = weight[i] * (target[i] - mean)
        hessian[i] = weight[i] * (mean * (1 - mean) + 1e-9 if logistic else 1.0)
        squares += gradient[i] * (target[i] - mean)
        information += hessian[i]
        people += weight[i]
    return squares, information, people


@vectorised
def _newton_step(gradient: float, hessian: float) -> float:
    return min(max(gradient / hessian, -MAX_STEP), MAX_STEP)


ByBin = tuple[Floats, Floats, Floats]
"""For the term in hand: each bin's gradient, its Hessian, and the change in its value so far."""
BinRange = tuple[int, int]
"""The range of a column's bins."""
Update = tuple[float, float, float, float]
"""The fall in deviance; the Occam penalty, Σ log(posterior / prior precision); the effective
degrees of freedom; and the next prior variance."""


@vectorised
def _sum_by_bin(
    bins: Any,
    j: int,
    k: int,
    multiplier: Floats,
    gradient: Floats,
    hessian: Floats,
    by_bin: ByBin,
    span: BinRange,
) -> float:
    """Sum the rows' derivatives into column j's bins. Give the intercept's gradient."""
    bin_gradient, bin_hessian, _ = by_bin
    sums, first = np.zeros((span[1] - span[0], LANES), np.complex128), np.uint64(span[0])
    total = 0.0
    for i in range(len(gradient)):
        times, g, h = multiplier[bins[i, k]], gradient[i], hessian[i]
        sums[bins[i, j] - first, i & (LANES - 1)] += complex(g * times, h * times**2)
        total += g
    for b in range(*span):
        bin_gradient[b] = bin_hessian[b] = 0.0
        for lane in range(LANES):
            bin_gradient[b] += sums[b - span[0], lane].real
            bin_hessian[b] += sums[b - span[0], lane].imag
    return total


@vectorised
def _evidence(gradient: float, hessian: float, variance: float, dispersion: float) -> float:
    """Twice the log Bayes factor for one more coefficient, with this prior variance."""
    ridge = dispersion / variance
    evidence: float = gradient**2 / (hessian + ridge) / dispersion - np.log(1 + hessian / ridge)
    return evidence


@vectorised
def _bends(basis: Floats, by_bin: ByBin, span: BinRange, dispersion: float) -> bool:
    """Whether the residuals call for more than a column's straight line."""
    bin_gradient, bin_hessian, _ = by_bin
    evidence = 0.0
    for n in range(1, basis.shape[1]):
        gradient, hessian = 0.0, 0.0
        for b in range(*span):
            gradient += basis[b, n] * bin_gradient[b]
            hessian += basis[b, n] ** 2 * bin_hessian[b]
        evidence += _evidence(gradient, hessian, HYPERPRIOR_VARIANCE / (n + 1) ** 2, dispersion)
    return evidence > MIN_EVIDENCE


@vectorised
def _levels_differ(by_bin: ByBin, span: BinRange, dispersion: float) -> bool:
    """Whether the residuals call for a value for each level, beside a column's curve."""
    bin_gradient, bin_hessian, _ = by_bin
    evidence = 0.0
    for b in range(*span):
        evidence += _evidence(bin_gradient[b], bin_hessian[b], HYPERPRIOR_VARIANCE, dispersion)
    return evidence > MIN_EVIDENCE


@vectorised
def _update_curve(
    coefficients: Floats,
    basis: Floats,
    by_bin: ByBin,
    span: BinRange,
    dispersion: float,
    prior_variance: float,
    linear_variance: float,
) -> Update:
    """A Newton step for each basis function in turn. The n-th has 1 / n² of the prior variance.

    In a main effect, where `linear_variance` is not 0, the first has that wider prior instead.
    """
    bin_gradient, bin_hessian, change = by_bin
    gain, occam, edf, squares = 0.0, 0.0, 0.0, HYPERPRIOR_VARIANCE
    for n in range(len(coefficients)):
        wide = n == 0 and linear_variance > 0
        ridge = dispersion * (n + 1) ** 2 / prior_variance
        if wide:
            ridge = dispersion / max(linear_variance, coefficients[0] ** 2)
        gradient, hessian = -ridge * coefficients[n], ridge
        for b in range(*span):
            gradient += basis[b, n] * bin_gradient[b]
            hessian += basis[b, n] ** 2 * bin_hessian[b]
        step = _newton_step(gradient, hessian)
        coefficients[n] += step
        for b in range(*span):
            change[b] += step * basis[b, n]
            bin_gradient[b] -= step * basis[b, n] * bin_hessian[b]
        if not wide:
            squares += (coefficients[n] * (n + 1)) ** 2
            edf += 1 - ridge / hessian
        gain, occam = gain + step * gradient, occam + np.log(hessian / ridge)
    return gain, occam, edf, squares / (edf + 1)


@vectorised
def _update_levels(
    coefficients: Floats, by_bin: ByBin, span: BinRange, ridge: float, hyperprior: float
) -> Update:
    """A Newton step for each level. They are then centred, since their mean has no prior."""
    bin_gradient, bin_hessian, change = by_bin
    gain, occam, edf, squares, mean, count = 0.0, 0.0, 0.0, hyperprior, 0.0, span[1] - span[0]
    for b in range(*span):
        gradient = bin_gradient[b] - ridge * coefficients[b]
        step = _newton_step(gradient, bin_hessian[b] + ridge)
        coefficients[b] += step
        change[b] += step
        mean += coefficients[b] / count
        gain, occam = gain + step * gradient, occam + np.log(1 + bin_hessian[b] / ridge)
    for b in range(*span):
        coefficients[b] -= mean
        squares += coefficients[b] ** 2
        edf += bin_hessian[b] / (bin_hessian[b] + ridge) * (1 - 1 / count)
    return gain, occam, edf, squares / (edf + 1)


@vectorised
def _score_levels(
    effect: Floats, bins: Any, j: int, weight: Floats, starts: Ints, score: Floats
) -> None:
    """Score a code's levels by their main effect, standardised, with its extremes levelled off."""
    people, total, squares = 0.0, 0.0, 0.0
    for i in range(len(weight)):
        people += weight[i]
        total += weight[i] * effect[bins[i, j]]
        squares += weight[i] * effect[bins[i, j]] ** 2
    deviation = np.sqrt(max(squares / people - (total / people) ** 2, 1e-12))
    for b in range(starts[j], starts[j + 1]):
        score[b] = SCORE_LIMIT * np.tanh((effect[b] - total / people) / deviation / SCORE_LIMIT)
