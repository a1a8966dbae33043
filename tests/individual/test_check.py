"""The exact check and the repair, against every pair worked out."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenhand import Repair, StudyError, check_individual
from evenhand.individual import violations
from evenhand.individual.check import DistinctPoints
from evenhand.individual.scaling import fair_scale, scaled_checks
from evenhand.model.distance import Distance
from tests.individual import slow


def case_of(seed):
    """Continuous, tied, constant and nominal columns, duplicates, and chances of every kind."""
    rng = np.random.default_rng(seed)
    n, norm = rng.choice([1, 2, 33, 150, 400]), (1, 2, "max")[seed % 3]
    makers = [
        lambda: (rng.normal(size=n) * rng.choice([0.02, 0.3]) + rng.choice([0, 1e4]), np.inf),
        lambda: (rng.integers(0, 6, n) / 10, np.inf),
        lambda: (np.full(n, 0.3), np.inf),
        lambda: (rng.integers(0, rng.choice([2, 50]), n) * 7.0, rng.choice([0.05, 0.2])),
    ]
    columns, caps = zip(*(makers[i]() for i in rng.integers(0, 4, rng.integers(1, 7))), strict=True)
    points, caps = np.column_stack(columns), np.array(caps)
    if rng.random() < 0.5:
        points = points[rng.integers(0, n, n)]
    distance = slow.distances(points, norm, caps)
    tight = (rng.random(3) * 0.3 + distance[:, rng.integers(0, n, 3)]).min(axis=1).clip(0, 1)
    chances = [
        tight,
        0.5 + np.sin(4 * tight) / 5,
        (tight + 1e-6 * (np.arange(n) == rng.integers(n))).clip(0, 1),
        (tight * 0.9 + rng.normal(size=n) * 0.01).clip(0, 1),
        (tight * 1.5).clip(0, 1),
        1.0 * (tight > np.median(tight)),
        rng.integers(0, 11, n) / 10,
    ][seed // 3 % 7]
    return chances, points, norm, caps, distance


@pytest.fixture(autouse=True)
def several_rounds(monkeypatch):
    monkeypatch.setattr(violations, "FIRST_ROUND", 16)
    monkeypatch.setattr(violations, "BLOCK", 4)


def test_the_check_equals_brute_force(either_search):
    verdicts = []
    for seed in range(420):
        p, points, norm, caps, distance = case_of(seed)
        check, (excess, people) = (
            check_individual(p, points, norm, caps=caps),
            slow.audit(p, distance),
        )
        assert check.max_excess == pytest.approx((excess, excess), abs=1e-11), seed
        assert check.people_in_violation == (people, people), seed
        worst = slow.excesses(p, distance).max(axis=1)
        for pair in check.witnesses:
            assert pair.distance == pytest.approx(distance[pair.lower, pair.higher], abs=1e-11)
            assert pair.excess == pytest.approx(worst[pair.lower], abs=1e-11), seed
        verdicts.append(check.verdict)
    assert min(verdicts.count("fair"), verdicts.count("unfair")) > 100


@pytest.mark.parametrize("norm", [1, 2, "max"])
def test_one_slight_violation_in_a_deep_tree_is_found(norm):
    rng = np.random.default_rng(0)
    points = rng.random((40_000, 3)) / 4
    p = 0.2 + 0.3 * points.sum(axis=1)
    assert check_individual(p, points, norm).verdict == "fair"
    reach = (p + Distance(norm, np.full(3, np.inf))(points, points[77]))[np.arange(len(p)) != 77]
    p[77] = reach.min() + 1e-8
    check = check_individual(p, points, norm)
    assert check.people_in_violation == (2, 2)
    assert check.witnesses[0].higher == 77


def test_a_clipped_linear_score_at_the_very_limit_is_settled_at_once():
    points = np.random.default_rng(0).normal(size=(40_000, 12)) @ (np.eye(12) + 0.3) / 30
    check = check_individual((0.5 + points.sum(axis=1)).clip(0, 1), points, budget=0.05)
    assert check.verdict == "fair"


def test_scales_and_the_least_fair_one(either_search):
    for seed in range(63):
        p, points, norm, caps, _ = case_of(seed)
        distinct = DistinctPoints(points, Distance(norm, caps))
        check = distinct.check(p, 60)
        least = fair_scale(distinct, p, check, 60)
        rise, run = np.abs(p - p[:, None]), slow.distances(points, norm, caps, 1e-6) * 1e6
        with np.errstate(divide="ignore"):
            steepest = (rise[rise > 1e-9] / run[rise > 1e-9]).max(initial=0)
        assert least == pytest.approx((steepest, steepest), rel=1e-6), seed
        for scaled in scaled_checks(distinct, p, check, least, 60):
            excess, people = slow.audit(p, slow.distances(points, norm, caps, scaled.scale))
            assert scaled.max_excess == pytest.approx((excess, excess), abs=1e-10), seed
            assert scaled.people_in_violation == (people, people), seed


def test_floors_excuse_the_differences_in_parts(either_search):
    for seed in range(63):
        p, points, norm, caps, distance = case_of(seed)
        rng = np.random.default_rng(seed)
        floors = p[:, None] * rng.random(2) + rng.random((len(p), 2)) / 20
        floors[rng.random(len(p)) < 0.1, 0] = np.nan
        allowed = np.fmax(distance, np.fmax.reduce(np.abs(floors - floors[:, None]), axis=2))
        check = DistinctPoints(points, Distance(norm, caps), floors).check(p, 60, count=False)
        assert check.max_excess == pytest.approx((slow.audit(p, allowed)[0],) * 2, abs=1e-11), seed


def test_the_repair_is_fair_for_old_and_new_people_and_keeps_the_mean(either_search):
    for seed in range(84):
        p, points, norm, caps, distance = case_of(seed)
        old, weight = slice(0, len(p) // 2 + 1), np.random.default_rng(seed).random(len(p)) + 0.1
        repair = Repair.fit(p[old], points[old], norm, caps=caps, weight=weight[old])
        q = repair(points)
        assert slow.audit(q, distance) == (0, 0), seed
        assert q[old] @ weight[old] == pytest.approx(p[old] @ weight[old]), seed
        excess = slow.audit(p[old], distance[old, old])[0]
        midpoint = np.mean(repair.envelopes(points[old]), axis=0)
        assert np.abs(midpoint - p[old]).max() == pytest.approx(excess / 2, abs=1e-9), seed
        if not excess:
            assert_allclose(q[old], p[old], atol=1e-9)


def test_rounding_is_no_violation():
    assert 0.4 - 0.3 > 0.1
    assert check_individual([0.4, 0.3], [0, 0.1]).verdict == "fair"


@pytest.mark.parametrize("steepness", [0.9, 1.3])
def test_a_spent_budget_gives_bounds_that_hold_the_truth(steepness):
    points = np.random.default_rng(0).random((4000, 8)) / 4
    p = 0.5 + steepness * np.sin(30 * points).sum(axis=1) / 30
    whole, cut = (check_individual(p, points, budget=budget) for budget in (60, 1e-4))
    assert whole.verdict == ("fair" if steepness < 1 else "unfair")
    assert cut.verdict != "fair"
    assert not cut.max_excess.is_exact
    assert cut.max_excess.low <= whole.max_excess.low <= cut.max_excess.high
    assert cut.people_in_violation.low <= whole.people_in_violation.low
    assert cut.people_in_violation.high >= whole.people_in_violation.high


def test_the_result_is_the_same_on_any_number_of_cores(monkeypatch):
    rng, results = np.random.default_rng(0), []
    points, p = rng.random((5000, 3)), rng.random(5000) / 10
    for threads in ("1", "3"):
        monkeypatch.setenv("EVENHAND_THREADS", threads)
        results.append(check_individual(p, points, budget=2e-3))
    assert results[0] == results[1]


def test_a_small_check_compiles_nothing():
    code = "import evenhand, sys; evenhand.check_individual([0, 1], [0, 1]); print(*sys.modules)"
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5, 1.2], [0, 1]), "one is 1.2"),
        (([0.5, np.nan], [0, 1]), "one is nan"),
        (([], []), "one number a person"),
        (([0.5, 0.5], [0, 1, 2]), "a row for each of 2 people"),
        (([0.5, 0.5], [0, np.nan]), "finite"),
        (([0.5, 0.5], [0, 1], 3), "unknown norm 3"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(StudyError, match=message):
        check_individual(*arguments)
