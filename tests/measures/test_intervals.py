"""Intervals cover the truth, and stay honest at the edges."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import Groups, People, audit
from evenhand.groups.improvement import improvements
from evenhand.groups.rows import group_measures
from evenhand.model.subject import Subject
from evenhand.study.data import Data
from tests.support import row

DATA = Data(outcome={"column": "y", "favorable": 1}, protected={"g": {}}, min_group=1)


def measured(codes, y, chances, unmitigated, weight):
    groups = {"g": Groups(("a", "b", "c"), codes, 0, ("g",))}
    people = People(pd.DataFrame(index=range(len(y))), groups, weight, y)
    subject = Subject("d", "decision", chances, unmitigated=unmitigated)
    rows = [*group_measures(people, subject, DATA), *improvements(people, subject, y)]
    return {
        (r.measure, r.group): r for r in rows if not r.measure.startswith(("people", "standard"))
    }


def sample(rng, n, soft, weighted):
    codes = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    merit = rng.random(n)
    y = (rng.random(n) < merit) * 1.0
    before = merit * np.array([0.9, 0.4, 0.5])[codes]
    after = merit * np.array([0.8, 0.6, 0.8])[codes]  # "c" ends exactly at parity
    if not soft:
        coin = rng.random(n)
        before, after = (coin < before) * 1.0, (coin < after) * 1.0
    weight = rng.uniform(0.5, 1.5, n) * (1 + merit) if weighted else np.ones(n)
    return codes, y, after, before, weight


@pytest.mark.parametrize(("soft", "weighted"), [(False, False), (False, True), (True, True)])
def test_every_interval_covers_the_truth(soft, weighted):
    rng = np.random.default_rng(0)
    truth = measured(*sample(rng, 2_000_000, soft, weighted))
    covered = defaultdict(list)
    for _ in range(600):
        for key, found in measured(*sample(rng, 1000, soft, weighted)).items():
            expected = truth[key].estimate / (2000 if key[0] == "shortfall" else 1)
            covered[key].append(found.low - 1e-9 <= expected <= found.high + 1e-9)
    coverage = {key: np.mean(hits) for key, hits in covered.items()}
    assert len(coverage) == 55
    assert min(coverage.values()) >= 0.92, coverage
    smooth = ("selection_rate", "parity_difference", "disparate_impact", "balanced_accuracy")
    assert max(share for (name, _), share in coverage.items() if name in smooth) <= 0.98, coverage


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.lists(
        st.tuples(
            st.integers(-1, 2),
            st.sampled_from([0.0, 1.0, np.nan]),
            st.sampled_from([0.0, 1.0, 0.3, np.nan]),
            st.sampled_from([0.0, 1.0]),
            st.sampled_from([1.0, 0.01, 70.0]),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_a_row_has_an_estimate_inside_its_interval_or_a_reason(people):
    for found in measured(*map(np.array, zip(*people, strict=True))).values():
        if np.isnan(found.estimate):
            assert found.reason, found
        else:
            assert found.low - 1e-9 <= found.estimate <= found.high + 1e-9, found


def decisions(**selected):
    rows = [(group, value) for group, values in selected.items() for value in values]
    study = {
        "data": {"protected": {"g": {"reference": "a"}}, "min_group": 1},
        "decisions": {"d": {"column": "d", "favorable": 1}},
    }
    return audit(pd.DataFrame(rows, columns=["g", "d"]), study).measures


def test_a_group_with_nobody_selected_is_not_certain():
    measures = decisions(a=[1, 0] * 50, b=[0] * 10)
    for name in ("selection_rate", "disparate_impact", "impact_ratio"):
        found = row(measures, "d", name, "b")
        assert (found.estimate, found.low) == (0, 0)
        assert found.high > 0.25


def test_a_ratio_to_nobody_has_a_reason_and_no_number():
    found = row(decisions(a=[0] * 20, b=[1, 0] * 10), "d", "disparate_impact", "b")
    assert np.isnan(found.estimate)
    assert found.note == "nobody in a is selected"


def test_a_group_of_one_is_wide_and_marked():
    found = row(decisions(a=[1, 0] * 50, b=[1]), "d", "selection_rate", "b")
    assert found.low < 0.25
    assert "under 2%" in found.note


def test_an_amount_gets_students_interval():
    from scipy import stats

    pay = np.random.default_rng(0).normal(50_000, 9_000, 30)
    frame = pd.DataFrame({"g": ["a", "b"] * 15, "pay": pay})
    study = {"data": {"outcome": {"column": "pay"}, "protected": {"g": {"reference": "a"}}}}
    measures = audit(frame, study).measures
    found = row(measures, "outcome", "mean", "b")
    expected = stats.ttest_1samp(pay[1::2], 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    gap = row(measures, "outcome", "parity_difference", "b").estimate
    assert gap == pytest.approx(pay[1::2].mean() - pay[::2].mean())
