"""Systems in a study: nesting, joint laws, origins, alternatives and refusals."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand
from evenhand import StudyError, compete_chances
from evenhand.host import parse_study
from evenhand.report.system_words import advice
from evenhand.testing import sample_study, sample_table
from tests.individual import slow
from tests.support import row
from tests.systems.studies import Composition, composed, params, table

LOGIC = {"any_of": any, "all_of": all, "one_of": lambda answers: sum(answers) == 1}


def random_systems(rng):
    """Systems whose results follow from the decisions' coins alone, sharing parts at will."""
    subjects, systems = list("abcd"), {}
    for name in ("s", "t", "u", "v"):
        parts = rng.choice(subjects, rng.integers(2, 4), replace=False).tolist()
        kind = rng.choice([*LOGIC, "compete"]).item()
        systems[name] = {kind: parts} | (
            {"slots": int(rng.integers(1, 3))} if kind == "compete" else {}
        )
        subjects += [f"{name}/{part}" for part in parts] if kind == "compete" else [name]
    return systems


def results(systems, answers):
    for name, system in systems.items():
        kind, parts = next(iter(system.items()))
        if kind == "compete":
            shown = [part for part in parts if answers[part]][: system["slots"]]
            answers |= {f"{name}/{part}": part in shown for part in parts}
        else:
            answers[name] = LOGIC[kind]([answers[part] for part in parts])
    return answers


def test_nested_systems_that_share_parts_equal_enumeration():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        systems, p = random_systems(rng), rng.random((4, 3))
        found = composed(dict(reversed(systems.items())), **dict(zip("abcd", p, strict=True)))
        cases = [
            (results(systems, dict(zip("abcd", a, strict=True))), c) for a, c in slow.tosses(p)
        ]
        for subject, chances in found.chances.items():
            assert_allclose(chances, sum(c * said[subject] for said, c in cases), atol=1e-12)
        draws = {subject: found.draw(subject, seed) for subject in found.chances}
        followed = results(systems, {name: draws[name][0] for name in "abcd"})
        assert followed == {subject: selected[0] for subject, selected in draws.items()}


def test_tasks_of_one_slot_exclude_each_other():
    systems = {"slot": {"compete": ["a", "b"]}, "s": {"any_of": ["slot/a", "slot/b"]}}
    assert composed(systems, a=[0.5] * 2, b=[0.5] * 2).chances["s"] == pytest.approx(0.75)


def test_any_number_of_tasks_of_one_slot_have_a_joint_law():
    names = [f"ad{k}" for k in range(30)]
    systems = {"slot": {"compete": names}, "s": {"any_of": [f"slot/{name}" for name in names]}}
    found = Composition(table(**{name: [0.1, 0.2] for name in names}), params(names, systems))
    assert found.chances["s"] == pytest.approx([1 - 0.9**30, 1 - 0.8**30])


def test_draws_of_every_kind_of_nesting_match_the_chances():
    systems = {
        "seen": {"subset": "a", "appears": "visits"},
        "thinned": {"subset": "b", "appears": "visits", "rule": "thin"},
        "again": {"one_of": ["seen", "a", "thinned"]},
        "tie": {
            "compete": ["again", "seen", "b"],
            "rule": "random-tie",
            "weights": [1, "visits", 2],
        },
        "lot": {"compete": ["tie/b", "a"], "rule": "randomize-then-classify"},
        "deep": {"any_of": ["lot/a", "tie/seen"]},
        **{logic: {logic: ["a", "b", "c"], "coins": "shared"} for logic in LOGIC},
        "class": {"cohort": "deep", "size": 3000, "rule": "optimal"},
        "funded": {"all_of": ["class", "c"]},
    }
    kinds = {"a": [0.9, 0.3], "b": [0.6, np.nan], "c": [0.5, 0.8], "visits": [0.9, 0.4]}
    found = composed(systems, **{name: np.tile(values, 10_000) for name, values in kinds.items()})
    for subject in found.composed.subjects:
        count = found.draw(subject.name).reshape(-1, 2).sum(axis=0)
        slow.assert_frequency(count, 10_000, subject.values[:2])
    assert found.draw("class").sum() == 3000
    assert (found.draw("class", seed=1) != found.draw("class")).any()


