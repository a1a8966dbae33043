"""No gap is cleared, and nobody is accused, by a default."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from benchmarks.verdicts import wrong_verdicts
from evenhand import StudyError
from evenhand.testing import sample_table
from tests.verdicts.tables import HIRED, about, case, counted, value

SEX = {"protected": {"sex": {}}}


def test_two_people_do_not_set_the_impact_ratios():
    results = case("tiny-comparator", SEX, decisions=HIRED)
    women = value(results, "impact_ratio", "Female")
    assert (women.estimate, women.versus) == (pytest.approx(0.95), "Male")
    assert value(results, "people", "Nonbinary").estimate == 2
    (finding,) = about(results)
    assert finding.tone == "unsure"
    assert "Too small to judge: Nonbinary (2 people)" in finding.detail


def test_a_setting_restores_the_literal_highest():
    data = SEX | {"comparator": "highest", "min_group": 1}
    women = value(case("tiny-comparator", data, decisions=HIRED), "impact_ratio", "Female")
    assert (women.estimate, women.versus) == (pytest.approx(0.19), "Nonbinary")


@pytest.mark.parametrize(
    ("groups", "comparator"),
    [
        ({"a": (100, 490), "b": (100, 490), "c": (20, 20)}, "c"),
        ({"a": (101, 490), "b": (100, 491), "c": (19, 19)}, "a"),
        ({"a": (11, 40), "b": (10, 40), "c": (9, 9)}, "a"),
        ({"a": (1000, 5000), "b": (20, 30), "c": (29, 29)}, "b"),
        ({"a": (2, 20), "b": (8, 9)}, "a"),
    ],
)
def test_the_comparator(groups, comparator):
    results = counted(**groups)
    best = groups[comparator][0] / groups[comparator][1]
    for group, (selected, people) in groups.items():
        found = value(results, "impact_ratio", group)
        assert (found.estimate, found.versus) == (
            pytest.approx(selected / people / best),
            comparator,
        )
        assert found.low <= found.estimate <= found.high


def test_ricci_is_below_four_fifths_and_significant():
    data = {"protected": {"race": {"reference": "White"}}, "where": {"position": "Lieutenant"}}
    results = case("ricci", data, decisions={"decision": {"column": "passed", "favorable": "yes"}})
    assert value(results, "parity_difference", "Non-White").p_value == pytest.approx(
        0.0063333, 1e-4
    )
    (finding,) = about(results)
    assert finding.tone == "bad"
    assert "0.46 (0.24 to 0.81), which is below the four-fifths screen" in finding.detail
    assert "Chance does not explain it (p = 0.0063)" in finding.detail


@pytest.mark.parametrize(
    ("groups", "tone", "words"),
    [
        ({"Women": (600, 3000), "Males": (1000, 2000)}, "bad", "30.0 points lower for Women than"),
        ({"Women": (6, 16), "Males": (16, 25)}, "unsure", "but chance could explain it"),
        ({"Women": (45, 100), "Males": (50, 100)}, "unsure", "could still be below it for Women"),
        ({"Women": (2450, 5000), "Males": (2500, 5000)}, "good", "Every group clears"),
        ({"Women": (2300, 5000), "Males": (2500, 5000)}, "plain", "4.0 points lower for Women"),
        ({"Women": (410, 1000), "Males": (500, 1000)}, "bad", "Every group clears"),
        ({"Women": (999, 1000), "Males": (998, 1000)}, "plain", "so the ratios say little"),
        ({"Women": (2500, 5000), "Males": (2500, 5000), "Other": (5, 10)}, "plain", "Other (10"),
        ({"Women": (500, 1000), "Males": (500, 1000), "Other": (10, 31)}, "unsure", "Other (31"),
        ({"Women": (500, 2500), "Males": (500, 2500), "Other": (8, 8)}, "plain", "no gap"),
        ({"Women": (50, 100), "Males": (2, 2)}, "unsure", "withheld"),
    ],
)
def test_the_verdict_on_a_gap(groups, tone, words):
    (finding,) = about(counted(**groups))
    assert finding.tone == tone
    assert words in str(finding)


def test_a_gap_between_two_groups_that_are_not_the_reference():
    results = counted("Middle", Middle=(15, 30), Upper=(600, 1000), Lower=(400, 1000))
    (finding,) = about(results)
    assert finding.tone == "bad"
    assert "20.0 points lower for Lower than for Upper" in finding.headline


@pytest.mark.parametrize(("selected", "accused"), [(74, False), (55, True)])
def test_the_worst_of_thirty_groups_needs_more_evidence(selected, accused):
    groups = {f"g{n}": (100, 200) for n in range(29)} | {"odd": (selected, 200)}
    results = counted("g0", **groups)
    assert value(results, "parity_difference", "odd").p_value < 0.02
    (finding,) = about(results)
    assert (finding.tone == "bad") == accused
    assert ("Alone it would be significant" in finding.detail) != accused


@pytest.mark.parametrize(
    ("better", "versus", "words"),
    [("lower", "Asian", "this is worse for Black"), (None, "Black", "the highest mean")],
)
def test_which_way_is_good_for_an_amount(better, versus, words):
    outcome = {"column": "interest_rate", "better": better}
    results = case(
        "interest-rates", {"outcome": outcome, "protected": {"race": {"reference": "White"}}}
    )
    assert value(results, "parity_difference", "Black").estimate == pytest.approx(0.6)
    assert value(results, "impact_ratio", "White").versus == versus
    assert "0.60 higher for Black than for White" in about(results)[0].headline
    assert words in results.report()
    for text in (results.report(), str(results)) if not better else ():
        assert "best-off" not in text
        assert "worse off" not in text


def risk_study(**decision):
    table = sample_table()
    table["risk"] = (table.hired == "no") + np.random.default_rng(0).normal(size=len(table))
    data = {"protected": {"group": {}}, "outcome": {"column": "hired", "favorable": "yes"}}
    return table, {"data": data, "decisions": {"d": {"score": "risk", **decision}}}


def test_a_score_that_runs_against_the_outcome_needs_its_direction():
    with pytest.raises(StudyError, match="`better`"):
        evenhand.audit(*risk_study())
    assert value(evenhand.audit(*risk_study(better="higher")), "accuracy", "").estimate < 0.4


@pytest.mark.parametrize("threshold", [0.25, None])
def test_a_lower_score_is_favourable_at_or_below_its_threshold(threshold):
    table, study = risk_study(better="lower", threshold=threshold)
    table["risk"] = (4 * table.risk).round() / 4
    expected = table.risk <= threshold if threshold else table.risk < table.risk.median()
    assert (evenhand.audit(table, study).policy("d").predict(table) == expected).all()


def test_every_recorded_decision_gets_its_finding_and_they_are_no_rivals():
    stages = {s: {"column": s, "favorable": "yes"} for s in ("screen", "interview", "offer")}
    results = case("funnel", SEX, decisions=stages)
    assert [finding.tone for finding in about(results)] == ["good", "bad", "good"]
    assert "of interview is 20.0 points lower for Female" in about(results)[1].headline
    assert about(results, "decisions") == []


def test_adding_a_mitigation_changes_nothing_about_the_record():
    table, study = risk_study(better="lower")
    before = evenhand.audit(table, study)
    fairer = study["decisions"]["d"] | {"mitigation": {"use": "reject-option"}}
    after = evenhand.audit(table, study | {"decisions": study["decisions"] | {"fairer": fairer}})
    kept = after.measures[after.measures.subject != "fairer"]
    pd.testing.assert_frame_equal(kept, before.measures)
    assert set(map(str, about(before))) < set(map(str, about(after)))


def test_the_counts_of_people_add_up():
    table = pd.DataFrame(
        {"sex": ["F", "M", None] * 40, "hired": ["yes", "no", "no", None] * 30}
    ).assign(row=range(120))
    results = evenhand.audit(table, {"data": SEX, "decisions": HIRED})
    counts = results.measures.query("measure.str.startswith('people')").estimate.tolist()
    assert counts == [90, 30, 30, 30, 30]
    assert "Measured on 90 people" in str(results)
    assert "30 people whose sex is unknown, and 30 people whose decision" in results.report()
    assert "group unknown: 0 people" in str(counted(a=(5, 10), b=(5, 10)))


def test_a_small_group_s_pay_cannot_be_read_or_recovered():
    pay = [*range(100, 140), 98765]
    table = pd.DataFrame({"sex": ["F", "M"] * 20 + ["X"], "pay": pay})
    results = evenhand.audit(table, {"data": SEX | {"outcome": {"column": "pay"}}})
    assert value(results, "people", "X").estimate == 1
    assert "withheld" in value(results, "mean", "X").note
    assert "withheld" in value(results, "mean", "").note
    assert results.measures[["estimate", "low", "high"]].abs().max().max() < 200


@pytest.mark.parametrize("shape", ["rare", "minority", "pay"])
def test_whole_reports_are_seldom_wrong(shape):
    false_concern, false_holds, _ = wrong_verdicts(shape, range(80))
    assert false_concern <= 0.05
    assert false_holds <= 0.05


def test_a_person_whose_rows_are_in_two_groups_is_accounted_for():
    table = pd.DataFrame(
        {"id": [1, *range(1, 40)], "sex": ["F", "M"] * 20, "hired": ["yes"] * 9 + ["no"] * 31}
    )
    results = evenhand.audit(table, {"data": SEX | {"id": "id"}, "decisions": HIRED})
    assert [value(results, "people", group).estimate for group in ("", "F", "M")] == [39, 20, 20]
    assert "differ in 'sex' for 1 of the people" in " ".join(str(results).split())
