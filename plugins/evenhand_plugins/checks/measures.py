"""Run the subgroup scan on one subject, and give its rows of measures."""

from collections.abc import Sequence
from math import comb, log, nan, sqrt

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri_exp

from evenhand import Floats, Measure, People
from evenhand.kit import Bools, Ints
from evenhand_plugins.checks.features import scan_features
from evenhand_plugins.checks.scan import Scan
from evenhand_plugins.checks.subgroup_scan import SubgroupScan

LEVEL = 0.05
NAMES = ("p_value", "score", "people", "rate", "expected_rate", "difference")


def scan_measures(
    options: SubgroupScan, people: People, chances: Floats, rng: Generator
) -> list[Measure]:
    if not len(people) or not (columns := scan_features(people, options.over, options.bins)):
        note = "There is nobody to tell apart by these columns."
        return [Measure(name, note=note) for name in NAMES]
    strata = _strata(people, chances, options.against)
    what = "rate"
    if chances.min() < 0 or chances.max() > 1:
        what, chances = "share above the median", _above_median(chances, people.weight)
    worse = options.direction == "worse"
    values = chances if worse else 1 - chances
    scan = Scan(options, [column.codes for column in columns], values, people.weight, strata, rng)
    peers = "people with the same outcome" if strata.any() else "everyone"
    if scan.score < 1e-6:
        note = f"No subgroup stands out as treated {options.direction} than {peers}."
        exact = {"p_value": 1, "score": 0, "people": 0}
        return [Measure.exact(name, exact.get(name, nan), note=note) for name in NAMES]

    if (p_value := scan.bound()) < 1 / (1 + options.permutations):
        shown = f"p < {max(0.001, np.ceil(p_value * 1000) / 1000):g}"
    else:
        p_value = scan.p_value(options.permutations, rng)
        shown = f"p = {p_value:.2g}"
    weight = people.weight[scan.members]
    rate = float(np.average(chances[scan.members], weights=weight))
    expected = float(np.average(scan.rates[strata[scan.members]], weights=weight))
    expected = expected if worse else 1 - expected
    low, high = _interval(rate, weight, scan.kept)
    kept = zip(columns, scan.kept, strict=True)
    who = "; ".join(column.describe(keep) for column, keep in kept if not keep.all())
    verdict = "Chance is unlikely to explain it" if p_value <= LEVEL else "It could be chance"
    finding = (
        f"The {'worst' if worse else 'best'}-treated subgroup is {len(weight):,} people ({who}). "
        f"Their {what} is {rate:.1%}, against {expected:.1%} for {peers}. {verdict} ({shown})."
    )
    return [
        Measure.exact("p_value", p_value, note=finding),
        Measure.exact("score", scan.score, note=who),
        Measure.exact("people", len(weight), note=who),
        Measure("rate", rate, low, high, note=who),
        Measure.exact("expected_rate", expected, note=who),
        Measure("difference", rate - expected, low - expected, high - expected, note=who),
    ]


def _strata(people: People, chances: Floats, against: str) -> Ints:
    """Strata of equal outcome; or one stratum, if there is no binary outcome or it is scanned."""
    if against == "same-outcome" and people.outcome is not None:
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
