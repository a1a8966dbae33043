"""A remark in a column of groups is never published, and a rare group keeps its name."""

import pandas as pd
import pytest

import evenhand
from evenhand.people.remarks import without_remarks
from evenhand.study.data import Data
from evenhand.testing import sample_study, sample_table

REMARKS = [
    "on sick leave for cancer treatment",
    "White (pregnant)",
    "White - chemo",
    "Maternity leave",
    "SHE HAS A HEART CONDITION",
    "Ask HR",
    "a.person@example.org",
    "Black?",
    "Undergoing chemotherapy",
    "refusé, arrêt maladie",
]
GROUPS = [
    "Native Hawaiian or Other Pacific Islander",
    "american indian or alaska native",
    "Two or More Races (Not Hispanic or Latino)",
    "White - Gypsy or Irish Traveller",
    "Black, not of Hispanic origin",
    "Any other ethnic group",
    "Amer-Indian-Eskimo",
    "White (other)",
    "Sri Lankan",
    "Trans woman",
    "Non-binary",
    "Māori",
    "ojibwe",
    "X",
]
SEGMENTS = ["Chief financial officer", "Assistant to the director", "Toronto, ON", "REQ-100234"]


def shown(label, people=1, **data):
    frame = pd.DataFrame({"c": pd.Categorical([*["White", "Black"] * 5, *[label] * people])})
    data = Data(**{"protected": {"c": {}}} | data)
    return without_remarks(frame, None, data, None)[0].c.iloc[-1]


@pytest.mark.parametrize("label", REMARKS)
def test_a_remark_is_unnamed_unless_it_is_common_or_asked_for(label):
    assert shown(label) == shown(label, 4) == "unnamed 1"
    assert shown(label, 5) == shown(label, protected={"c": {"keep": [label]}}) == label


def test_a_rare_group_or_segment_keeps_its_name():
    assert [shown(label) for label in GROUPS] == GROUPS
    assert [shown(label, protected={"g": {}}, by=["c"]) for label in SEGMENTS] == SEGMENTS


def test_a_remark_is_in_no_file_though_one_person_has_many_rows_and_spellings():
    rows = [(n, "FM"[n % 2], "Sales", n % 3 == 0) for n in range(60)]
    rows += [(60, f"F, has {name}", "Sales (leukaemia)", True) for name in ["lupus", "Lupus"] * 4]
    table = pd.DataFrame(rows, columns=["id", "sex", "team", "hired"])
    data = {"outcome": {"column": "hired", "favorable": True}, "protected": {"sex": {}}}
    results = evenhand.audit(table, {"data": data | {"id": "id", "by": ["team"]}})
    files = b"".join(results.files().values()).lower()
    assert b"upus" not in files and b"leukaemia" not in files and b"read as remarks" in files
    counts = results.measures.query("measure == 'people' and group == 'unnamed 1'")
    assert counts[["segment", "estimate"]].values.tolist() == [["", 1], ["unnamed 1", 1]]


def test_a_policy_decides_for_an_unnamed_group_as_it_does_for_a_named_one():
    table = sample_table(400)
    table.loc[:3, "group"] = "was on leave"
    fair = {"model": {"use": "logistic"}, "mitigation": {"use": "reject-option"}}
    data, chances = sample_study()["data"], []
    for fewest in (5, 1):
        study = {
            "data": data | {"min_group": fewest, "features": ["hours"]},
            "decisions": {"fair": fair},
        }
        chances.append(evenhand.audit(table, study).policy("fair").apply(table).probability)
    pd.testing.assert_series_equal(*chances)
