"""Contingency tables as lists of their occupied cells, and the statistics read from them.

A table is `codes`, a row for each column and a column for each cell, and `mass`: the cells'
weights and, under survey weights, a second row with the sums of their squares.
"""

import numpy as np
from numpy.typing import NDArray

from evenhand.model.arrays import Floats, Ints
from evenhand.runtime.compiling import compiled

CellCodes = NDArray[np.uint16]
Keys = NDArray[np.uint32]
CountTable = tuple[CellCodes, Floats]

SPREAD = 6
"""Keys are renumbered once they range over this many values for each cell."""
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled
def keys(codes: CellCodes, sizes: Ints, columns: Ints) -> tuple[Keys, int]:
    """A number for each cell, equal where these columns are; and a bound on the numbers."""
    cells = codes.shape[1]
    key, bound, taken = np.zeros(cells, np.uint32), 1, 0
    while taken < len(columns) and bound * sizes[columns[taken]] <= SPREAD * cells + 4096:
        size, code = np.uint32(sizes[columns[taken]]), codes[columns[taken]]
        for cell in range(cells):
            key[cell] = key[cell] * size + code[cell]
        bound, taken = bound * int(size), taken + 1
    while taken < len(columns):
        wide = key.astype(np.uint64)
        while taken < len(columns) and bound <= 2**62 // sizes[columns[taken]]:
            base, code = np.uint64(sizes[columns[taken]]), codes[columns[taken]]
            for cell in range(cells):
                wide[cell] = wide[cell] * base + code[cell]
            bound, taken = bound * sizes[columns[taken]], taken + 1
        bound = _renumber(wide, key)
    return key, bound


@compiled
def _renumber(wide: NDArray[np.uint64], key: Keys) -> int:
    """Number the distinct values into `key`, through a hash table, and say how many there are."""
    bits = 4
    while 1 << bits < 4 * len(wide):
        bits += 1
    slots, values = np.zeros(1 << bits, np.uint32), np.empty(len(wide) + 1, np.uint64)
    shift, last, count = np.uint64(64 - bits), np.uint64(len(slots) - 1), 0
    for cell in range(len(wide)):
        slot = (wide[cell] * GOLDEN) >> shift
        while slots[slot] and values[slots[slot]] != wide[cell]:
            slot = (slot + np.uint64(1)) & last
        if not slots[slot]:
            count += 1
            slots[slot], values[count] = count, wide[cell]
        key[cell] = slots[slot] - 1
    return count


@compiled
def merge(codes: CellCodes, mass: Floats, sizes: Ints, columns: Ints) -> CountTable:
    """The table of some columns. Cells with no weight are left out."""
    key, bound = keys(codes, sizes, columns)
    sums, example = np.zeros((len(mass), bound)), np.empty(bound, np.uint32)
    for moment in range(len(mass)):
        total, weight = sums[moment], mass[moment]
        for cell in range(len(key)):
            total[key[cell]] += weight[cell]
            example[key[cell]] = cell
    occupied, count = np.empty(bound, np.uint32), 0
    for at in range(bound):
        occupied[count] = at
        count += sums[0, at] > 0
    merged, summed = np.empty((len(columns), count), np.uint16), np.empty((len(mass), count))
    for moment in range(len(mass)):
        for at in range(count):
            summed[moment, at] = sums[moment, occupied[at]]
    for at in range(count):
        occupied[at] = example[occupied[at]]
    for place in range(len(columns)):
        code = codes[columns[place]]
        for at in range(count):
            merged[place, at] = code[occupied[at]]
    return merged, summed


@compiled
def _margin(
    codes: CellCodes, weight: Floats, sizes: Ints, columns: Ints, stratum: Keys, strata: int
) -> tuple[Floats, Keys]:
    """Each cell's total over these columns, and how many such totals each stratum has."""
    key, bound = keys(codes, sizes, columns)
    sums, levels, totals = np.zeros(bound), np.zeros(strata, np.uint32), np.empty(len(key))
    for cell in range(len(key)):
        levels[stratum[cell]] += sums[key[cell]] == 0
        sums[key[cell]] += weight[cell]
    for cell in range(len(key)):
        totals[cell] = sums[key[cell]]
    return totals, levels


@compiled
def chi_square(
    codes: CellCodes, mass: Floats, sizes: Ints, x: int, y: int
) -> tuple[float, int, int]:
    """Pearson's statistic for two columns within strata of the rest; its degrees of freedom, from
    the levels seen in each stratum; and the number of strata.

    Under survey weights the statistic is divided by the mean design effect (Rao and Scott, 1981):
    Σ w² h / Σ w h over people, where h = (1/p(x) − 1)(1/p(y) − 1) / N in the person's stratum.
    """
    columns, given, weight = np.empty(len(codes) - 1, np.intp), 0, mass[0]
    for column in range(len(codes)):
        if column != x and column != y:
            columns[given], given = column, given + 1
    stratum, bound = keys(codes, sizes, columns[:given])
    columns[given] = x
    of_x, rows = _margin(codes, weight, sizes, columns, stratum, bound)
    columns[given] = y
    of_y, cols = _margin(codes, weight, sizes, columns, stratum, bound)
    totals = np.zeros(bound)
    for cell in range(len(weight)):
        totals[stratum[cell]] += weight[cell]
    statistic, plain, squared, freedom, strata = 0.0, 0.0, 0.0, 0, 0
    for cell in range(len(weight)):
        total, margins = totals[stratum[cell]], of_x[cell] * of_y[cell]
        statistic += weight[cell] * (weight[cell] * total / margins - 1)
        if len(mass) == 2:
            leverage = (total - of_x[cell]) * (total - of_y[cell]) / (margins * total)
            plain += weight[cell] * leverage
            squared += mass[1, cell] * leverage
    for at in range(bound):
        strata += rows[at] > 0
        freedom += (rows[at] > 0) * (int(rows[at]) - 1) * (int(cols[at]) - 1)
    return max(statistic, 0.0) * (plain / squared if squared > 0 else 1.0), freedom, strata


@compiled
def chi_squares(codes: CellCodes, mass: Floats, sizes: Ints, tests: Ints) -> Floats:
    """`chi_square` for each row of columns x, y, *given; and the number of occupied cells."""
    found, own_sizes = np.empty((len(tests), 4)), np.empty(tests.shape[1], np.intp)
    for row in range(len(tests)):
        for place in range(len(own_sizes)):
            own_sizes[place] = sizes[tests[row, place]]
        merged, summed = merge(codes, mass, sizes, tests[row])
        statistic, freedom, strata = chi_square(merged, summed, own_sizes, 0, 1)
        found[row, 0], found[row, 1] = statistic, freedom
        found[row, 2], found[row, 3] = strata, summed.shape[1]
    return found


def log_likelihood(codes: CellCodes, mass: Floats, sizes: Ints, column: int) -> float:
    """Σ w log p(the column | the rest), in nats."""
    given = np.array([other for other in range(len(codes)) if other != column], np.intp)
    stratum, _ = keys(codes, sizes, given)
    return float(mass[0] @ np.log(mass[0] / np.bincount(stratum, mass[0])[stratum]))
