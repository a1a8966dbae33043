"""The adjusted gap and its regression, against arithmetic, statsmodels and known truths."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import evenhand
from benchmarks.coverage import adjusted_of, trials
from benchmarks.worlds import WORLDS
from evenhand import StudyError
from evenhand.report.findings import find
from evenhand.report.view import View
from tests.effects.studies import by_measure, discrete
from tests.effects.test_verdicts import lender
from tests.support import ROOT

NUMBERS = ["estimate", "low", "high"]
CPS = ["education", "experience", "occupation", "sector", "union"]


def audit(frame, controls, decisions=None, **data):
    plain = {"outcome": {"column": "y", "favorable": 1}, "protected": {"a": {"reference": "r"}}}
    params = {"data": plain | {"controls": controls} | data, "decisions": decisions or {}}
    return evenhand.audit(frame, params)


def rows_of(results, subject="outcome", group="g", segment=""):
    return by_measure(results.measures[results.measures.segment == segment], subject, group)


def findings(results):
    return [finding for finding in find(View(results)) if finding.topic == "adjusted"]


def coefficients(results):
    return pd.read_csv(io.BytesIO(results.files()["plots/coefficients.csv"])).fillna({"level": ""})


def explained(rows):
    return rows.estimate[rows.index.str.startswith("explained_by:")]


@pytest.fixture(scope="module")
def pay():
    table = pd.read_csv(ROOT / "data/cps1985.csv")
    params = evenhand.read_params(ROOT / "src/evenhand/scaffold/examples/pay-equity.yaml")
    del params["data"]["path"]
    return table, evenhand.audit(table, params)


def test_few_cells_give_the_mean_over_the_groups_own_people():
    frame = discrete().assign(w=lambda t: 1.0 + t.x + t.y)
    own, reference = (frame[frame.a == side] for side in "gr")
    means = reference.groupby(["e", "p"]).apply(lambda t: np.average(t.y, weights=t.w))
    gaps = own.y - means.reindex(pd.MultiIndex.from_frame(own[["e", "p"]])).to_numpy()
    rows = rows_of(audit(frame, ["e", "p"], weight="w"))
    assert rows.estimate.adjusted_gap == pytest.approx(np.average(gaps, weights=own.w), abs=1e-10)
    chance = frame.assign(g=(frame.a == "g") * frame.w).groupby(["e", "p"]).transform("sum")
    auc = roc_auc_score(frame.a == "g", chance.g / chance.w, sample_weight=frame.w)
    assert rows.estimate.group_auc == pytest.approx(auc, abs=1e-10)


def test_the_pay_sample_matches_its_published_regression(pay):
    table, results = pay
    rows, terms = rows_of(results, group="female"), coefficients(results).set_index("term")
    assert rows.estimate.parity_difference == pytest.approx(-0.23125, abs=1e-5)
    assert rows.estimate.regression_coefficient == pytest.approx(-0.20917, abs=1e-5)
    assert terms.standard_error.gender == pytest.approx(0.04402, abs=1e-5)
    assert terms.classical_error.gender == pytest.approx(0.04207, abs=1e-5)
    assert rows.estimate.disparate_impact == pytest.approx(np.exp(-0.23125), abs=1e-5)
    raise_ = np.exp(-rows.estimate.adjusted_gap) - 1
    assert rows.estimate.cost_to_close == pytest.approx(
        raise_ * table.wage[table.gender == "female"].sum()
    )
    assert "20.6% lower for female" in str(results)
    assert findings(results)[0].tone == "bad"


@pytest.mark.parametrize("kind", ["logit", "amount", "clustered"])
def test_every_coefficient_matches_statsmodels(kind):
    rng, n = np.random.default_rng(0), 900
    frame = pd.DataFrame({"a": rng.choice(["r", "g", "h"], n), "x": rng.normal(50, 9, n)})
    frame = frame.assign(
        job=rng.choice(["A", "B", "C"], n, p=[0.6, 0.2, 0.2]), id=np.arange(n) // 3
    )
    index = (frame.x - 50) / 9 - 0.5 * (frame.a == "g") + (frame.job == "B")
    formula, data = "y ~ C(a, Treatment('r')) + job + x", {"outcome": {"column": "y"}}
    frame["y"] = index + rng.normal(size=n) * (1 + (frame.a == "h"))
    if kind == "logit":
        frame["y"], data = 1 * (rng.random(n) < expit(index)), {}
        fit = smf.logit(formula, frame).fit(disp=False)
    elif kind == "amount":
        fit = smf.ols(formula, frame).fit(cov_type="HC3", use_t=True)
    else:
        data["id"] = "id"
        fit = smf.ols(formula, frame).fit(
            cov_type="cluster", cov_kwds={"groups": frame.id}, use_t=True
        )
    results = audit(frame, ["job", "x"], **data)
    table = coefficients(results)
    assert list(table.term + table.level) == ["(intercept)", "ag", "ah", "jobB", "jobC", "x"]
    expected = np.column_stack([fit.params, fit.bse, fit.conf_int(), fit.pvalues])
    found = table[["estimate", "standard_error", "low", "high", "p_value"]]
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert rows_of(results).p_value.regression_coefficient == pytest.approx(
        fit.pvalues.iloc[1], rel=1e-4
    )


def test_the_split_has_no_order_and_adds_up_with_blanks():
    frame = lender().head(3000).assign(twin=lambda t: t.score.round(), idle=lambda t: t.index % 7)
    one, other = (audit(frame, c) for c in (["score", "twin", "idle"], ["idle", "twin", "score"]))
    rows = rows_of(one)
    pd.testing.assert_frame_equal(rows[NUMBERS], rows_of(other)[NUMBERS], atol=1e-9)
    left = rows.estimate.parity_difference - rows.estimate.adjusted_gap
    assert explained(rows).sum() == pytest.approx(left, abs=1e-10)
    assert abs(explained(rows)["explained_by:idle"]) < 0.005
    assert rows.estimate.people_in_adjusted_gap == frame.score.count()
    assert "people with no blank in 'score', 'twin'" in findings(one)[0].detail


def test_a_bend_fools_the_regression_alone_and_the_report_says_so():
    rng, n = np.random.default_rng(0), 3000
    group = rng.random(n) < 0.3
    x = rng.normal(size=n) * np.where(group, 0.6, 1)
    frame = pd.DataFrame({"a": np.where(group, "g", "r"), "x": x, "y": x**2 + rng.normal(size=n)})
    results = audit(frame, ["x"], outcome={"column": "y"})
    rows, (finding,) = rows_of(results), findings(results)
    assert rows.high.regression_coefficient < -0.4
    assert rows.estimate.adjusted_gap == pytest.approx(0, abs=0.1)
    assert finding.tone == "plain"
    assert "The two methods disagree" in finding.detail


def test_jobs_that_one_group_lacks_are_not_booked_as_a_gap():
    rng, n = np.random.default_rng(0), 1500
    job = rng.integers(150, size=n)
    group = np.where(job < 30, True, (job < 120) & (rng.random(n) < 0.5))
    y = (job >= 30) + 3.0 * (job >= 120) + rng.normal(0, 0.5, n)
    frame = pd.DataFrame({"a": np.where(group, "g", "r"), "job": job, "y": y})
    rows = rows_of(audit(frame, ["job"], outcome={"column": "y"}, categorical=["job"]))
    assert rows.estimate.adjusted_gap == pytest.approx(0, abs=0.08)
    assert "of the group, whose 'job' nobody in the reference has" in rows.note.adjusted_gap


def test_a_control_that_is_the_group_is_refused_and_one_near_it_is_named():
    frame = discrete(2000).assign(same=lambda t: t.a + "!")
    frame["near"] = (frame.a == "g") ^ (frame.index % 8 == 0)
    results = audit(frame, ["same", "e"])
    rows = rows_of(results)
    assert rows.estimate[["adjusted_gap", "regression_coefficient"]].isna().all()
    assert "given 'same'," in findings(results)[0].detail
    assert "give the group away" in findings(audit(frame, ["near", "e"]))[0].detail


def test_a_rule_on_the_controls_leaves_no_gap_and_a_models_features_are_tried():
    frame = lender().head(3000).assign(town=lambda t: (t.a == "g") + t.index % 10 / 8)
    model = {"model": {"use": "logistic"}, "features": ["score", "town"]}
    results = audit(frame, ["score"], {"rule": {"score": "score", "threshold": 0}, "m": model})
    rule = rows_of(results, "rule")
    assert list(rule.loc["adjusted_gap", NUMBERS]) == [0, 0, 0]
    assert "with certainty" in rule.note.regression_coefficient
    assert rows_of(results, "m").estimate.people_in_adjusted_gap == results.measured.intake.held_out
    assert "The features of m give a away." in [finding.headline for finding in findings(results)]


def test_segments_and_intersections_get_their_own_and_copies_add_no_certainty():
    frame = discrete(3000).assign(id=lambda t: t.index, b=lambda t: np.where(t.x, "u", "v"))
    frame["site"] = np.where(frame.index < 20, "tiny", np.where(frame.index % 2, "east", "west"))
    protected = {"a": {"reference": "r"}, "b": {"reference": "u"}}
    results = audit(frame, ["e", "p"], by="site", protected=protected)
    gaps = results.measures.query("measure == 'adjusted_gap'")
    assert set(gaps.segment) == {"", "east", "west"}
    assert gaps[gaps.segment == ""].estimate.count() == 1 + 1 + 3
    east = frame[frame.site == "east"]
    copies = audit(pd.concat([east] * 3, ignore_index=True), ["e", "p"], id="id")
    alone, within = rows_of(copies), rows_of(results, segment="east")
    assert list(alone.loc["adjusted_gap", NUMBERS]) == pytest.approx(
        list(within.loc["adjusted_gap", NUMBERS])
    )


def test_pay_by_a_scale_leaves_no_gap_of_rounding():
    frame = discrete(600).assign(y=lambda t: 50_000.1 + 1000 * t.e)
    rows = rows_of(audit(frame, ["e"], outcome={"column": "y"}))
    for measure in ("adjusted_gap", "regression_coefficient"):
        assert list(rows.loc[measure, [*NUMBERS, "p_value"]]) == [0, 0, 0, 1]


def test_a_slice_of_the_coverage_suite():
    seeds = range(2_000_000, 2_000_003)
    rows = pd.concat(trials(name, seeds, 400_000, adjusted_of) for name in WORLDS)
    assert rows.estimate.notna().all()
    assert rows.covered.mean() >= 0.9
    errors = (rows.estimate - rows.truth) / (rows.high - rows.low) * 3.92
    assert 0.7 < errors.std() < 1.25


def test_a_rare_level_is_not_in_the_table_of_coefficients(pay):
    table = pay[0].assign(occupation=lambda t: t.occupation.mask(t.index == 0, "chief"))
    results = audit(table, CPS, outcome={"column": "wage"}, protected={"gender": {}})
    assert "sales" in set(coefficients(results).level)
    assert not any(b"chief" in content for content in results.files().values())


@pytest.mark.parametrize(
    ("controls", "outcome", "message"),
    [
        (["a"], {"favorable": 1}, "'a' is already data.protected"),
        (["y"], {"favorable": 1}, "'y' is already data.outcome"),
        (["e"], {"favorable": 1, "log": True}, "it is for an amount"),
        (["e"], {"log": True}, "a log needs amounts above 0"),
    ],
)
def test_bad_settings_are_named(controls, outcome, message):
    with pytest.raises(StudyError, match=message):
        audit(discrete(100), controls, outcome={"column": "y"} | outcome)
