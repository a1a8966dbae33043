"""Two-sided tests of whether chance explains the gap between two groups."""

import numpy as np
from scipy.special import ndtr, stdtr

from evenhand.groups.intervals import Means
from evenhand.model.arrays import Floats
from evenhand.model.encoding import distinct_rows

WIDEST_EXACT = 2_000
"""Past this standard deviation of a count, its law is normal to more digits than are shown."""
TERMS = 50_000
"""About how many terms of exact tests are summed at a time."""


def p_values(a: Means, b: Means) -> Floats:
    """Fisher's exact test for rates. With weights, chances or ids it takes the effective counts.

    For amounts, the larger of Welch's and Student's p-values: among a few people with skewed
    amounts, the first is too small in one tail and the second in the other.
    """
    if a.scale == "chance":
        counts = (np.rint(n) for own in (a, b) for n in (own.value * own.trials, own.trials))
        tables = np.array(np.broadcast_arrays(*counts))
        cells = tables.reshape(len(tables), -1)
        each, same = distinct_rows(cells, cells.shape[1])  # small segments repeat their counts
        return fisher(*cells[:, each])[same].reshape(tables.shape[1:])
    first, second = (own.variance / (own.size - 1) for own in (a, b))
    welch_freedom = (first + second) ** 2 / (first**2 / (a.size - 1) + second**2 / (b.size - 1))
    welch = stdtr(welch_freedom, -abs(a.value - b.value) / np.sqrt(first + second))
    both: Floats = 2 * np.fmax(welch, stdtr(a.size + b.size - 2, -abs(test_statistic(a, b))))
    return np.where(a.value == b.value, 1, both)


def test_statistic(a: Means, b: Means) -> Floats:
    """The gap in standard errors, from the variance of both groups pooled."""
    if a.scale == "chance":
        rate = (a.value * a.trials + b.value * b.trials) / (a.trials + b.trials)
        variance = rate * (1 - rate) * (1 / a.trials + 1 / b.trials)
    else:
        within = (a.size * a.variance + b.size * b.variance) / (a.size + b.size - 2)
        variance = within * (1 / a.size + 1 / b.size)
    return np.where(a.value == b.value, 0, (a.value - b.value) / np.sqrt(variance))


def fisher(selected: Floats, people: Floats, others_selected: Floats, others: Floats) -> Floats:
    """The total probability, given the margins, of the tables no likelier than the observed one."""
    drawn, everyone = selected + others_selected, people + others
    mean = people * drawn / everyone
    deviation = np.sqrt(mean * others / everyone * (everyone - drawn) / (everyone - 1))
    p: Floats = 2 * ndtr(-abs(selected - mean) / deviation)
    # Whatever lies farther from the mean adds nothing in float64.
    reach = np.minimum(2 * abs(selected - mean) + 10 * deviation + 50, 40 * deviation + 200)
    first = np.maximum((drawn - others).clip(0), np.ceil(mean - reach))
    length = np.minimum(np.minimum(people, drawn), mean + reach) // 1 - first + 1
    exact = np.flatnonzero(deviation <= WIDEST_EXACT)
    for chunk in np.split(exact, np.flatnonzero(np.diff(length.flat[exact].cumsum() // TERMS)) + 1):
        lengths = length.flat[chunk].astype(np.intp)
        table, starts = np.arange(len(chunk)).repeat(lengths), lengths.cumsum() - lengths
        count = np.arange(len(table)) + (first.flat[chunk] - starts)[table]
        n, m, k = (own.flat[chunk][table] for own in (people, others, drawn))
        # Each hypergeometric probability is this many times the one before it.
        steps = (n - count + 1) * (k - count + 1) / (count * (m - k + count)).clip(1)
        steps[starts] = 1
        logs = np.log(steps).cumsum()
        logs -= np.maximum.reduceat(logs, starts)[table]
        at = (selected.flat[chunk] - first.flat[chunk]).astype(np.intp)
        is_reached = (at >= 0) & (at < lengths)
        observed = np.where(is_reached, logs[starts + at * is_reached], -np.inf)
        chances, extreme = np.exp(logs), logs <= observed[table] + 1e-7
        p.flat[chunk] = np.bincount(table, chances * extreme) / np.bincount(table, chances)
    return p
