"""Run the subgroup scan on one subject, and give its rows of measures."""

from collections.abc import Sequence
from math import comb, log, nan, sqrt

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri_exp

from evenhand import Floats, Measure, People
from evenhand.kit import Bools, Ints
from evenhand_plugins.checks.features import scan_features
from evenhand_plugins.checks.like_people import against_like_people
from evenhand_plugins.checks.scan import LEVEL, Scan, Subgroup
from evenhand_plugins.checks.subgroup_scan import SubgroupScan

NAMES = ("p_value", "score", "people", "rate", "expected_rate", "difference")


def scan_measures(
    options: SubgroupScan, people: People, chances: Floats, rng: Generator
) -> list[Measure]:
    if len(people) < 2:
        return [Measure(name, note="There is nobody to tell apart.") for name in NAMES]
    if options.against == "like-people" and not people.groups:
        note = "It needs each person's group, and only probabilities are known."
        return [Measure(name, note=note) for name in NAMES]
    options = options.model_copy(update={"min_people": max(options.min_people, people.min_group)})
    strata = _strata(people, chances, options.against)
    what = "rate"
    if chances.min() < 0 or chances.max() > 1:
        what, chances = "share above the median", _above_median(chances, people.weight)
    worse, alike = options.direction == "worse", options.against == "like-people"
    search = against_like_people if alike else _against_strata
    found = search(options, people, chances if worse else 1 - chances, strata, rng)
    peers = "like people" if alike else "people with the same outcome"
    peers = peers if alike or strata.any() else "everyone"
    if not found:
        kind = "part of a protected group" if alike else "subgroup"
        note = f"No {kind} stands out as treated {options.direction} than {peers}."
        exact = {"p_value": 1, "score": 0, "people": 0}
        return [Measure.exact(name, exact.get(name, nan), note=note) for name in NAMES]

    low, rate, high = found.rate - found.below, found.rate, found.rate + found.above
    expected = found.expected
    if not worse:
        high, rate, low, expected = (1 - value for value in (low, rate, high, expected))
    who = " and ".join(found.conditions)
    verdict = "Chance is unlikely to explain it" if found.p_value <= LEVEL else "It could be chance"
    shown = "p < 0.001" if found.p_value < 0.001 else f"p = {found.p_value:.2g}"
    whose = "In the half of the table that was kept to test this, their" if alike else "Their"
    finding = (
        f"The {'worst' if worse else 'best'}-treated subgroup is the {found.people:,} people whose "
        f"{who}. {whose} {what} is {rate:.1%}, against {expected:.1%} for {peers}"
        f"{' outside the group' * alike}. {verdict} ({shown})."
    )
    return [
        Measure.exact("p_value", found.p_value, note=finding),
        Measure.exact("score", found.score, note=who),
        Measure.exact("people", found.people, note=who),
        Measure("rate", rate, max(low, 0), min(high, 1), note=who),
        Measure.exact("expected_rate", expected, note=peers),
        Measure("difference", rate - expected, low - expected, high - expected, note=who),
    ]


def _against_strata(
    options: SubgroupScan, people: People, values: Floats, strata: Ints, rng: Generator
) -> Subgroup | None:
    """Search any subgroup of everyone, and test it by shuffling the values within the strata."""
    columns, weight = scan_features(people, options.over, options.bins), people.weight
    if not columns:
        return None
    scan = Scan(options, columns, values, weight, strata, rng)
    members = scan.members
    size = len(np.unique(np.flatnonzero(members) if people.ids is None else people.ids[members]))
    if scan.score < 1e-6 or size < people.min_group:
        return None
    if (p_value := scan.bound()) >= 1 / (1 + options.permutations):
        p_value = scan.p_value(options.permutations, rng)
    rate, expected = (
        float(np.average(own[members], weights=weight[members]))
        for own in (values, scan.rates[strata])
    )
    low, high = _interval(rate, weight[members], scan.kept)
    kept = zip(columns, scan.kept, strict=True)
    who = [column.describe(keep) for column, keep in kept if not keep.all()]
    return Subgroup(who, size, scan.score, p_value, rate, expected, rate - low, high - rate)


def _strata(people: People, chances: Floats, against: str) -> Ints:
    """Strata of equal outcome; or one stratum, if there is no binary outcome or it is scanned."""
    if against != "everyone" and people.outcome is not None:
        outcome = np.nan_to_num(people.outcome, nan=-1)
        if np.isin(outcome, (-1, 0, 1)).all() and not np.array_equal(outcome, chances):
            return np.unique(outcome, return_inverse=True)[1]
    return np.zeros(len(people), np.intp)


def _above_median(amounts: Floats, weight: Floats) -> Floats:
    median = np.quantile(amounts, 0.5, weights=weight, method="inverted_cdf")
    above = amounts > median if median < amounts.max() else amounts == median
    return np.asarray(above, dtype=float)


def _interval(rate: float, weight: Floats, kept: Sequence[Bools]) -> tuple[float, float]:
    """Wilson's interval with a Bonferroni correction over all subgroups, to allow for the search.

    The 5% is shared evenly by the number of columns named, then by which they are, and within
    each by the number of values and then by which they are.
    """
    named = [(len(keep), int(keep.sum())) for keep in kept if not keep.all()]
    ways = [len(kept), comb(len(kept), len(named)), *((n - 1) * comb(n, k) for n, k in named)]
    z = float(ndtri_exp(log(LEVEL / 2) - sum(map(log, ways))))
    pull = z**2 * float(np.square(weight).sum() / weight.sum() ** 2)
    centre, half = rate + pull / 2, sqrt(max(0, pull * rate * (1 - rate)) + pull**2 / 4)
    return min(rate, (centre - half) / (1 + pull)), max(rate, (centre + half) / (1 + pull))