@pytest.mark.parametrize(("logic", "parts"), list(product(LOGIC, ("ab", "abc"))))
def test_a_certificate_is_never_wrong(logic, parts):
    certified, rng = [], np.random.default_rng(0)
    for seed, (low, high) in enumerate([(0.5, 1), (0, 0.5), (0.25, 0.75), (0.4, 0.6), (0, 1)] * 3):
        x = np.linspace(low, high, 25)
        chances = {part: x[::-1] if seed >= 5 and rng.random() < 0.5 else x for part in parts}
        systems = {
            coins: {logic: list(parts), "coins": coins} for coins in ("independent", "shared")
        }
        found = composed(systems, x=x, **chances).systems
        assert all(system.verdict == "fair" for system in found.values() if system.certificate)
        assert bool(found["shared"].certificate) == (logic != "one_of")
        certified.append(bool(found["independent"].certificate))
    assert certified[list(LOGIC).index(logic)] or (logic, parts) == ("one_of", "abc")
    assert not certified[4]


def test_unfairness_is_told_apart_by_its_origin():
    x = np.linspace(0, 0.4, 41)
    systems = {
        "introduces": {"any_of": ["a", "b"]},
        "inherits": {"any_of": ["a", "c"], "coins": "shared"},
        "both": {"any_of": ["c", "d"]},
    }
    found = composed(systems, x=x, a=x, b=x, c=1.5 * x, d=1.5 * x)
    origin = {name: system.origins[name] for name, system in found.systems.items()}
    assert origin["introduces"].inherited == (0, 0)
    assert origin["introduces"].introduced.low == pytest.approx(0.24)
    assert origin["inherits"].inherited.low == pytest.approx(0.2)
    assert origin["inherits"].introduced == (0, 0)
    assert origin["inherits"].parts == {"a": "fair", "c": "unfair"}
    assert "Make c fair first" in " ".join(advice(found.systems["inherits"]))
    beyond = slow.audit(found.chances["both"], 1.5 * np.abs(x - x[:, None]))[0]
    assert found.rows["both", "introduced_excess"].estimate == pytest.approx(beyond)
    assert found.rows["both", "inherited_excess"].estimate == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("system", "mended"),
    [
        ({"any_of": ["a", "b"]}, {"coins": "shared"}),
        ({"compete": ["a", "b"]}, {"rule": "cap", "caps": "optimal"}),
        ({"cohort": "a", "size": 9, "rule": "top"}, {"rule": "optimal"}),
        ({"cohort": "a", "size": 9, "rule": "first-come"}, {"rule": "optimal"}),
        ({"subset": "a", "appears": "visits"}, {"rule": "thin"}),
    ],
    ids=str,
)
def test_the_named_alternative_is_fair_at_the_stated_cost(system, mended):
    x = np.linspace(0, 0.9, 40)
    b = x if "any_of" in system else 0.9 - x
    found = composed({"s": system, "t": system | mended}, x=x, a=x, b=b, visits=[0.5, 1] * 20)
    unfair, fair = found.systems.values()
    assert (unfair.verdict, fair.verdict, fair.alternatives) == ("unfair", "fair", ())
    best = unfair.alternatives[0]
    assert best.setting == mended
    assert (best.verdict, best.value) == ("fair", pytest.approx(fair.value))
    cost = found.rows[unfair.subjects[0], "fair_rule_cost"].estimate
    assert cost == pytest.approx(unfair.value - fair.value)


