"""An additive model with pairwise terms, by backfitting, with its shrinkage learned from the data.

A column adds a smooth curve if it may be a quantity, and a value for each level if it may be a
code. A pair adds the same, times the other column's line: its value, or for a code its own effect.
Each part has a normal prior whose variance follows MacKay's fixed point, Σ coefficient² / Σ degrees
of freedom, so a reading that explains nothing fades away.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from evenhand.effects.learning.bins import Binned
from evenhand.model.arrays import Floats, Ints
from evenhand.runtime.compiling import vectorised

SWEEPS = 25
STEP = 2.0
"""The longest Newton step, which keeps a separable fit from overshooting."""
PRIOR = 0.04
"""The square of one imagined coefficient, which keeps a prior's variance from collapsing."""
MAIN_PRIOR = 2.0
"""The prior variance that the columns' lines share. Shrinking them would narrow the intervals."""
PAIRS_FROM = 2
"""The sweep in which each pair is tried. It stays on a Bayes factor of √(all the terms)."""
PAIRED = 8
"""How many columns are paired with each other. The last, which is the group, pairs with all."""


def terms_of(columns: Sequence[Binned], strength: Floats) -> Ints:
    """Each term's column, the column whose line multiplies it or -1, and if it has levels."""
    terms = [(j, -1, column.nominal) for j, column in enumerate(columns)]
    strongest, last = set(np.argsort(-strength, kind="stable")[:PAIRED]), len(columns) - 1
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
    curves: Floats,
    terms: Ints,
    logistic: bool,
    scatter: float,
    margin: Floats,
) -> tuple[Floats, float]:
    """Add the fit to `margin`. Give each bin's own contribution, and the variance of the noise.

    The first `len(weight)` rows train; the rest are only predicted. `scatter` is the sum of squares
    within the merged rows, or negative for a 0/1 target, whose noise is known.
    """
    rows, size, count = len(weight), len(curves), len(terms)
    tables, levels = np.zeros((count, size)), np.zeros((count, size))
    smooth, spread = np.zeros((count, curves.shape[1])), np.zeros((count, 2))
    slopes, curvatures, change = np.zeros(size), np.zeros(size), np.zeros(size)
    slope, curvature = np.zeros(rows), np.zeros(rows)
    lines, dropped = np.zeros((2, size)), np.zeros(count)
    for b in range(size):
        lines[0, b], lines[1, b] = 1.0, 1.5 * np.tanh(curves[b, 0] / 1.5)
    for t in range(count):
        spread[t, 0] = spread[t, 1] = 0.25 if terms[t, 1] < 0 else PRIOR
    noise, freedom, main = 1.0, 0.0, MAIN_PRIOR / bins.shape[1]
    for sweep in range(SWEEPS):
        squares, information, people = scatter, 1e-12, 0.0
        for i in range(rows):
            mean = 1 / (1 + np.exp(-margin[i])) if logistic else margin[i]
            slope[i] = weight[i] * (target[i] - mean)
            curvature[i] = weight[i] * (mean * (1 - mean) + 1e-9 if logistic else 1.0)
            squares += slope[i] * (target[i] - mean)
            information += curvature[i]
            people += weight[i]
        if scatter >= 0:
            noise = max(squares / information / max(1 - freedom / people, 0.1), 1e-3)
        for j in range(bins.shape[1] if sweep == PAIRS_FROM else 0):
            if terms[j, 2] and starts[j + 1] - starts[j] > 2:
                _as_line(tables[j], bins, j, weight, starts, lines[1])
        progress, freedom = 0.0, 0.0
        for t in range(count):
            j, k, paired = terms[t, 0], max(terms[t, 1], 0), terms[t, 1] >= 0
            if dropped[t] or (paired and sweep < PAIRS_FROM):
                continue
            first, last, line = starts[j], starts[j + 1], lines[int(paired)]
            for b in range(first, last):
                slopes[b] = curvatures[b] = 0.0
            total = 0.0
            for i in range(rows):
                slopes[bins[i, j]] += slope[i] * line[bins[i, k]]
                curvatures[bins[i, j]] += curvature[i] * line[bins[i, k]] ** 2
                total += slope[i]
            step = 0.0 if paired else min(max(total / information, -STEP), STEP)
            for b in range(first, last):
                change[b] = step
                slopes[b] -= curvatures[b] * step

            gain, cost, signal, degrees = 0.0, 0.0, PRIOR, 1.0
            for shape in range(curves.shape[1]):
                is_main = shape == 0 and not paired
                ridge = noise * (shape + 1) ** 2 / spread[t, 0]
                if is_main:
                    ridge = noise / max(main, smooth[t, 0] ** 2)
                pull, hold = -ridge * smooth[t, shape], ridge
                for b in range(first, last):
                    pull += curves[b, shape] * slopes[b]
                    hold += curves[b, shape] ** 2 * curvatures[b]
                step = min(max(pull / hold, -STEP), STEP)
                smooth[t, shape] += step
                for b in range(first, last):
                    change[b] += step * curves[b, shape]
                    slopes[b] -= step * curves[b, shape] * curvatures[b]
                if not is_main:
                    signal += (smooth[t, shape] * (shape + 1)) ** 2
                    degrees += 1 - ridge / hold
                gain, cost = gain + step * pull, cost + np.log(hold / ridge)
            spread[t, 0], own_freedom = signal / degrees, degrees - paired

            if terms[t, 2]:
                ridge, degrees, centre = noise / spread[t, 1], 1.0, 0.0
                signal = PRIOR if paired else main
                for b in range(first, last):
                    pull = slopes[b] - ridge * levels[t, b]
                    step = min(max(pull / (curvatures[b] + ridge), -STEP), STEP)
                    levels[t, b] += step
                    change[b] += step
                    centre += levels[t, b] / (last - first)
                    gain, cost = gain + step * pull, cost + np.log(1 + curvatures[b] / ridge)
                for b in range(first, last):
                    levels[t, b] -= centre  # what all levels share has no prior
                    signal += levels[t, b] ** 2
                    degrees += curvatures[b] / (curvatures[b] + ridge) * (1 - 1 / (last - first))
                spread[t, 1], own_freedom = signal / degrees, own_freedom + degrees - 1

            if paired and sweep == PAIRS_FROM and gain < noise * (cost + np.log(count)):
                dropped[t] = 1
                continue
            progress, freedom = progress + gain, freedom + own_freedom
            for b in range(first, last):
                tables[t, b] += change[b]
            for i in range(rows):
                step = change[bins[i, j]] * line[bins[i, k]]
                slope[i] -= curvature[i] * step
                margin[i] += step
        if sweep >= PAIRS_FROM and progress < noise * (0.3 + 2e-5 * people):
            break
    for t in range(count):
        j, k, line = terms[t, 0], max(terms[t, 1], 0), lines[int(terms[t, 1] >= 0)]
        for i in range(rows, rows if dropped[t] else len(bins)):
            margin[i] += tables[t, bins[i, j]] * line[bins[i, k]]
        for b in range(starts[j], starts[j + 1] if 0 < t < bins.shape[1] else 0):
            tables[0, b] = tables[t, b]
    return tables[0], noise


@vectorised
def _as_line(table: Floats, bins: Any, j: int, weight: Floats, starts: Ints, line: Floats) -> None:
    """Standardise a column's effect, and round off its extremes."""
    people, total, squares = 0.0, 0.0, 0.0
    for i in range(len(weight)):
        people += weight[i]
        total += weight[i] * table[bins[i, j]]
        squares += weight[i] * table[bins[i, j]] ** 2
    deviation = np.sqrt(max(squares / people - (total / people) ** 2, 1e-12))
    for b in range(starts[j], starts[j + 1]):
        line[b] = 1.5 * np.tanh((table[b] - total / people) / deviation / 1.5)
