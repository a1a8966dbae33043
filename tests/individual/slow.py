"""The obvious ways to get each answer, for the quick ones to be compared with."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations, permutations, product
from math import factorial, prod

import numpy as np
from scipy.optimize import linprog


def exact(text):
    """`"1/2 3/10"` as floats; `;` starts a new row."""
    rows = [[float(Fraction(word)) for word in row.split()] for row in text.split(";")]
    return np.array(rows if len(rows) > 1 else rows[0])


def distances(points, norm=1, caps=np.inf, scale=1):
    gaps = np.minimum(np.abs(points[:, None] - points[None]), caps)
    return np.minimum(1, scale * np.linalg.norm(gaps, np.inf if norm == "max" else norm, axis=2))


def excesses(p, distance):
    """How far the column's person is above the row's, beyond their distance."""
    return p[None] - p[:, None] - distance


def audit(p, distance):
    """The largest excess, and how many people are in violation."""
    excess = excesses(p, distance)
    broken = excess > 1e-9
    return excess.max() if broken.any() else 0, (broken | broken.T).any(axis=1).sum()


def tosses(p):
    """Every set of answers, with its probability."""
    for answers in product((0, 1), repeat=len(p)):
        yield answers, prod(c if yes else 1 - c for c, yes in zip(p, answers, strict=True))


def in_order(p, size, order):
    q = np.zeros(len(p))
    for answers, chance in tosses(p):
        seats = size
        for position, person in enumerate(order):
            if seats and (answers[person] or seats == len(p) - position):
                q[person] += chance
                seats -= 1
    return q


def cohort(p, size, rule):
    people = range(len(p))
    if rule == "first-come":
        return in_order(p, size, people)
    if rule == "permute-then-classify":
        return sum(in_order(p, size, order) for order in permutations(people)) / factorial(len(p))
    sets = np.array([np.isin(people, chosen) for chosen in combinations(people, size)]) * 1.0
    totals = sets @ p
    best = np.isclose(totals, totals.max(), rtol=0, atol=1e-12)
    odds = {"weighted-sampling": totals + (not p.any()), "top": best, "lottery": totals * 0 + 1}
    return odds[rule] @ sets / odds[rule].sum()


def shown_sets(p, weights, slots):
    """For one person under `random-tie`, the probability of each set of tasks."""
    law = defaultdict(float)
    for answers, chance in tosses(p):
        accepting = np.flatnonzero(answers).tolist()
        for picks in permutations(accepting, min(slots, len(accepting))):
            left, odds = sum(weights[task] for task in accepting), 1
            for task in picks:
                odds, left = odds * weights[task] / left, left - weights[task]
            law[frozenset(picks)] += chance * odds
    return law


def fairness_rows(distance):
    """Every constraint q_u − q_v ≤ D(u, v)."""
    u, v = np.nonzero(~np.eye(len(distance), dtype=bool))
    return np.eye(len(distance))[u] - np.eye(len(distance))[v], distance[u, v]


def best_fair_cohort(gain, distance, size, members=None, at_least=0):
    rows, limits = fairness_rows(distance)
    if members is not None:
        rows, limits = np.vstack([rows, -1.0 * members]), np.append(limits, -at_least)
    return -linprog(-1.0 * gain, rows, limits, np.ones((1, len(gain))), [size], (0, 1)).fun


def assert_frequency(count, draws, chances):
    """Within 4.5 standard errors, and exactly where the chance is 0 or 1."""
    error = np.sqrt(np.clip(chances * (1 - chances), 0, 1) / draws)
    assert (np.abs(count / draws - chances) <= 4.5 * error + 1e-9).all(), (count / draws, chances)