def test_a_cohort_leaves_out_blanks_and_follows_the_order_of_arrival():
    system = {"s": {"cohort": "a", "size": 1, "rule": "first-come", "arrival": "day"}}
    found = composed(system, a=[0.5, np.nan, 0.5, 0.5], day=[3, np.nan, 1, 2])
    assert_allclose(found.chances["s"], [0.25, np.nan, 0.5, 0.25])
    assert found.checked["s"].people == 3
    assert not any(found.draw("s", seed)[1] for seed in range(20))


def test_a_quota_that_can_be_met_is_fair_and_drawn():
    x = np.linspace(0, 1, 60)
    quota = {"column": "home", "value": ["north", "east"], "at_least": 5}
    system = {"s": {"cohort": "a", "size": 20, "quota": quota}}
    found = composed(system, a=x, x=x, home=np.repeat(["north", "east", "south"], [10, 10, 40]))
    assert found.checked["s"].verdict == "fair"
    assert found.chances["s"][:20].sum() == pytest.approx(5)
    assert {(d.sum(), d[:20].sum()) for d in (found.draw("s", s) for s in range(5))} == {(20, 5)}
    assert found.composed.systems.columns_of("s") == ("home", "x")


def test_survey_weights_count_as_repeated_rows_in_the_share_of_slots():
    frame = table(a=[0.9, 0.2, 0.5], b=[0.1, 0.8, 0.7], n=[5, 1, 2])
    study = params("ab", {"s": {"compete": ["a", "b"], "rule": "cap", "caps": "optimal"}})
    weighted, counted = (
        Composition(frame, study | {"data": study["data"] | {key: "n"}}).systems["s"]
        for key in ("weight", "count")
    )
    assert weighted.value == pytest.approx(counted.value)


def test_caps_are_optimised_on_the_training_people_alone():
    frame = sample_table().assign(a=lambda f: f.age / 70, b=lambda f: 1 - f.age / 100)
    study = sample_study() | {
        "systems": {"s": {"compete": ["a", "b"], "rule": "cap", "caps": "optimal"}}
    }
    study["decisions"] |= {name: {"probability": name} for name in "ab"}
    found = Composition(frame, study)
    held_out, caps = found.prepared.held_out, found.composed.systems.mechanisms["s"].shares
    trained = compete_chances(frame.loc[~held_out, ["a", "b"]].T, "cap", shares="optimal")
    assert caps == pytest.approx(trained.max(axis=1))
    frame.loc[held_out, "a"] = 0.01
    assert Composition(frame, study).composed.systems.mechanisms["s"].shares == caps


def test_a_system_gets_every_measure_and_no_array_of_people_is_kept():
    study = sample_study()
    soft = {"model": {"use": "logistic"}, "randomized": True, "similarity": "merit"}
    study["decisions"] = {"soft": soft, "fair": soft | {"mitigation": {"use": "lipschitz"}}}
    study["systems"] = {"slot": {"compete": ["soft", "fair"]}}
    study["gates"] = {
        s: {"subject": s, "measure": "max_excess", "max": 0} for s in ("soft", "fair")
    }
    results = evenhand.audit(sample_table(), study)
    assert [gate.status for gate in results.gates] == ["fail", "pass"]
    for measure in ("disparate_impact", "direct_effect", "proxy_effect"):
        assert np.isfinite(row(results.measures, "slot/fair", measure, "b").estimate)
    assert results.measured.composition.checked["soft"].contrasts
    assert len(pickle.dumps(results.measured.composition)) < 60_000


def test_an_undecided_check_passes_no_gate():
    x = np.random.default_rng(0).random((4000, 2))
    gate = {"subject": "a", "measure": "max_excess", "max": 0, "allow_inconclusive": True}
    study = params("a", weights={"x": 1, "y": 1}, gates={"g": gate})
    study["similarities"]["alike"]["budget"] = 1e-9
    results = evenhand.audit(table(a=x.mean(axis=1), x=x[:, 0], y=x[:, 1]), study)
    excess = row(results.measures, "a", "max_excess")
    assert np.isnan(excess.estimate)
    assert excess.low == 0 < excess.high
    assert results.measured.composition.checked["a"].verdict == "undecided"
    assert not results.passed


