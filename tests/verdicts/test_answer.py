"""The sentences that open a report agree with its findings."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from evenhand.report.answer import answer
from evenhand.report.view import View
from tests.report import made_up
from tests.support import ROOT, row
from tests.verdicts.tables import HIRED, about, case, counted


def opening(results):
    return answer(View(results), evenhand.findings(results))


@pytest.mark.parametrize(
    ("women", "start", "step"),
    [
        (
            (1500, 5000),
            "Yes. The selection rate is 20.0 points lower for Women",
            "controls",
        ),
        (
            (9, 20),
            "It cannot be told from these people",
            "as a clean result",
        ),
        ((2500, 5000), "None is shown, and every group", ""),
    ],
)
def test_is_there_a_gap(women, start, step):
    found = opening(counted(Women=women, Males=(2500, 5000)))
    assert found["Is there a gap?"].startswith(start)
    assert step in found["What next?"] if step else "What next?" not in found


def test_a_gap_that_pooling_hides_is_the_answer():
    data = {"protected": {"sex": {}}, "by": "department"}
    found = opening(case("hidden-by-pooling", data, decisions=HIRED))
    assert found["Is there a gap?"].startswith("Yes. Pooling hides a gap")


def test_a_gap_that_pooling_makes_is_not_blamed_on_the_segment_that_runs_the_other_way():
    data = {"protected": {"gender": {"reference": "Male"}}, "count": "count", "by": "department"}
    data["outcome"] = {"column": "admit", "favorable": "Admitted"}
    found = opening(evenhand.audit(pd.read_csv(ROOT / "data/berkeley.csv"), {"data": data}))
    assert found["What lies behind it?"].startswith("The gap comes mostly from how the groups")
    assert "There it is 20.3 points lower for Male than for Female." in found["Is there a gap?"]


def test_what_lies_behind_a_gap_is_about_that_gap_and_a_step_follows_each():
    found = opening(made_up.many())
    overall, in_stores = found["Is there a gap?"].split(" By sex, ")
    assert overall.startswith("Yes. By origin")
    assert "Store 33" in in_stores
    assert "region R" in found["What lies behind it?"]
    assert "Review the decisions in Store 33." in found["What next?"].splitlines()


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    female, skill = rng.random(12000) < 0.5, rng.normal(size=12000)
    hired = skill + rng.normal(size=12000) / 2 > 0
    columns = {"skill": skill, "biased": skill - female, "hired": hired}
    return pd.DataFrame({"sex": np.where(female, "Female", "Male"), **columns})


def rivals(table, **decisions):
    data = {"protected": {"sex": {}}, "outcome": {"column": "hired", "favorable": True}}
    today = {"today": {"score": "biased", "threshold": 0}}
    gates = {"g": {"subject": "today", "measure": "accuracy", "min": 0.5}}
    return evenhand.audit(table, {"data": data, "decisions": today | decisions, "gates": gates})


def test_reading_the_group_is_a_catch_and_a_blind_rival_is_the_candidate(table):
    reader = {"model": {"use": "logistic"}, "features": ["biased", "sex"]}
    results = rivals(table, reader=reader)
    found = opening(results)
    assert found["Which decision?"].startswith(
        "None of those tried is clean. The nearest is “reader”"
    )
    assert "The catch: it reads sex to decide" in found["Which decision?"]
    assert "the accuracy of today is at least 50.0%" in found["Does it pass the study's own tests?"]
    assert about(results, "decisions")[0].tone == "plain"

    found = opening(rivals(table, reader=reader, blind=reader | {"features": ["skill"]}))
    assert found["Which decision?"].startswith("The candidate is “blind” (a logistic model)")
    assert found["What next?"].startswith("Consider “blind”")


def test_the_opening_gives_a_mitigations_own_cost_and_says_that_it_selects_more(table):
    strict = {"model": {"use": "logistic"}, "features": ["biased"], "threshold": 0.9}
    lenient = {"use": "target", "costs": {"false_positive": 1, "false_negative": 9}}
    results = rivals(table, strict=strict, lenient=strict | {"mitigation": lenient})
    rate, accuracy = (
        {name: row(results.measures, name, measure).estimate for name in ("strict", "lenient")}
        for measure in ("selection_rate", "accuracy")
    )
    said = opening(results)["Which decision?"]
    assert f"{rate['lenient']:.1%} of people, against {rate['strict']:.1%} unadjusted" in said
    assert (
        f"Its accuracy is {accuracy['lenient']:.1%}" in said
        and "the same decision unadjusted" in said
    )
    assert "The rivals select different shares" in said
