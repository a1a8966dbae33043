"""The multidimensional subset scan: steepest ascent on a Bernoulli likelihood ratio.

A subgroup keeps some values of each column. If its odds are e^t times those expected, t < 0, then

    score = max over t of Σ w (y t − log(1 − p + p e^t)) − penalty · (values named).

For a fixed t the score is a sum over one column's values, so the best values are those whose term
is positive. `totals` are Σ w y, the number of people, and then Σ w for each expected rate p.
"""

import numpy as np
from numpy.typing import NDArray

from evenhand import Floats
from evenhand.kit import Bools, Ints, compiled

UInt16s = NDArray[np.uint16]

OBSERVED, PEOPLE, WEIGHTS = 0, 1, 2
LEAST = float(np.log(1e-6))
GRID = -np.geomspace(0.002, -LEAST, 64)


@compiled
def best_subgroup(
    codes: UInt16s,
    sizes: Ints,
    totals: Floats,
    rates: Floats,
    starts: Bools,
    penalty: float,
    min_people: int,
) -> tuple[float, Bools]:
    """The best score found, and which values of each column that subgroup keeps.

    It ascends from each column's best values alone, and from each of `starts`. Every step changes
    the one column that gains most.
    """
    logs = np.empty((len(GRID), len(rates)))
    for step in range(len(GRID)):
        _fill_logs(logs[step], rates, GRID[step])
    best, winner = 0.0, np.ones(starts.shape[1:], np.bool_)
    for start in range(-len(sizes), len(starts)):
        kept = np.ones_like(winner) if start < 0 else starts[start].copy()
        exclusions, named = np.zeros(len(totals), np.uint16), np.zeros(len(sizes), np.intp)
        for column in range(len(sizes)):
            _count_exclusions(exclusions, codes[column], kept[column], 1)
            named[column] = _values_named(kept[column], sizes[column])
        score, changed = -np.inf, -1
        while True:
            inside, before, chosen, choice = _included(exclusions), score, -1, kept[0]
            for column in range(len(sizes)):
                if column == changed or (start < 0 and changed < 0 and column != -1 - start):
                    continue
                cells = inside
                if named[column]:
                    others = exclusions.copy()
                    _count_exclusions(others, codes[column], kept[column], -1)
                    cells = _included(others)
                by_value = _by_value(cells, codes[column], sizes[column], totals)
                found, values = _best_values(by_value, rates, logs, penalty, min_people)
                found -= penalty * (named.sum() - named[column])
                if found > score + 1e-9:
                    score, chosen, choice = found, column, values
            if score == before:
                break
            _count_exclusions(exclusions, codes[chosen], kept[chosen], -1)
            for value in range(len(choice)):
                kept[chosen, value] = choice[value]
            _count_exclusions(exclusions, codes[chosen], kept[chosen], 1)
            changed, named[chosen] = chosen, _values_named(choice, sizes[chosen])
        if score > best + 1e-9:
            best, winner = score, kept
    return best, winner


@compiled
def _included(exclusions: UInt16s) -> NDArray[np.uint32]:
    cells, count = np.empty(len(exclusions), np.uint32), 0
    for cell in range(len(exclusions)):
        cells[count] = cell
        count += exclusions[cell] == 0
    return cells[:count]


@compiled
def _by_value(cells: NDArray[np.uint32], code: UInt16s, size: int, totals: Floats) -> Floats:
    sums = np.zeros((size, totals.shape[1]))
    for cell in cells:
        for part in range(totals.shape[1]):
            sums[code[cell], part] += totals[cell, part]
    return sums


@compiled
def _count_exclusions(exclusions: UInt16s, code: UInt16s, keep: Bools, step: int) -> None:
    """Add `step` to the count of excluding columns, for each cell that this column excludes."""
    if not keep.all():
        for cell in range(len(exclusions)):
            exclusions[cell] += step * (not keep[code[cell]])


@compiled
def _values_named(keep: Bools, size: int) -> int:
    """How many values the subgroup's description lists: none if the column keeps them all."""
    return int(keep[:size].sum() % size)


@compiled
def _best_values(
    by_value: Floats, rates: Floats, logs: Floats, penalty: float, min_people: int
) -> tuple[float, Bools]:
    """One column's best subset: start at a grid's best t, then alternate the subset and t."""
    winner = np.ones(len(by_value), np.bool_)
    best = _score(by_value, winner, rates, min_people)[0]
    values, most, t = winner.copy(), 0.0, 0.0
    for step in range(len(GRID)):
        gain = _pick(values, by_value, GRID[step], logs[step], penalty, min_people)
        if gain > most:
            most, t = gain, GRID[step]
    at_t, previous = np.empty(len(rates)), -np.inf
    while t < 0:
        _fill_logs(at_t, rates, t)
        _pick(values, by_value, t, at_t, penalty, min_people)
        score, t = _score(by_value, values, rates, min_people)
        score -= penalty * _values_named(values, len(values))
        if score <= previous + 1e-9:
            break
        previous = score
        if score > best + 1e-9:
            best, winner = score, values.copy()
    return best, winner


@compiled
def _pick(
    values: Bools, by_value: Floats, t: float, logs: Floats, penalty: float, min_people: int
) -> float:
    """Mark the values whose term is positive at t, and give their sum."""
    total, people = 0.0, 0.0
    for value in range(len(values)):
        term = by_value[value, OBSERVED] * t - penalty
        for stratum in range(len(logs)):
            term -= by_value[value, WEIGHTS + stratum] * logs[stratum]
        values[value] = term > 0
        if term > 0:
            total, people = total + term, people + by_value[value, PEOPLE]
    return total if people >= min_people else 0.0


@compiled
def _score(by_value: Floats, values: Bools, rates: Floats, min_people: int) -> tuple[float, float]:
    """The likelihood ratio of these values together, and its t, by bisection."""
    sums = np.zeros(by_value.shape[1])
    for value in range(len(values)):
        for part in range(len(sums)):
            sums[part] += values[value] * by_value[value, part]
    if sums[PEOPLE] < min_people:
        return 0.0, 0.0
    low, high = 1e-6, 1.0
    for _ in range(32):
        odds, expected = np.sqrt(low * high), 0.0
        for stratum, p in enumerate(rates):
            expected += sums[WEIGHTS + stratum] * odds * p / (1 - p + odds * p)
        low, high = (low, odds) if expected > sums[OBSERVED] else (odds, high)
    score = sums[OBSERVED] * np.log(high)
    for stratum, p in enumerate(rates):
        score -= sums[WEIGHTS + stratum] * np.log1p(p * (high - 1))
    return score, np.log(high)


@compiled
def _fill_logs(logs: Floats, rates: Floats, t: float) -> None:
    for stratum, p in enumerate(rates):
        logs[stratum] = np.log1p(p * np.expm1(t))
