"""Counts, exact tests and pooled estimates, against published values, peers and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenhand
from evenhand import Groups, People
from evenhand.groups.formulas import FORMULAS
from evenhand.groups.significance import fisher
from evenhand.groups.table import GroupTable
from evenhand.model.subject import Subject
from evenhand.study.data import Data
from tests.support import ROOT
from tests.verdicts.tables import HIRED, about, case, value

BY_UNIT = {"protected": {"sex": {"reference": "M"}}, "by": "unit"}


def test_ricci():
    data = {"protected": {"race": {"reference": "White"}}, "by": "position"}
    results = case("ricci", data, decisions={"d": {"column": "passed", "favorable": "yes"}})
    for position, ratio, p, shortfall in [
        ("Lieutenant", 0.45529, 0.0063333, 6.013),
        ("Captain", 0.58594, 0.11974, 2.585),
    ]:
        found = [
            value(results, m, "Non-White", position)
            for m in ("impact_ratio", "parity_difference", "shortfall")
        ]
        assert (found[0].estimate, found[1].p_value, found[2].estimate) == pytest.approx(
            (ratio, p, shortfall), 2e-4
        )
    pooled = value(results, "pooled_odds_ratio", "Non-White")
    assert (pooled.estimate, pooled.low, pooled.high, pooled.p_value) == pytest.approx(
        (0.28462, 0.13071, 0.61979, 0.0013851), 1e-4
    )
    assert value(results, "heterogeneity", "Non-White").p_value == pytest.approx(0.75004, 1e-4)


@pytest.mark.parametrize(
    ("reference", "group", "odds"), [("Male", "Female", 0.253), (None, "Male", 1 / 0.253)]
)
def test_a_gap_that_pooling_hides_is_the_first_finding(reference, group, odds):
    data = {"protected": {"sex": {"reference": reference}}, "by": "department"}
    results = case("hidden-by-pooling", data, decisions=HIRED)
    assert value(results, "pooled_odds_ratio", group).estimate == pytest.approx(odds, 2e-3)
    first, *rest = evenhand.findings(results)
    assert first.tone == "bad"
    assert first.headline.startswith("Pooling hides a gap")
    assert "lower for Female than for Male" in first.headline
    assert "plant (−32.5 points) and department sales (−20.0 points)" in first.detail
    below = "screen: Female in department plant (0.24) and Female in department sales (0.75)"
    assert below in first.detail
    assert "good" not in [finding.tone for finding in rest]


def test_a_gap_that_pooling_makes_is_the_first_finding():
    data = {"protected": {"gender": {}}, "by": "department", "count": "count"}
    study = {"data": data | {"outcome": {"column": "admit", "favorable": "Admitted"}}}
    results = evenhand.audit(pd.read_csv(ROOT / "data/berkeley.csv"), study)
    assert evenhand.findings(results)[0].headline.startswith("Pooling makes a gap")
    assert "is shown in department A, of 6 segments" in about(results, "segments")[1].headline


def test_opposite_gaps_that_cancel_even_within_segments_come_first():
    cells = [("a", "F", 30), ("a", "M", 70), ("b", "F", 70), ("b", "M", 30)]
    rows = [(u, s, "yes" if i < n else "no") for u, s, n in cells for i in range(100)]
    table = pd.DataFrame(rows, columns=["unit", "sex", "hired"])
    first = evenhand.findings(evenhand.audit(table, {"data": BY_UNIT, "decisions": HIRED}))[0]
    assert (first.tone, "shown in unit a and unit b" in first.headline) == ("bad", True)


def test_fisher_agrees_with_scipy():
    rng = np.random.default_rng(0)
    sizes = np.ceil(10 ** rng.uniform(0, 5, (300, 2)))
    selected = rng.binomial(sizes.astype(int), rng.beta(0.7, 0.7, (300, 1))).astype(float)
    sizes[:20, 1] = sizes[:20, 0]  # equal groups make ties
    selected = np.minimum(selected, sizes)
    expected = [stats.fisher_exact([s, n - s]).pvalue for s, n in zip(selected, sizes, strict=True)]
    with np.errstate(all="ignore"):
        found = fisher(selected[:, 0], sizes[:, 0], selected[:, 1], sizes[:, 1])
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-300)


def random_table(seed, people=900, units=5):
    rng = np.random.default_rng(seed)
    unit = rng.integers(units, size=people)
    female = rng.random(people) < rng.uniform(0.3, 0.7, units)[unit]
    hired = rng.random(people) < rng.uniform(0.3, 0.7, units)[unit] - 0.1 * female
    pay = 100 + 10 * unit - 4 * female * (unit > 2) * unit + rng.normal(0, 5, people)
    sex, hired = np.where(female, "F", "M"), np.where(hired, "yes", "no")
    return pd.DataFrame({"unit": unit, "sex": sex, "hired": hired, "pay": pay})


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_pooling_agree_with_statsmodels(seed):
    from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2
    from statsmodels.stats.proportion import proportions_ztest

    table = random_table(seed)
    results = evenhand.audit(table, {"data": BY_UNIT, "decisions": HIRED})
    tables = [
        pd.crosstab(own.sex, own.hired).to_numpy()[:, ::-1] for _, own in table.groupby("unit")
    ]
    for unit, counts in enumerate(tables):
        z, _ = proportions_ztest(counts[:, 0], counts.sum(axis=1))
        found = [
            value(results, m, "F", str(unit)).estimate
            for m in ("odds_ratio", "standard_deviations")
        ]
        assert found == pytest.approx([Table2x2(counts).oddsratio, z])
    peer, pooled = StratifiedTable(tables), value(results, "pooled_odds_ratio", "F")
    assert (pooled.estimate, pooled.low, pooled.high, pooled.p_value) == pytest.approx(
        (peer.oddsratio_pooled, *peer.oddsratio_pooled_confint(), peer.test_null_odds().pvalue)
    )
    assert value(results, "heterogeneity", "F").p_value == pytest.approx(
        peer.test_equal_odds().pvalue
    )


def test_the_pooled_gap_in_pay_is_the_fixed_effects_coefficient_and_wide_gaps_are_marked():
    from statsmodels.formula.api import ols

    table = random_table(0)
    results = evenhand.audit(table, {"data": BY_UNIT | {"outcome": {"column": "pay"}}})
    fit = ols("pay ~ C(sex) + C(unit)", table).fit()
    assert value(results, "pooled_gap", "F").estimate == pytest.approx(-fit.params["C(sex)[T.M]"])
    assert value(results, "heterogeneity", "F").p_value < 1e-6
    marked = [
        "5% or more" in value(results, "parity_difference", "F", str(u)).note for u in range(5)
    ]
    assert marked == [False, False, False, True, True]


def tiny_segments(rng, scale, gap=0.0, size=5, segments=400, repeats=1):
    """Each segment has its own level and its own mix. A person has a row in `repeats` of them."""
    segment = np.arange(size * segments) % segments
    person = rng.permutation(size * segments) // repeats
    level, mix = (
        rng.uniform(0.2, 0.7, segments),
        rng.uniform(0.2, 0.8, segments) if repeats == 1 else np.full(segments, 0.5),
    )
    group = (rng.random(len(person))[person] < mix[segment]).astype(np.intp)
    mean, luck = level[segment] + gap * group, rng.random(len(person))[person]
    values = (luck < mean) * 1.0 if scale == "chance" else mean + np.exp(stats.norm.ppf(luck) / 2)
    ids = person if repeats > 1 else None
    people = People(pd.DataFrame(), {}, np.ones(len(person)), ids=ids)
    groups, parts = (
        Groups(("a", "b"), group, 0, ("g",)),
        Groups(("",) * segments, segment, 0, ("s",)),
    )
    table = GroupTable(
        people, Subject("s", "decision", values, scale), Data(protected={"g": {}}), groups, parts
    )
    with np.errstate(all="ignore"):
        return {name: FORMULAS[name](table) for name in ("pooled_gap", "heterogeneity")}


@pytest.mark.parametrize("scale", ["chance", "amount"])
@pytest.mark.parametrize("repeats", [1, 4])
def test_the_pooled_test_holds_its_level_over_tiny_segments_and_the_gap_covers(scale, repeats):
    rng = np.random.default_rng(1)
    null = [
        tiny_segments(rng, scale, repeats=repeats)["pooled_gap"].p_values[0, 1] for _ in range(400)
    ]
    assert 0.02 <= np.mean(np.less(null, 0.05)) <= 0.075
    gaps = [
        tiny_segments(rng, scale, -0.1, repeats=repeats)["pooled_gap"].intervals for _ in range(400)
    ]
    assert 0.92 <= np.mean([gap.low[0, 1] <= -0.1 <= gap.high[0, 1] for gap in gaps]) <= 0.98


@pytest.mark.parametrize("scale", ["chance", "amount"])
def test_segments_that_are_alike_are_seldom_said_to_differ(scale):
    rng = np.random.default_rng(2)
    tests = [tiny_segments(rng, scale, size=60, segments=30)["heterogeneity"] for _ in range(400)]
    assert np.mean([test.p_values[0, 1] > 0.05 for test in tests]) >= 0.925
    assert np.isnan(tiny_segments(rng, scale)["heterogeneity"].intervals.estimate[0, 1])


def test_copies_of_a_person_s_row_add_no_certainty():
    table = random_table(0).assign(person=range(900))
    once = evenhand.audit(table, {"data": BY_UNIT, "decisions": HIRED}).measures
    thrice = evenhand.audit(
        pd.concat([table] * 3), {"data": BY_UNIT | {"id": "person"}, "decisions": HIRED}
    ).measures
    same, numbers = once.measure != "shortfall", ["estimate", "low", "high", "p_value"]
    np.testing.assert_allclose(thrice[same][numbers], once[same][numbers], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("outcome", [{"column": "pay", "better": "lower"}, None])
def test_impact_ratios_do_not_depend_on_how_rivals_are_batched(monkeypatch, outcome):
    table = random_table(0).assign(sex=lambda own: own.sex + (own.index % 3).astype(str))
    data = {"protected": {"sex": {}}, "by": "unit", "outcome": outcome}
    at_once = evenhand.audit(table, {"data": data, "decisions": HIRED}).measures
    monkeypatch.setattr("evenhand.groups.formulas.rates.PAIRS", 1)
    assert evenhand.audit(table, {"data": data, "decisions": HIRED}).measures.equals(at_once)
