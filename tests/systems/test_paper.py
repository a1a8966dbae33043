"""The constructions in Dwork and Ilvento, "Individual Fairness Under Composition"."""

import numpy as np
import pytest

from evenhand import OnlineSelector, StudyError
from evenhand.host import parse_study
from evenhand.report.system_words import description
from evenhand.results.notes import note_of
from tests.systems.studies import Composition, composed, params, table


def two_tasks(frame, **system):
    """Task a is judged on x, and task b on y."""
    study = params("ab", {"slot": {"compete": ["a", "b"], **system}})
    study["similarities"]["other"] = {"use": "weighted", "weights": {"y": 1}}
    study["decisions"]["b"]["similarity"] = "other"
    found = Composition(frame, study)
    assert found.checked["a"].verdict == found.checked["b"].verdict == "fair"
    return found


@pytest.mark.parametrize("second_distance", [0, 0.05, 0.3])
def test_lemma_1_priority_is_unfair_to_the_second_task(second_distance):
    a, b = np.array([0.01, 0.21]), np.array([0.5 + second_distance, 0.5])
    found = two_tasks(table(a=a, b=b, x=[0, 0.2], y=[0, second_distance]), rule="priority")
    assert found.checked["slot/a"].verdict == "fair"
    assert found.checked["slot/b"].max_excess.low == pytest.approx(a[1] * b[1] - a[0] * b[0])


@pytest.mark.parametrize("to_a", [(1, 1), (0.5, 0.5), (0.9, 0.1), (0.1, 0.9), (0, 1), (0, 0)])
def test_theorem_2_no_way_of_breaking_ties_is_safe(to_a):
    to_a = np.array(to_a, dtype=float)
    apart = table(x=[0, 0.5], y=[0, 0.5], for_a=to_a, for_b=1 - to_a)
    system = {"rule": "random-tie", "weights": ["for_a", "for_b"]}
    tries = (apart.assign(a=a, b=b) for a, b in (([0, 0.5], [1, 0.5]), ([1, 0.5], [0, 0.5])))
    assert "unfair" in [two_tasks(frame, **system).systems["slot"].verdict for frame in tries]


def test_theorem_3_keeps_fairness_and_order_and_costs_allocation():
    frame = table(a=[0.2, 0.7], b=[0.6, 0.6], x=[0, 0.5], y=0)
    slot = (found := two_tasks(frame, rule="randomize-then-classify")).systems["slot"]
    assert slot.verdict == "fair"
    assert "multiplied by a constant" in list(description(slot))[1]
    assert found.chances["slot/a"][0] < found.chances["slot/a"][1]
    assert slot.value < two_tasks(frame, rule="priority").systems["slot"].value


def test_remark_1_a_decoy_ad_keeps_a_group_from_the_real_one():
    frame = table(a=[0.9, 0.1], b=0.5, x=[0.8, 0], y=0, group=["women", "men"])
    assert two_tasks(frame).chances["slot/b"] == pytest.approx([0.05, 0.45])


@pytest.mark.parametrize("distance", [0.01, 0.1, 0.5, 0.9])
def test_theorem_4_any_of_is_unfair_under_any_metric(distance):
    p = [0, distance]
    found = composed({"s": {"any_of": ["a", "b"]}}, a=p, b=p, x=p)
    assert found.systems["s"].origins["s"].parts == {"a": "fair", "b": "fair"}
    assert found.checked["s"].max_excess.low == pytest.approx(distance - distance**2)


def test_applying_to_more_colleges_is_an_advantage():
    found = composed({"s": {"any_of": ["a", "b"]}}, a=[0.6, 0.6], b=[0.6, np.nan])
    assert found.chances["s"] == pytest.approx([0.84, 0.6])
    system = found.systems["s"]
    assert system.origins["s"].introduced.low == pytest.approx(0.24)
    assert not system.certificate
    assert "never put before" in system.notes[0]


def test_lemma_5_certifies_a_system_that_grows():
    p = np.linspace(0.5, 1, 30)
    systems = {"two": {"any_of": ["a", "b"]}, "three": {"any_of": ["two", "c"]}}
    for system in composed(systems, a=p, b=p, c=p[::-1], x=p).systems.values():
        assert system.verdict == "fair"
        assert list(description(system))[1].startswith("Every chance is at least ½")


def test_the_four_fifths_quota():
    ability = np.tile(np.linspace(0, 1, 10), 6)
    quota = {"column": "group", "value": "A", "share": 0.5}
    system = {"class": {"cohort": "a", "size": 20, "quota": quota}}
    found = composed(system, a=ability, x=ability, group=["A"] * 10 + ["B"] * 50)
    assert np.isnan(found.chances["class"]).all()
    assert found.rows["class", "largest_fair_share"].estimate == pytest.approx(1 / 6)
    assert found.rows["class", "quota_feasible"].estimate == 0
    assert "0.8 above everyone else's" in note_of(found.rows["class", "quota_feasible"])
    assert np.isnan(found.rows["class", "max_excess"].estimate)
    with pytest.raises(StudyError, match="No fair cohort meets the quota"):
        found.draw("class")


def test_an_adversarial_stream_of_unknown_length_is_refused():
    with pytest.raises(StudyError, match="no fair rule exists"):
        OnlineSelector(5, order="adversarial")
    online = {"order": "adversarial", "total_known": False}
    with pytest.raises(StudyError, match=r"systems\.s\.online: no fair rule exists"):
        parse_study(params("a", {"s": {"cohort": "a", "size": 5, "online": online}}))
