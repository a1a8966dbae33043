from math import nan

import numpy as np
import pandas as pd
import pytest

from evenhand import Measure, audit
from evenhand.results.gates import judge
from evenhand.study.gates import Gate


def verdict(*intervals, **gate):
    rows = [
        Measure("m", *interval, attribute="g", group=f"g{index}", subject="s", note="why")
        for index, interval in enumerate(intervals)
    ]
    found = judge("gate", Gate(**{"subject": "s", "measure": "m"} | gate), rows)
    return found.status, found.passed, found.reason


@pytest.mark.parametrize(
    ("interval", "gate", "status", "passed"),
    [
        ((0.9, 0.85, 0.95), {"min": 0.8}, "pass", True),
        ((0.9, 0.75, 0.95), {"min": 0.8}, "inconclusive", False),
        ((0.78, 0.75, 0.81), {"min": 0.8, "allow_inconclusive": True}, "inconclusive", True),
        ((0.7, 0.65, 0.75), {"min": 0.8, "allow_inconclusive": True}, "fail", False),
        ((1.3, 1.26, 1.4), {"min": 0.8, "max": 1.25}, "fail", False),
        ((0, 0, 0), {"max": 0}, "pass", True),
        ((0.2, nan, nan), {"max": 0.1}, "fail", False),
        ((nan, nan, nan), {"min": 0.8, "allow_inconclusive": True}, "inconclusive", False),
        ((nan, 0, 0.01), {"max": 0.1, "allow_inconclusive": True}, "inconclusive", False),
        ((nan, 0.2, 0.3), {"max": 0.1}, "fail", False),
    ],
)
def test_a_gate_is_judged_on_the_interval(interval, gate, status, passed):
    assert verdict(interval, **gate)[:2] == (status, passed)


def test_a_gate_covers_every_group_unless_it_names_one():
    good, bad = (0.9, 0.85, 0.95), (0.5, 0.4, 0.6)
    assert verdict(good, bad, min=0.8) == ("fail", False, "g = g1: 0.5 [0.4, 0.6]")
    assert verdict(good, bad, min=0.8, group="g0")[1]


@pytest.mark.parametrize("slip", [{"group": "g9"}, {"attribute": "h"}, {"measure": "n"}])
def test_a_gate_that_covers_nothing_fails(slip):
    status, passed, reason = verdict((0.9, 0.85, 0.95), min=0.8, allow_inconclusive=True, **slip)
    assert (status, passed) == ("fail", False)
    assert reason.startswith("unknown")


@pytest.mark.parametrize(("label", "written"), [("Female", " female"), ("True", True), ("1", 1.0)])
def test_a_gate_finds_its_group_in_any_spelling(label, written):
    rows = [Measure.exact("m", 1, attribute="Sex", group=label, subject="s")]
    gate = Gate(subject="s", measure="m", min=0.8, attribute="sex", group=written)
    assert judge("gate", gate, rows).passed


@pytest.mark.parametrize(("gap", "status"), [(0, "pass"), (-0.2, "inconclusive"), (-0.5, "fail")])
def test_an_impact_ratio_of_logs_is_judged_on_the_geometric_means(gap, status):
    logs = 10.5 + np.random.default_rng(0).normal(0, 0.5, 100)
    frame = pd.DataFrame({"sex": np.repeat(["F", "M"], 100), "pay": np.exp([*logs + gap, *logs])})
    outcome = {"column": "pay", "log": True, "better": "higher"}
    gates = {"g": {"subject": "outcome", "measure": "impact_ratio", "min": 0.8}}
    results = audit(frame, {"data": {"outcome": outcome, "protected": {"sex": {}}}, "gates": gates})
    assert results.gates[0].status == status
