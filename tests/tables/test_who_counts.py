"""Labels that are no group, and people who look like totals."""

import pandas as pd
import pytest

from evenhand import StudyError, audit
from evenhand.host import parse_study, read_table
from evenhand.people.prepare import prepare
from evenhand.tables.unanswered import gives_no_answer
from tests.support import ROOT, row

CASES = ROOT / "tests/cases"
HIRED = {"column": "hired", "favorable": "yes"}


def study(sex=None, **data):
    return {"data": {"outcome": HIRED, "protected": {"sex": sex}} | data}


def read(source, sex=None, **data):
    parsed = parse_study(study(sex, **data))
    is_frame = isinstance(source, pd.DataFrame)
    table = source if is_frame else read_table(source, parsed.data, parsed.columns)
    return prepare(table, parsed, parsed.columns)


def test_unknown_is_neither_the_reference_nor_the_comparator():
    results = audit(pd.read_csv(CASES / "unknown-group.csv"), study(count="count"))
    measures = results.measures
    assert set(measures.group) == {"", "Female", "Male"}
    assert row(measures, "outcome", "people_unknown_group", attribute="sex").estimate == 2260
    assert row(measures, "outcome", "impact_ratio", "Female").estimate == pytest.approx(0.9)
    assert results.measured.intake.notes == (
        "Counted as unknown in 'sex': 'Prefer not to say', 'Sex Not Available'. "
        "To keep one as a group, name it in `data.protected.sex.keep`.",
    )


@pytest.mark.parametrize("key", ["keep", "reference"])
def test_a_label_that_the_study_names_stays_a_group(key):
    people = read(CASES / "unknown-group.csv", {key: "prefer not to say"}, count="count").people
    assert people.groups["sex"].labels == ("Female", "Male", "Prefer not to say")


def test_unknown_can_be_chosen_filled_in_and_met_among_numbers():
    table = pd.DataFrame({"sex": ["F", "M", "Unknown", None], "hired": ["yes", "no"] * 2})
    assert len(read(table, where={"sex": ["F", "M", "Unknown"]}).people) == 3
    assert list(read(table, fill={"sex": "Not stated"}).people.groups["sex"].codes) == [0, 1, -1, 2]
    ages = table.assign(sex=["20", "50", "Declined", "30"])
    assert list(read(ages, {"cuts": 40}).people.groups["sex"].codes) == [0, 1, -1, 0]
    with pytest.raises(StudyError, match=r"only one group.*sex\.keep"):
        read(table[1:])


def test_only_a_label_that_says_nothing_else_is_unknown():
    unknown = ["UNKNOWN", "Not available", "Race Not Available", "Declined to answer", "Refused"]
    unknown += ["I don't wish to answer", "Decline to self-identify", "Unknown/Invalid", "-"]
    unknown += ["Information not provided by applicant", "not_specified", "Unknown veteran status"]
    groups = ["NA", "None", "Other", "Not Hispanic or Latino", "Asian, unspecified", "Joint", "No"]
    groups += ["Missing limb", "Not a veteran", "UK", "Unmarried", "Prefer to self-describe", ""]
    texts = pd.Series([*unknown, *groups])
    assert list(texts[gives_no_answer(texts, "veteran")]) == unknown


def test_a_policy_decides_a_new_unknown_as_it_does_a_blank():
    table = pd.DataFrame({"sex": ["F", "M", "M", "Unknown"] * 50, "x": range(200)})
    table["hired"] = (table.x % 7 + 2 * (table.sex == "M") > 3).map({True: "yes", False: "no"})
    decision = {"model": {"use": "logistic"}, "mitigation": {"use": "reject-option"}}
    policy = audit(table, study(features=["x", "sex"]) | {"decisions": {"d": decision}}).policy("d")
    new = pd.DataFrame({"sex": [None, "Unknown", "Declined to answer"], "x": 100})
    assert policy.apply(new).probability.nunique(dropna=False) == 1


def test_the_staff_of_a_company_named_total_are_people(tmp_path):
    table = pd.read_csv(CASES / "employer-named-total.csv")
    assert len(read(CASES / "employer-named-total.csv").people) == len(read(table).people) == 120
    forms = {
        "one of them has no group": table.assign(sex=table.sex.mask(table.index == 119)),
        "codes": table.assign(sex=table.sex.factorize()[0], pay=table.index * 7 % 50),
        "counts": table.value_counts(sort=False).reset_index(),
    }
    for name, form in forms.items():
        form.to_csv(tmp_path / "t.csv", index=False)
        data = {"count": "count"} if name == "counts" else {}
        assert len(read(tmp_path / "t.csv", **data).people) == 120, name


def test_totals_by_group_are_left_out_if_they_add_up(tmp_path):
    rows = "site,sex,pay\n" + "A,F,10\nA,M,20\nB,F,30\nB,M,40\n" * 2
    for end, people in (("Total,F,80\nTotal,M,120\n", 8), ("Total,F,45\nTotal,M,50\n", 10)):
        (tmp_path / "t.csv").write_text(rows + end)
        assert len(read(tmp_path / "t.csv", outcome={"column": "pay"}).people) == people


def test_margins_are_told_from_a_company_in_one_table():
    table = pd.read_csv(CASES / "employer-named-total.csv").value_counts().reset_index()
    sums = table.groupby(["employer", "sex"], as_index=False)["count"].sum().assign(hired="All")
    table = pd.concat([table, sums]).assign(share=lambda t: t["count"] / 120)
    prepared = read(table, count="count")
    assert len(prepared.people) == 120
    assert "labelled as a total" in prepared.intake.notes[-1]


def test_a_subtotal_covers_the_rows_that_it_names():
    table = pd.DataFrame({"unit": [*"AAAABBBB"], "sex": [*"FM"] * 4, "n": range(1, 9)})
    table["hired"] = ["yes", "yes", "no", "no"] * 2
    subtotals = table.assign(unit=table.unit + " Total")
    assert len(read(pd.concat([table, subtotals]), count="n").people) == 36


def test_a_data_frame_or_parquet_file_loses_no_row_to_a_guess(tmp_path):
    table = pd.DataFrame({"sex": [*"FMFM", "Total", None], "pay": [1, 2, 3, 4, 10, 20]})
    table.to_parquet(tmp_path / "t.parquet")
    for source in (table, tmp_path / "t.parquet"):
        assert len(read(source, outcome={"column": "pay"}).people) == 6