COHORT = {"cohort": "a", "size": 2}
QUOTA = {"column": "group", "value": "g", "at_least": 1}
CHAIN = {f"s{k}": {"subset": f"s{k - 1}" if k else "a", "appears": "x"} for k in range(25)}


@pytest.mark.parametrize(
    ("systems", "message"),
    [
        ({"s": {}}, "give exactly one of"),
        ({"s": {"any_of": ["a", "bb"]}}, r"systems.s.any_of: unknown part 'bb'. Did you mean 'b'"),
        ({"s": {"any_of": ["a", "a"]}}, "listed twice"),
        ({"s": {"any_of": ["a"]}}, "at least two"),
        ({"s": {"any_of": ["a", "b"], "size": 2}}, "systems.s.size: it has no meaning"),
        ({"s": {"any_of": ["a", "t"]}, "t": {"all_of": ["s", "b"]}}, "part of itself"),
        (CHAIN, "the limit is 20"),
        ({"s": {"compete": ["a", "b"], "rule": "caps"}}, "Did you mean 'cap'"),
        ({"s": {"compete": ["a", "b"], "caps": [0.5, 0.5]}}, "needs the rule 'cap'"),
        ({"s": {"compete": ["a", "b"], "rule": "cap", "caps": [0.6, 0.6]}}, "not to 1.2"),
        ({"s": {"compete": ["a", "b"], "rule": "cap", "caps": ["x", 0.1]}}, "give numbers"),
        ({"s": {"compete": ["a", "b"], "rule": "cap", "caps": {"a": 1}}}, "one for each"),
        ({"s": {"compete": ["a", "b"], "rule": "cap", "caps": 0.5}}, "systems.s.caps: give one"),
        ({"s": {"cohort": "a"}}, "systems.s.size: this key is required"),
        ({"s": COHORT | {"similarity": "like"}}, "Did you mean 'alike'"),
        ({"s": COHORT | {"rule": "top", "quota": QUOTA}}, "needs the rule 'optimal'"),
        ({"s": COHORT | {"rule": "top", "online": {"order": "random"}}}, "its fair rule is"),
        ({"s": COHORT, "t": {"any_of": ["s", "a"]}}, "not independent"),
        ({"s": COHORT, "t": COHORT, "u": {"compete": ["s", "t"]}}, "not independent"),
        (
            {"s": {"any_of": ["a", "b"], "coins": "shared"}, "t": {"all_of": ["s", "b"]}},
            "own coins",
        ),
        ({"s": {"compete": ["a", "b"], "rule": "cap"}, "t": {"all_of": ["s/a", "a"]}}, "own coins"),
        (
            {"s": {"compete": ["a", "b"]}, "t": {"any_of": ["s/a", "s/b"], "coins": "shared"}},
            "already depend",
        ),
    ],
)
def test_a_bad_system_is_refused_before_any_work(systems, message):
    with pytest.raises(StudyError, match=message):
        parse_study(params("ab", systems))


def test_a_cohort_of_a_weighted_sample_is_refused():
    with pytest.raises(StudyError, match="actual people"):
        parse_study(params("a", {"s": COHORT}, data={"protected": {"group": {}}, "weight": "w"}))


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (COHORT | {"size": 4}, "systems.s.size: a cohort of 4 cannot be chosen from 3 people"),
        (COHORT | {"quota": QUOTA | {"value": "gg"}}, "quota.value: unknown value 'gg'"),
        ({"subset": "a", "appears": "x"}, "Row 3 has 2"),
        ({"subset": "a", "appears": "a", "rule": "thin"}, "would select no one"),
    ],
)
def test_a_system_that_does_not_fit_the_table_is_refused(system, message):
    with pytest.raises(StudyError, match=message):
        composed({"s": system}, a=[0, 0.5, 0.5], x=[0, 1, 2])
