"""Rows that look like people, and values that look like a fair result."""

import pandas as pd
import pytest

from evenhand import StudyError, audit
from evenhand.host import parse_study, read_table
from tests.support import row

HEADER = "sex,hired\n"
ROWS = "F,yes\n" * 3 + "F,no\n" * 7 + "M,yes\n" * 6 + "M,no\n" * 4
COUNTS = pd.DataFrame(
    {"sex": list("FFMM"), "hired": ["yes", "no"] * 2, "n": [3000, 7000, 6000, 4000]}
)
HIRED = {"column": "hired", "favorable": "yes"}


def study(decision=HIRED, **data):
    return {"data": {"protected": {"sex": {"reference": "M"}}} | data, "decisions": {"d": decision}}


def people(results):
    return results.measures.query("measure == 'people' and attribute == 'sex'").estimate.tolist()


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS + "All,9\n",
        HEADER + ROWS + "Average,0.45\n",
        HEADER + ROWS + "Total,9\n\nSource: HR,\n",
        HEADER + ROWS + "Exported 2026-01-01,\n",
        HEADER + ROWS[:18] + "\ufeff" + HEADER + ROWS[18:],
        HEADER + ROWS.replace("yes", "'yes'", 2),
        '"sex", "hired"\n' + ROWS.replace(",yes", ', "yes"'),
    ],
)
def test_a_file_gives_the_result_of_its_clean_form(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    parsed = parse_study(study())
    results = audit(read_table(tmp_path / "t.csv", parsed.data, {"sex", "hired"}), parsed)
    assert people(results) == [10, 10]
    assert row(results.measures, "d", "parity_difference", "F").estimate == pytest.approx(-0.3)


def test_a_group_named_all_is_a_group():
    table = pd.DataFrame({"sex": ["M", "M", "All", "All"], "hired": ["yes", "no"] * 2})
    assert people(audit(table, study())) == [2, 2]


def test_the_margins_of_a_pivot_table_are_not_people():
    pivot = COUNTS.pivot_table("n", "sex", "hired", aggfunc="sum", margins=True)
    results = audit(pivot.stack().rename("n").reset_index(), study(count="n"))
    assert people(results) == [10_000, 10_000]
    assert "5 rows" in results.measured.intake.notes[0]


@pytest.mark.parametrize(
    ("sites", "data", "size"),
    [
        ({"All": 1}, {}, 10_000),
        ({"Leeds": 1, "York": 2, "All": 3}, {}, 30_000),
        ({"Leeds": 1, "York": 2, "All": 3}, {"where": {"site": "All"}}, 30_000),
        ({"Leeds": 3, "All": 1}, {}, 40_000),
    ],
)
def test_all_is_a_margin_only_where_it_adds_up(sites, data, size):
    table = pd.concat(COUNTS.assign(site=site, n=COUNTS.n * k) for site, k in sites.items())
    assert people(audit(table, study(count="n", **data))) == [size, size]


def test_a_file_of_words_with_no_header_is_told_of_the_option():
    with pytest.raises(StudyError, match=r"data\.header"):
        audit(pd.DataFrame({"F": ["M"], "yes": ["no"]}), study())


@pytest.mark.parametrize(
    ("decision", "note"),
    [
        ({"score": "n", "threshold": 7001}, "favours nobody"),
        ({"score": "n", "threshold": 3000}, "favours everyone"),
        ({"column": "hired", "favorable": ["yes", "no"]}, "Every value"),
    ],
)
def test_a_decision_that_divides_nobody_says_so(decision, note):
    assert note in audit(COUNTS, study(decision)).measured.subjects["d"].notes[0]


def test_a_score_with_nobody_above_its_median_is_refused():
    with pytest.raises(StudyError, match="nobody is above the median"):
        audit(COUNTS.assign(n=[0, 1, 1, 1]), study({"score": "n"}))


@pytest.mark.parametrize("values", [["Y", "N"], [1, 0], ["yes", "approved"]])
def test_a_new_table_may_not_bring_new_results(values):
    policy = audit(COUNTS, study()).policy("d")
    assert policy.predict(pd.DataFrame({"hired": [" YES", "No"]})).tolist() == [1, 0]
    with pytest.raises(StudyError, match="may or may not be favourable"):
        policy.apply(pd.DataFrame({"hired": values}))


def test_a_parquet_table_of_counts_loses_its_totals(tmp_path):
    table = pd.concat([COUNTS.assign(site="Leeds"), COUNTS.assign(site="Total")])
    table.assign(photo=b"\xff").to_parquet(tmp_path / "t.parquet", index=False)
    parsed = parse_study(study(count="n"))
    results = audit(read_table(tmp_path / "t.parquet", parsed.data, {"sex", "hired", "n"}), parsed)
    assert people(results) == [10_000, 10_000]


def test_nobody_need_be_held_out_unless_a_decision_is_learned():
    assert people(audit(COUNTS, study(holdout=0))) == [2, 2]
    with pytest.raises(StudyError, match=r"data\.holdout"):
        audit(COUNTS, study({"model": {"use": "logistic"}}, holdout=0, outcome=HIRED))


def test_what_is_no_table_or_no_study_is_refused():
    with pytest.raises(StudyError, match="read_params"):
        audit(COUNTS, "params.yaml")
    with pytest.raises(StudyError, match="DataFrame"):
        audit(COUNTS, study()).policy("d").predict_proba(COUNTS.to_numpy())


def test_a_policy_says_that_it_ignores_counts(caplog):
    audit(COUNTS, study(count="n")).policy("d").apply(COUNTS)
    assert "'n' is not read" in caplog.text
