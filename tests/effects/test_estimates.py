"""The interval of a rare rate, against the binomial law."""

import numpy as np
from scipy.stats import binom

from evenhand.effects.estimates import EffectEstimate

PEOPLE = 200


def interval(events):
    values, weights = np.arange(PEOPLE) < events, np.full(PEOPLE, 1 / PEOPLE)
    rate = events / PEOPLE
    return EffectEstimate(rate, weights * (values - rate)).for_rate(rate, weights).interval()


def test_its_misses_do_not_gather_on_one_side():
    events, rates = np.arange(40), np.linspace(0.002, 0.05, 200)[:, None]
    _, low, high = np.transpose([interval(count) for count in events])
    chances = binom.pmf(events, PEOPLE, rates)
    fewer, more = sorted((chances * own).sum(axis=1).mean() for own in (low > rates, high < rates))
    assert more < min(0.025, 2 * fewer)
