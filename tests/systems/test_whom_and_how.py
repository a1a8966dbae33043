"""Whom a system is measured on, and what `top` ranks by."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from tests.support import row
from tests.systems.studies import Composition

TOP = {"best": {"cohort": "pass", "size": 100, "rule": "top"}}


def applicants(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    sex = rng.choice(["F", "M"], rows)
    merit = rng.normal(0, np.where(sex == "F", 0.7, 1.3))
    good = np.where(rng.random(rows) < 1 / (1 + np.exp(-2 * merit)), "yes", "no")
    chance = rng.random(rows)
    return pd.DataFrame({"sex": sex, "merit": merit, "good": good, "chance": chance})


def study(decisions, systems, **sections):
    outcome = {"column": "good", "favorable": "yes"}
    data = {"outcome": outcome, "protected": {"sex": {"reference": "M"}}, "features": ["merit"]}
    return {"data": data, "decisions": decisions, "systems": systems} | sections


@pytest.mark.parametrize(
    "part",
    [
        {"score": "merit", "threshold": 0},
        {"score": "merit", "threshold": 9},
        {"score": "risk", "threshold": 0, "better": "lower"},
        {"model": {"use": "logistic"}},
    ],
)
def test_top_takes_the_best_scores_in_the_study_and_among_new_people(part):
    frame, new = (applicants(seed=seed).assign(risk=lambda f: -f.merit) for seed in (0, 1))
    found = Composition(frame, study({"pass": part}, TOP))
    best = found.people.frame.merit.rank(ascending=False) <= 100
    np.testing.assert_array_equal(found.chances["best"], best)
    selected = evenhand.audit(frame, study({"pass": part}, TOP)).policy("best").predict(new)
    np.testing.assert_array_equal(selected, new.merit.rank(ascending=False) <= 100)


def test_top_over_a_mitigation_ranks_those_whom_it_favours():
    part = {"model": {"use": "logistic"}, "mitigation": {"use": "reweighing"}}
    found = Composition(applicants(), study({"pass": part}, TOP))
    merit = found.people.frame.merit.where(found.chances["pass"] == 1)
    np.testing.assert_array_equal(found.chances["best"], merit.rank(ascending=False) <= 100)


def test_top_with_no_score_says_how_many_seats_go_by_lot():
    frame = applicants().assign(ok=lambda f: np.where(f.index < 400, "yes", "no"))
    found = Composition(frame, study({"pass": {"column": "ok", "favorable": "yes"}}, TOP))
    assert found.systems["best"].notes == (
        "'pass' ties 400 people at the cut, so 100 of the seats go by lot.",
    )


def test_adding_a_mitigation_changes_nothing_about_the_record():
    recorded = {
        "pass": {"score": "merit", "threshold": 0, "similarity": "alike"},
        "lot": {"probability": "chance", "similarity": "alike"},
    }
    systems = TOP | {"either": {"any_of": ["pass", "lot"]}, "slot": {"compete": ["pass", "lot"]}}
    alike = {"alike": {"use": "fair-subspace"}}
    before = evenhand.audit(applicants(), study(recorded, systems, similarities=alike))
    learned = {"fair": {"model": {"use": "logistic"}, "mitigation": {"use": "reweighing"}}}
    systems |= {
        "both": {"all_of": ["best", "fair"]},
        "tuned": {"compete": ["pass", "lot"], "rule": "cap", "caps": "optimal"},
    }
    after = evenhand.audit(applicants(), study(recorded | learned, systems, similarities=alike))
    same = after.measures[after.measures.subject.isin(before.measures.subject)]
    pd.testing.assert_frame_equal(same.reset_index(drop=True), before.measures)
    held_out = after.measured.intake.held_out
    assert held_out == pytest.approx(600, abs=60)
    for subject, people in (("best", 2000), ("both", held_out), ("tuned/lot", held_out)):
        assert row(after.measures, subject, "people", attribute="").estimate == people
    # The cohort is chosen once, from everyone, and not again from the held-out people.
    assert row(after.measures, "both", "selection_rate").estimate == pytest.approx(0.05, abs=0.02)
