"""Cohorts, quotas and online selection."""

from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from evenhand import OnlineSelector, StudyError, cohort_chances, draw_cohort, fair_quota
from evenhand.study.systems import CohortRule
from evenhand.systems import quota as quota_module
from evenhand.systems.cohort import lipschitz_bound
from tests.individual import slow

RULES = get_args(CohortRule)
MIXED = np.array([0.9, 0.0, 0.5, 0.5, 0.1, 1.0, 0.3])


def cases(count, most):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        people = rng.integers(1, most + 1)
        p = rng.random(people) ** 3 if seed % 2 else rng.integers(0, 3, people) / 2
        yield p, int(rng.integers(1, people + 1))


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "optimal"])
def test_chances_equal_enumeration(rule):
    for p, size in cases(60, 5 if rule == "permute-then-classify" else 9):
        assert_allclose(cohort_chances(p, size, rule), slow.cohort(p, size, rule), atol=1e-12)


def test_optimal_has_the_greatest_utility_that_stretches_nothing():
    for p, size in cases(30, 9):
        if len(p) > 1:
            best = slow.best_fair_cohort(p, np.abs(p - p[:, None]), size)
            assert p @ cohort_chances(p, size, "optimal") == pytest.approx(best)


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_stretches_more_than_it_says(rule):
    for p, size in cases(100, 200):
        q = cohort_chances(p, size, rule)
        assert q.sum() == pytest.approx(size)
        if np.isfinite(most := lipschitz_bound(p, size, rule)):
            assert slow.audit(q, most * np.abs(p - p[:, None])) == (0, 0)


@pytest.mark.parametrize("size", [100, 20_000, 30_000, 99_000])
def test_large_cohorts_equal_the_binomial_formulas(size):
    people, k = 100_003, np.arange(100_003)
    first_come = 0.3 * binom.cdf(size - 1, k, 0.3) + 0.7 * binom.sf(people - size - 1, k, 0.7)
    assert_allclose(
        cohort_chances(np.full(people, 0.3), size, "first-come"), first_come, atol=1e-10
    )

    others, p = binom.pmf(k, people - 1, 0.3), np.where(k == 5, 0.9, 0.3)
    accepted, rejected = np.minimum(1, size / (k + 1)), np.maximum(size - k, 0) / (people - k)
    q = cohort_chances(p, size)
    assert q[5] == pytest.approx(others @ (0.9 * accepted + 0.1 * rejected), abs=1e-10)
    assert np.ptp(np.delete(q, 5)) < 1e-11


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("size", [2, 5])
def test_draws_fill_the_seats_and_match_the_chances(rule, size):
    rng = np.random.default_rng(0)
    draws = np.array([draw_cohort(MIXED, size, rule, rng) for _ in range(1500)])
    assert (draws.sum(axis=1) == size).all()
    slow.assert_frequency(draws.sum(axis=0), len(draws), cohort_chances(MIXED, size, rule))


@pytest.mark.parametrize("rule", RULES)
def test_a_large_draw_is_exactly_the_size_and_repeats_under_its_seed(rule):
    p = np.random.default_rng(0).beta(0.2, 0.5, 200_000).round(3)
    selected = draw_cohort(p, 81_234, rule, seed=1)
    assert selected.sum() == 81_234
    assert (selected == draw_cohort(p, 81_234, rule, seed=1)).all()


@pytest.mark.parametrize(
    ("order", "total", "rule"),
    [
        ("random", 7, "permute-then-classify"),
        ("random", None, "lottery"),
        ("adversarial", 7, "lottery"),
    ],
)
def test_the_online_selector_matches_its_rule(order, total, rule):
    rng, counts = np.random.default_rng(0), np.zeros(7)
    for _ in range(3000):
        selector = OnlineSelector(4, order=order, total=total, seed=rng)
        arrivals = rng.permutation(7) if order == "random" else np.argsort(MIXED)
        chosen = [person for person in arrivals if selector.offer(MIXED[person])]
        assert len(chosen) == 4
        counts[chosen] += 1
    slow.assert_frequency(counts, 3000, cohort_chances(MIXED, 4, rule))


def test_the_online_selector_refuses_one_person_too_many():
    selector = OnlineSelector(1, order="random", total=1)
    assert selector.offer(0)
    with pytest.raises(StudyError, match="already arrived"):
        selector.offer(0.5)


def test_a_quota_equals_the_whole_linear_program(either_search):
    met = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        members = rng.random(30) < 0.4
        points = (rng.integers(0, 6, (30, 2)) + members[:, None]) / rng.choice([8, 40])
        p, size, distance = rng.random(30), int(rng.integers(2, 25)), slow.distances(points)
        seats = int(size * rng.uniform(0.3, 0.7))
        quota = fair_quota(p, points, members=members, size=size, at_least=seats)
        assert quota.most_seats == pytest.approx(slow.best_fair_cohort(members, distance, size))
        met.append(quota.chances is not None)
        assert met[-1] == (quota.most_seats > seats - 1e-7) == (not quota.reason)
        if met[-1]:
            best = slow.best_fair_cohort(p, distance, size, members, seats)
            assert p @ quota.chances == pytest.approx(best)
            assert slow.audit(quota.chances, distance) == (0, 0)
            draws = np.array([quota.draw(rng) for _ in range(300)])
            assert (draws.sum(axis=1) == size).all()
            assert (draws[:, members].sum(axis=1) >= seats).all()
            slow.assert_frequency(draws.sum(axis=0), len(draws), quota.chances)
    assert 5 < sum(met) < 22


def test_a_quota_over_too_many_kinds_of_people_is_refused():
    x = np.linspace(0, 1, quota_module.MOST_POINTS + 1)
    with pytest.raises(StudyError, match="Round its columns"):
        fair_quota(x, x, members=x > 0.5, size=10, at_least=5)


@pytest.mark.parametrize(
    ("size", "rule", "message"),
    [(8, "top", "from 7 people"), (2.5, "top", "of 2.5"), (2, "tops", "Did you mean 'top'")],
)
def test_a_bad_cohort_is_refused(size, rule, message):
    with pytest.raises(StudyError, match=message):
        cohort_chances(MIXED, size, rule)
