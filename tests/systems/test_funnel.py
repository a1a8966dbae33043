"""`stages`: each stage among those who reached it, and the split of the whole gap."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import evenhand
from evenhand import StudyError
from evenhand.cli import main
from evenhand.host import parse_study
from tests.support import ROOT, row
from tests.systems.studies import Composition, params, table

STAGES = ("screen", "interview", "offer")
CASE = pd.read_csv(ROOT / "tests/cases/funnel.csv")
STUDY = {
    "data": {"protected": {"sex": {"reference": "Male"}}, "count": "count"},
    "decisions": {stage: {"column": stage, "favorable": "yes"} for stage in STAGES},
    "systems": {"hiring": {"stages": STAGES}},
}


def assert_all_from_the_interview(measures, stages=STAGES, whole="hiring"):
    def of_women(subject, measure):
        return row(measures, subject, measure, "Female").estimate

    assert_allclose([of_women(s, "disparate_impact") for s in (*stages, whole)], [1, 0.6, 1, 0.6])
    assert [of_women(s, "people") for s in (*stages, whole)] == [1000, 600, 180, 1000]
    assert_allclose([of_women(whole, f"gap_at:{s}") for s in stages], [0, -0.06, 0], atol=1e-12)


@pytest.mark.parametrize("unreached", [np.nan, "no"])
def test_the_interview_makes_the_whole_gap(unreached):
    results = evenhand.audit(CASE.fillna(unreached), STUDY)
    assert_all_from_the_interview(results.measures)
    said = " ".join(str(results).split())
    assert "Concern: By sex, the pass rate at the stage interview is 20.0 points lower" in said
    assert "no gap in the pass rate at the stage offer is shown" in said
    assert "the stage interview makes all of the gap between Female and Male" in said
    assert "Which stage makes the gap?" in results.report()
    assert not results.measured.subjects["hiring"].notes


def test_both_layouts_by_flags(tmp_path, capsys):
    names = np.array(["applied", "screened", "interviewed", "hired"])
    CASE.assign(status=names[(CASE[list(STAGES)] == "yes").sum(axis=1)]).to_csv(
        path := tmp_path / "table.csv", index=False
    )
    common = ["audit", str(path), "--protected=sex=Male", "--count=count", f"--out={tmp_path}/out"]
    for flags, stages in (
        ([f"--stage={stage}=yes" for stage in STAGES], STAGES),
        ([f"--stages=status={','.join(names)}"], names[1:].tolist()),
    ):
        assert main([*common, *flags]) == 0
        measures = pd.read_csv(tmp_path / "out/measures.csv").fillna({"group": ""})
        assert_all_from_the_interview(measures, stages, "funnel")


def test_a_gate_by_flag_judges_the_whole_funnel(tmp_path, capsys):
    CASE.to_csv(path := tmp_path / "funnel.csv", index=False)
    flags = ["--protected=sex=Male", "--count=count", f"--out={tmp_path}/out"]
    flags += [f"--stage={stage}=yes" for stage in STAGES]
    assert main(["audit", str(path), *flags, "--gate=impact_ratio=0.8"]) == 3
    assert main(["audit", str(path), *flags, "--gate=impact_ratio=0.4"]) == 0


def test_a_stage_that_a_later_one_makes_up_for_is_still_found():
    frame = CASE.assign(count=[400, 300, 150, 150, 400, 420, 30, 150])
    said = " ".join(str(evenhand.audit(frame, STUDY)).split())
    assert "hiring as a whole does not show the gap at interview and offer" in said


def test_skipped_stages_missing_results_and_contradictions():
    odd = [
        ("Male", None, "yes", "yes", 10),
        ("Male", "yes", None, None, 20),
        ("Male", "no", "yes", None, 30),
        ("Male", None, None, None, 40),
    ]
    frame = pd.concat([CASE, pd.DataFrame(odd, columns=CASE.columns)], ignore_index=True)
    results = evenhand.audit(frame, STUDY)
    subjects = (*STAGES, "hiring")
    men = [row(results.measures, s, "people", "Male").estimate for s in subjects]
    assert men == [1050, 610, 310, 1060]
    whole = row(results.measures, "hiring", "selection_rate", "Male").estimate
    assert whole == pytest.approx(160 / 1060)
    assert [note[:2] for note in results.measured.subjects["hiring"].notes] == ["10", "20", "30"]
    applied = results.policy("hiring").apply(frame.drop(columns="count").tail(4))
    assert applied.selected.tolist() == [1, 0, 0, pd.NA]


def test_chances_compose_exactly_and_are_weighted_by_reach():
    a, b, c = np.random.default_rng(0).random((3, 40))
    frame = table(a=a * (a > 0.2), b=b, c=c, x=np.linspace(0, 1, 40))
    systems = {"s": {"stages": list("abc")}, "t": {"one_of": ["s", "b"]}}
    found = Composition(frame, params("abc", systems))
    assert_allclose(found.chances["s"], frame.a * b * c)
    assert_allclose(found.chances["t"], b * (1 - frame.a * c))
    assert (found.checked["s"].people, found.checked["b"].people) == (40, (a > 0.2).sum())

    measures, own = evenhand.audit(frame, params("abc", systems)).measures, frame.group == "h"
    expected = np.average(c[own], weights=(frame.a * b)[own])
    assert row(measures, "c", "selection_rate", "h").estimate == pytest.approx(expected)
    parts = [row(measures, "s", f"gap_at:{stage}", "h").estimate for stage in "abc"]
    assert sum(parts) == pytest.approx(row(measures, "s", "parity_difference", "h").estimate)


def test_a_recorded_stage_after_a_learned_one():
    rng = np.random.default_rng(0)
    frame = table(x=rng.random(600), b=rng.random(600)).assign(good=lambda f: f.x > 0.5)
    study = params("b", {"s": {"stages": ["a", "b"]}})
    study["data"] |= {"outcome": {"column": "good", "favorable": True}, "features": ["x"]}
    study["decisions"]["a"] = {"model": {"use": "logistic"}, "similarity": "alike"}
    results = evenhand.audit(frame, study)
    everyone = {s: row(results.measures, s, "people", attribute="").estimate for s in "abs"}
    passing = row(results.measures, "a", "selection_rate").estimate
    held_out = results.measured.intake.held_out
    assert everyone == {"a": held_out, "b": round(held_out * passing), "s": held_out}
    assert results.measured.composition.checked["s"].verdict == "unfair"
    assert "Which stage makes the gap?" in results.report()


def split_coverage(people, runs):
    """The share of intervals that hold each stage's true part of the gap."""
    rates = np.array([[0.45, 0.3, 0.7], [0.6, 0.5, 0.6]])
    truth = [
        rates[0, :k].prod() * (rates[0, k] - rates[1, k]) * rates[1, k + 1 :].prod()
        for k in range(3)
    ]
    rng, covered = np.random.default_rng(0), []
    for _ in range(runs):
        cells = list(product(range(2), product(["yes", "no"], repeat=3)))
        chances = [np.where(np.equal(r, "yes"), rates[g], 1 - rates[g]).prod() for g, r in cells]
        frame = pd.DataFrame(
            [(("Female", "Male")[g], *r) for g, r in cells], columns=["sex", *STAGES]
        )
        frame["count"] = rng.multinomial(people, np.array(chances) / 2)
        rows = evenhand.audit(frame, STUDY).measured.rows
        found = [own for own in rows if own.measure.startswith("gap_at:")]
        covered.append(
            [own.low <= true <= own.high for own, true in zip(found, truth, strict=True)]
        )
    return np.mean(covered, axis=0)


def test_the_splits_intervals_cover():
    assert 0.9 < split_coverage(400, 60).mean() < 0.995


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ({"s": {"stages": ["a"]}}, "at least two"),
        ({"s": {"stages": ["a", "b"]}, "t": {"stages": ["c", "b"]}}, "under two names"),
        ({"s": {"any_of": ["a", "b"]}, "t": {"stages": ["c", "s"]}}, "only the first stage"),
        ({"s": {"any_of": ["a", "b"]}, "t": {"stages": ["s", "b"]}}, "share a decision"),
    ],
)
def test_a_bad_funnel_is_refused(systems, message):
    with pytest.raises(StudyError, match=message):
        parse_study(params("abc", systems))
