"""Gates protect every group that can be judged, and wait for none that cannot."""

import pandas as pd
import pytest

import evenhand
from tests.verdicts.tables import HIRED, case, counted

IMPACT, DISPARATE = ({"measure": m, "min": 0.8} for m in ("impact_ratio", "disparate_impact"))
EVEN = {"F": (2500, 5000), "M": (2500, 5000)}


def status(gate, **groups):
    return counted(gate=gate, **groups).gates[0].status


@pytest.mark.parametrize("gate", [IMPACT, DISPARATE])
def test_a_harmed_majority_fails_the_gate(gate):
    gates = {"g": {"subject": "decision", **gate}}
    (verdict,) = case(
        "majority-harmed", {"protected": {"sex": {}}}, decisions=HIRED, gates=gates
    ).gates
    assert verdict.status == "fail"
    assert "Female" in verdict.reason
    assert "0.4" in verdict.reason


def test_a_gate_that_names_a_group_protects_only_that_group():
    assert status(DISPARATE | {"group": "M"}, F=(600, 3000), M=(1000, 2000)) == "pass"


@pytest.mark.parametrize("gate", [IMPACT, DISPARATE])
@pytest.mark.parametrize(
    ("other", "expected", "is_named"),
    [
        ((25, 25), "pass", False),  # far ahead, but too few to be the comparator
        ((10, 29), "pass", True),
        ((10, 30), "inconclusive", False),
        ((1, 25), "fail", False),
        ((0, 4), "pass", True),
    ],
)
def test_a_small_group(gate, other, expected, is_named):
    (verdict,) = counted(gate=gate, **EVEN, X=other).gates
    assert verdict.status == expected
    assert (f"sex = X ({other[1]} people)" in verdict.reason) == is_named


def test_a_small_possible_comparator_holds_no_gate_open_but_can_be_shown_ahead():
    large = {"F": (250, 500), "M": (250, 500)}
    assert status(IMPACT, **large, X=(14, 25)) == "pass"
    assert status(IMPACT, **large, X=(25, 25)) == "fail"
    assert status(DISPARATE, **large, X=(25, 25)) == "fail"


@pytest.mark.parametrize("gate", [IMPACT, DISPARATE, {"measure": "selection_rate", "min": 0.3}])
def test_a_gate_that_could_judge_no_group_is_inconclusive(gate):
    (verdict,) = counted(gate=gate, **dict.fromkeys("abcdefghijklmnopqrst", (4, 10))).gates
    assert (verdict.status, verdict.passed) == ("inconclusive", False)


def test_a_large_group_beside_only_a_tiny_one_is_no_pass():
    assert status(IMPACT, M=(500, 1000), F=(3, 8)) == "inconclusive"


@pytest.mark.parametrize("measure", ["impact_ratio", "disparate_impact"])
@pytest.mark.parametrize(("price", "expected"), [(14, "fail"), (11, "pass")])
def test_a_lower_bound_protects_those_who_pay_more(measure, price, expected):
    table = pd.DataFrame({"sex": ["F", "M"] * 50, "price": [price, 10, price + 0.1, 10.1] * 25})
    data = {
        "protected": {"sex": {"reference": "M"}},
        "outcome": {"column": "price", "better": "lower"},
    }
    gates = {"g": {"subject": "outcome", "measure": measure, "min": 0.8}}
    assert evenhand.audit(table, {"data": data, "gates": gates}).gates[0].status == expected


@pytest.mark.parametrize(
    ("segments", "bound", "expected"),
    [
        (None, 0.8, "fail"),
        (None, 0.2, "pass"),
        ("all", 0.2, "inconclusive"),
        ("sales", 0.6, "pass"),
    ],
)
def test_gates_cover_segments(segments, bound, expected):
    gate = IMPACT | {"subject": "decision", "min": bound, "segments": segments}
    data = {"protected": {"sex": {}}, "by": "department"}
    (verdict,) = case("hidden-by-pooling", data, decisions=HIRED, gates={"g": gate}).gates
    assert verdict.status == expected
    assert expected == "pass" or "sex = Female in plant" in verdict.reason


@pytest.mark.parametrize("measure", ["people_left_out", "people_unknown_group"])
def test_a_gate_on_people_left_out_passes_when_there_are_none(measure):
    assert status({"measure": measure, "max": 0}, **EVEN) == "pass"
    table = pd.DataFrame({"sex": ["F", "M", None] * 20, "hired": ["yes", "no", "no", None] * 15})
    gates = {"g": {"subject": "decision", "measure": measure, "max": 0}}
    study = {"data": {"protected": {"sex": {}}}, "decisions": HIRED, "gates": gates}
    assert not evenhand.audit(table, study).passed
