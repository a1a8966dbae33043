"""Tasks that compete for slots."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from evenhand import StudyError, compete_chances
from tests.individual import slow
from tests.systems.studies import composed


@pytest.mark.parametrize(
    ("tasks", "slots"), [(2, 1), (3, 2), (5, 1), (6, 1), (7, 3), (7, 5), (3, 4)]
)
@pytest.mark.parametrize("weighting", ["equal", "by task", "by person"])
def test_random_tie_equals_enumeration(tasks, slots, weighting):
    rng = np.random.default_rng(tasks)
    p = np.column_stack([rng.random(tasks), rng.integers(1, 3, tasks) / 2])
    shape = {"equal": (1, 1), "by task": (tasks, 1), "by person": p.shape}[weighting]
    weights = np.broadcast_to(np.exp(rng.normal(size=shape) * 2), p.shape)
    shown = compete_chances(p, "random-tie", slots=slots, shares=weights)
    for person in range(2):
        law = slow.shown_sets(p[:, person], weights[:, person], slots)
        expected = [sum(c for won, c in law.items() if task in won) for task in range(tasks)]
        assert_allclose(shown[:, person], expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("tasks", [3, 7])
def test_a_weight_of_zero_loses_every_tie(tasks):
    shown = compete_chances(np.full((tasks, 1), 0.5), "random-tie", shares=np.eye(tasks)[0])
    assert_allclose(
        shown[:, 0], [0.5, *[(0.5 - 0.5**tasks) / (tasks - 1)] * (tasks - 1)], atol=1e-11
    )


@pytest.mark.parametrize(("tasks", "slots"), list(product((2, 6), (1, 2, 4))))
def test_priority_equals_enumeration(tasks, slots):
    p = np.random.default_rng(0).random(tasks)
    expected = sum(c * np.array(a) * (np.cumsum(a) <= slots) for a, c in slow.tosses(p))
    assert_allclose(compete_chances(p[:, None], slots=slots)[:, 0], expected)


def test_the_fair_rules_stretch_nothing_and_capping_is_never_worse():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        tasks, slots = rng.integers(2, 7), int(rng.integers(1, 4))
        p, shares = rng.random((tasks, 30)), (slots * rng.dirichlet(np.ones(tasks))).clip(0, 1)
        randomized = compete_chances(p, "randomize-then-classify", slots=slots, shares=shares)
        capped = compete_chances(p, "cap", slots=slots, shares=shares)
        assert (randomized <= capped).all()
        assert (capped.sum(axis=0) <= slots + 1e-9).all()
        for task, shown in product(range(tasks), (randomized, capped)):
            assert slow.audit(shown[task], np.abs(p[task] - p[task, :, None])) == (0, 0)


def test_optimal_caps_equal_a_linear_program():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        tasks, slots = rng.integers(2, 6), int(rng.integers(1, 3))
        p = (rng.random((tasks, 12)) * rng.random((tasks, 1)) ** 0.3).round(seed % 3)
        under_cap = np.hstack([np.eye(p.size), -np.eye(tasks).repeat(12, axis=0)])
        is_cap = np.arange(p.size + tasks) >= p.size
        best = linprog(
            is_cap - 1.0,
            np.vstack([under_cap, is_cap]),
            np.append(np.zeros(p.size), slots),
            bounds=[(0, most) for most in (*p.ravel(), *np.ones(tasks))],
        )
        shown = compete_chances(p, "cap", slots=slots, shares="optimal")
        assert shown.sum() == pytest.approx(-best.fun)
        assert shown.max(axis=1).sum() <= slots + 1e-9


@pytest.mark.parametrize(
    "keys",
    [
        {"rule": "priority"},
        {"rule": "random-tie"},
        {"rule": "random-tie", "weights": {"c": 3, "a": "bid", "b": 0}},
        {"rule": "randomize-then-classify"},
        {"rule": "randomize-then-classify", "weights": [0.1, 0.3, 0.4]},
        {"rule": "cap"},
        {"rule": "cap", "caps": "optimal"},
    ],
    ids=str,
)
@pytest.mark.parametrize("slots", [1, 2])
def test_draws_keep_to_the_slots_and_match_the_chances_and_the_joint_law(keys, slots):
    kinds = {"a": [0.9, 0.2, 1], "b": [0.6, 0.7, 0], "c": [0.5, 0.1, 1], "bid": [1, 5, 0]}
    systems = {
        "s": {"compete": list("abc"), "slots": slots, **keys},
        "both": {"all_of": ["s/a", "s/c"]},
        "one": {"one_of": ["s/a", "s/b", "s/c"]},
    }
    found = composed(systems, **{name: np.tile(values, 6000) for name, values in kinds.items()})
    draws = {subject: found.draw(subject) for subject in ("s/a", "s/b", "s/c", "both", "one")}
    assert np.sum([draws[f"s/{task}"] for task in "abc"], axis=0).max() <= slots
    assert (draws["both"] == draws["s/a"] & draws["s/c"]).all()
    for subject, selected in draws.items():
        slow.assert_frequency(selected.reshape(-1, 3).sum(axis=0), 6000, found.chances[subject][:3])
    filled = sum(found.chances[f"s/{task}"].mean() for task in "abc") / slots
    assert found.rows["s/b", "slots_filled"].estimate == pytest.approx(filled)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rule": "cap", "shares": [0.7, 0.7]}, "not to 1.4"),
        ({"rule": "cap", "shares": [0.5]}, "each of the 2 tasks"),
        ({"rule": "priority", "shares": [0.5, 0.5]}, "no meaning"),
        ({"rule": "random-tie", "shares": [-1, 1]}, "0 or more"),
        ({"slots": 0}, "from 1 up"),
    ],
)
def test_bad_shares_are_refused(keys, message):
    with pytest.raises(StudyError, match=message):
        compete_chances([[0.5], [0.5]], **keys)
