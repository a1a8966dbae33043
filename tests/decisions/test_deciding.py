"""Who a decision learns from, who it is measured on, and what the results say of a mitigation."""

from typing import ClassVar

import numpy as np
import pytest

from evenhand import Mitigation, StudyError, audit
from evenhand.testing import sample_table
from tests.support import prepared, row

DATA = {
    "outcome": {"column": "hired", "favorable": "yes"},
    "protected": {"group": {"reference": "a"}},
    "features": ["age", "education"],
}
MODEL = {"model": {"use": "logistic"}}
TABLE = sample_table(2000)


def measures(table=TABLE, **decisions):
    return audit(table, {"data": DATA, "decisions": decisions}).measures


class LiftB(Mitigation):
    name = "lift-b"
    seen: ClassVar[list] = []

    def fit(self, people, model, context, rng):
        self.seen.append(people)
        plain = model.decide(model.fit(people))

        def policy(new):
            assert new.outcome is None and "hired" not in new.frame
            return np.where(new.groups["group"].codes == 1, 1.0, plain(new))

        return policy


def test_nothing_is_learned_from_the_people_who_are_measured():
    decisions = {"fair": MODEL | {"mitigation": LiftB()}, "old": {"score": "age", "threshold": 40}}
    found = measures(**decisions)
    study, ready = prepared(TABLE, {"data": DATA, "decisions": decisions})
    held_out = ready.measured(study).frame
    assert LiftB.seen[-1].frame.index.intersection(held_out.index).empty
    assert [row(found, s, "people").estimate for s in ("outcome", "fair", "old")] == [
        2000,
        len(held_out),
        2000,
    ]
    assert row(found, "old", "selection_rate").estimate == pytest.approx((TABLE.age >= 40).mean())


def test_gains_losses_and_improvement_are_against_the_same_model():
    found = measures(plain=MODEL, fair=MODEL | {"mitigation": LiftB()})
    before = row(found, "plain", "selection_rate", "b").estimate
    assert row(found, "fair", "share_gained", "b").estimate == pytest.approx(1 - before)
    assert row(found, "fair", "share_gained", "a").estimate == 0
    assert row(found, "fair", "share_lost").estimate == 0
    impact = [abs(1 - row(found, s, "disparate_impact", "b").estimate) for s in ("plain", "fair")]
    improvement = row(found, "fair", "improvement:disparate_impact", "b").estimate
    assert improvement == pytest.approx(impact[0] - impact[1])
    cost = row(found, "plain", "accuracy").estimate - row(found, "fair", "accuracy").estimate
    assert row(found, "fair", "improvement:accuracy").estimate == pytest.approx(-cost)


def test_a_large_shift_in_how_many_are_selected_is_said():
    decisions = {"fair": MODEL | {"threshold": 0.9, "mitigation": LiftB()}}
    results = audit(TABLE, {"data": DATA, "decisions": decisions})
    share = row(results.measures, "fair", "selection_rate").estimate
    assert f"It selects {share:.0%} of people, against 0%" in str(results)


def test_the_results_say_which_decisions_read_a_protected_column():
    found = measures(
        blind=MODEL,
        reweighed=MODEL | {"mitigation": {"use": "reweighing"}},
        feature=MODEL | {"features": ["age", "group"]},
        lifted=MODEL | {"mitigation": LiftB()},
    )
    reads = found.query("measure == 'reads_protected'").set_index("subject").estimate
    assert reads.to_dict() == {"blind": 0, "reweighed": 0, "feature": 1, "lifted": 1}


def test_a_blank_record_is_left_out_and_counted():
    found = measures(vendor={"score": "hours", "threshold": 38})
    known = TABLE.hours.dropna()
    assert row(found, "vendor", "selection_rate").estimate == pytest.approx((known >= 38).mean())
    assert row(found, "vendor", "people_left_out").estimate == len(TABLE) - len(known)
    assert row(found, "outcome", "people").estimate == len(TABLE)


def test_a_score_with_no_threshold_favours_those_above_the_median():
    rate = row(measures(vendor={"score": "age"}), "vendor", "selection_rate").estimate
    assert rate == pytest.approx((TABLE.age.median() < TABLE.age).mean())


def test_a_recorded_score_keeps_its_threshold_under_a_post_processor():
    vendor = {"score": "hours", "threshold": 38}
    found = measures(vendor=vendor, fair=vendor | {"mitigation": LiftB()})
    _, ready = prepared(TABLE, {"data": DATA})
    held_out = TABLE[ready.held_out].dropna(subset="hours")
    for group in "ac":
        expected = (held_out.hours[held_out.group == group] >= 38).mean()
        assert row(found, "fair", "selection_rate", group).estimate == pytest.approx(expected)


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ({"probability": "age"}, "a probability lies in"),
        ({"score": "region"}, "region"),
        ({"column": "region", "favorable": "east"}, "'north', 'south', 'west'"),
    ],
)
def test_a_record_that_cannot_mean_what_it_should_is_refused(decision, message):
    with pytest.raises(StudyError, match=message):
        measures(d=decision)
