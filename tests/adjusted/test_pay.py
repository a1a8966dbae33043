"""Medians, quarters and logs."""

import numpy as np
import pandas as pd
import pytest

import evenhand
from tests.support import ROOT

QUARTERS = [f"quartile_share:{n}" for n in range(1, 5)]


def measures(frame, log=False, **data):
    plain = {
        "outcome": {"column": "wage", "log": log},
        "protected": {"gender": {"reference": "male"}},
    }
    table = evenhand.audit(frame, {"data": plain | data}).measures
    return table[table.attribute != ""].set_index(["segment", "group", "measure"]).sort_index()


def test_medians_are_those_of_pandas_in_every_segment():
    frame = pd.read_csv(ROOT / "data/cps1985.csv")
    rows = measures(frame, by="region").estimate
    assert (rows["", "female", "median"], rows["", "male", "median"]) == (6.8, 8.93)
    assert rows["", "female", "median_gap"] == pytest.approx(6.8 - 8.93)
    for (region, gender), median in frame.groupby(["region", "gender"]).wage.median().items():
        assert rows[region, gender, "median"] == pytest.approx(median)


def test_quarters_divide_ties_in_proportion_and_weights_count_as_people():
    wages = {"female": [1] * 10 + [2] * 15 + [4] * 5, "male": [2] * 5 + [3] * 25 + [4] * 20}
    frame = pd.DataFrame(
        [(g, w) for g, own in wages.items() for w in own], columns=["gender", "wage"]
    )
    women = measures(frame).estimate["", "female"]
    assert list(women[QUARTERS]) == pytest.approx([17.5 / 20, 7.5 / 20, 1 / 20, 4 / 20])
    counted = measures(frame.value_counts().reset_index(), weight="count", min_group=1)
    names = [*QUARTERS, "median", "median_gap"]
    assert list(counted.estimate["", "female"][names]) == pytest.approx(list(women[names]))


def test_one_wage_for_all_is_no_gap():
    frame = pd.DataFrame({"gender": ["female"] * 259 + ["male"] * 341, "wage": 5.1})
    gap = measures(frame).loc["", "female", "parity_difference"]
    assert (gap.estimate, gap.p_value) == (0, 1)


@pytest.mark.parametrize("unit", [0.001, 1000])
def test_logs_mark_five_percent_and_give_ratios_in_any_unit(unit):
    base = np.exp(np.linspace(-1, 1, 10)) * unit
    frame = pd.concat(
        pd.DataFrame({"wage": base * factor, "gender": gender, "team": team})
        for team, share in (("under", 0.9505), ("over", 0.95))
        for gender, factor in (("female", share), ("male", 1))
    )
    rows = measures(frame, log=True, by="team")
    assert rows.note["under", "female", "parity_difference"] == ""
    assert rows.note["over", "female", "parity_difference"] == "a gap of 5% or more"
    for ratio in ("disparate_impact", "impact_ratio"):
        assert rows.estimate["over", "female", ratio] == pytest.approx(0.95)
        assert rows.low["over", "female", ratio] < 0.95 < rows.high["over", "female", ratio]


def test_a_gap_that_leaves_with_the_blanks_is_not_credited_to_the_controls():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"gender": ["female", "male"] * 600, "years": rng.uniform(0, 20, 1200)})
    underpaid = (frame.gender == "female") & (rng.random(1200) < 0.3)
    frame["wage"] = 20 + frame.years / 10 + rng.normal(size=1200) - 10 * underpaid
    data = {"outcome": {"column": "wage"}, "protected": {"gender": {"reference": "male"}}}
    study = {"data": data | {"controls": ["years"]}}
    blanked = evenhand.audit(frame.assign(years=frame.years.mask(underpaid)), study)
    text = " ".join(str(blanked).split())
    assert "leaving out the people with blanks removed part of the gap" in text
    assert "controls account for" not in text and "Fill in the blanks" in blanked.report()
    assert "for all 600 people of the group: about 3." in " ".join(
        str(evenhand.audit(frame, study)).split()
    )


def test_approving_everyone_is_no_evidence_of_a_gap():
    frame = pd.DataFrame({"gender": ["female", "male", "male"] * 60, "years": range(180)})
    data = {"protected": {"gender": {"reference": "male"}}, "controls": ["years"]}
    decisions = {"all": {"score": "years", "threshold": 0}}
    rows = evenhand.audit(frame, {"data": data, "decisions": decisions}).measures
    gap = rows.query("measure == 'adjusted_gap'").iloc[0]
    assert (gap.estimate, gap.p_value) == (0, 1)


def test_a_control_that_tells_nothing_of_the_group_is_never_under_one_half():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 6))).add_prefix("x")
    table = frame.assign(gender=["female", "male"] * 100, wage=rng.lognormal(size=200))
    women = measures(table, controls=list(frame)).loc["", "female"]
    aucs = women[women.index.str.startswith("group_auc")]
    assert aucs.low.min() == aucs.estimate.min() == 0.5 < aucs.high.min()
