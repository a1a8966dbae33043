"""Groups that are known only as probabilities."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import evenhand
from benchmarks.probabilities import borrowers, coverage, study
from evenhand import StudyError
from evenhand.host import parse_study
from evenhand.report.excerpts import findings
from tests.support import row


@pytest.fixture(scope="module")
def frame():
    return borrowers(np.random.default_rng(0), 3000).assign(y=lambda f: f.result * 1.0)


def whole(results):
    return results.measures.query("segment == ''")


def test_the_estimates_are_those_of_statsmodels_and_of_weighting(frame):
    frame = frame.assign(branch=frame.branch % 5)
    measures = whole(evenhand.audit(frame, study(data={"weight": "weight", "by": "branch"})))
    for measure, terms in (("parity_difference", ""), ("pooled_gap", " + C(branch)")):
        fit = smf.wls(f"y ~ p_b + p_c{terms}", frame, weights=frame.weight).fit(cov_type="HC3")
        found = row(measures, "outcome", measure, "b")
        assert found.estimate == pytest.approx(fit.params.p_b)
        assert [found.low, found.high] == pytest.approx(list(fit.conf_int().loc["p_b"]), abs=1e-3)
    a, b = (np.average(frame.y, weights=frame.weight * frame[p]) for p in ("p_a", "p_b"))
    assert row(measures, "outcome", "weighted:parity_difference", "b").estimate == pytest.approx(
        b - a
    )
    assert row(measures, "outcome", "weighted:impact_ratio", "b").estimate == pytest.approx(b / a)
    assert measures.query("measure == 'people' and group != ''").estimate.sum() == 3000


def test_certain_probabilities_give_the_figures_of_known_groups(frame):
    known = frame[["p_a", "p_b", "p_c"]].idxmax(axis=1).str[-1]
    frame = frame.assign(**{f"p_{g}": (known == g) * 1.0 for g in "abc"}, branch=frame.branch % 3)
    probable = evenhand.audit(frame, study(data={"by": "branch"})).measures
    data = {"by": "branch", "protected": {"origin": {"reference": "a"}}}
    exact = evenhand.audit(frame.assign(origin=known), study(data=data)).measures
    probable["measure"] = probable.measure.str.removeprefix("weighted:")
    both = probable.dropna(subset="estimate").merge(
        exact, on=["segment", "attribute", "group", "measure"]
    )
    assert {"impact_ratio", "pooled_gap", "selection_rate"} < set(both.measure)
    np.testing.assert_allclose(both.estimate_x, both.estimate_y, atol=1e-3)
    np.testing.assert_allclose(both.low_x, both.low_y, atol=0.02)


def test_the_intervals_cover():
    assert all(0.92 <= share <= 0.98 for share in coverage({"people": 600}, 200))


def lending(rates):
    """Two neighbourhoods of 20,000, which are 30% and 70% Hispanic, and approve at these rates."""
    cells = [
        (p, 1 - p, result, round(20_000 * share))
        for p, rate in zip((0.3, 0.7), rates, strict=True)
        for result, share in (("yes", rate), ("no", 1 - rate))
    ]
    origin = {"probabilities": {"Hispanic": "p", "Other": "q"}, "reference": "Other"}
    return evenhand.audit(
        pd.DataFrame(cells, columns=["p", "q", "approved", "n"]),
        {
            "data": {"protected": {"origin": origin}, "count": "n"},
            "decisions": {"loan": {"column": "approved", "favorable": "yes"}},
            "gates": {
                measure: {"subject": "loan", "measure": measure, "min": 0.8}
                for measure in ("impact_ratio", "disparate_impact")
            },
        },
    )


@pytest.mark.parametrize(
    ("rates", "tone", "status"),
    [
        ((0.6, 0.6), "good", "pass"),
        ((0.65, 0.55), "unsure", "inconclusive"),
        ((0.6, 0.25), "bad", "fail"),
    ],
)
def test_a_verdict_needs_both_estimates(rates, tone, status):
    results = lending(rates)
    assert next(own for own in findings(results) if own.topic == "gap").tone == tone
    assert {gate.status for gate in results.gates} == {status}


def test_the_report_gives_the_range_and_both_assumptions():
    page = lending((0.65, 0.55)).report()
    assert "is 4.0 to 25.0 points lower for Hispanic than for Other" in page
    assert "regression estimate is right if" in page and "weighted estimate is right if" in page


def test_what_needs_a_known_group_is_refused_and_known_groups_keep_everything(frame):
    frame = frame.assign(sex=np.resize(["F", "M"], 3000), x=frame.y + frame.weight, blank=np.nan)
    frame.loc[:9, ["p_a", "p_b", "p_c"]] = np.nan
    params = study(data={"features": ["x"], "by": "branch"})
    params["data"]["protected"]["sex"] = {"reference": "M"}
    model = {"model": {"use": "logistic"}}
    params["decisions"] = {"model": model, "fair": model | {"mitigation": {"use": "reweighing"}}}
    params["systems"] = {"both": {"stages": ["model", "fair"]}}
    results = evenhand.audit(frame, params)
    measures = whole(results)
    for subject, measure in (("model", "equal_opportunity_difference"), ("both", "gap_at:fair")):
        assert "needs each person's group" in row(measures, subject, measure, "b").note
        assert np.isfinite(row(measures, subject, measure, "F").estimate)
    assert row(measures, "outcome", "people_unknown_group", attribute="origin").estimate == 10
    assert "in no intersection" in results.report() and "origin" in str(results)
    assert len(results.policy("fair").predict(frame[["x"]])) == 3000


@pytest.mark.parametrize(
    "section",
    [
        {"causal": {"tiers": [["origin"], ["weight"]]}},
        {"decisions": {"d": {"score": "weight", "mitigation": {"use": "reject-option"}}}},
    ],
)
def test_a_study_that_needs_a_known_group_is_refused(section):
    with pytest.raises(StudyError, match="'origin' is known only as probabilities"):
        parse_study(study() | section)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(p_a=100 * f.p_a), "Divide percentages by 100"),
        (lambda f: f.assign(p_a=0.0), "must sum to 1"),
        (lambda f: f.assign(p_a=0.0, p_b=0.0, p_c=0.0), "in every row"),
    ],
)
def test_bad_probabilities_are_refused(frame, change, message):
    with pytest.raises(StudyError, match=message):
        evenhand.audit(change(frame), study())


def test_probabilities_that_never_vary_give_no_verdict(frame):
    gates = {"gates": {"g": {"subject": "outcome", "measure": "impact_ratio", "min": 0.8}}}
    results = evenhand.audit(frame.assign(p_a=0.5, p_b=0.3, p_c=0.2), study() | gates)
    assert "too alike" in row(results.measures, "outcome", "parity_difference", "b").note
    assert not results.passed
    assert "good" not in {own.tone for own in findings(results)}


@pytest.mark.parametrize("amount", [False, True])
def test_the_regression_coefficients_are_those_of_statsmodels(amount):
    frame = borrowers(np.random.default_rng(1), 1500, amount).assign(y=lambda f: f.result * 1.0)
    results = evenhand.audit(frame, study(amount, {"controls": ["weight"]}))
    family = sm.families.Gaussian() if amount else sm.families.Binomial()
    copies = frame.melt(["y", "weight"], ["p_a", "p_b", "p_c"], "origin", "share")
    fits = {
        "": smf.glm("y ~ p_b + p_c + weight", frame, family=family).fit().params.p_b,
        "weighted:": smf.glm("y ~ origin + weight", copies, family=family, var_weights=copies.share)
        .fit()
        .params["origin[T.p_b]"],
    }
    for method, expected in fits.items():
        found = row(results.measures, "outcome", f"{method}regression_coefficient", "b")
        assert found.estimate == pytest.approx(expected, abs=1e-6)
        assert found.high < 0
    assert "needs each person's group" in row(results.measures, "outcome", "adjusted_gap", "b").note
    assert "A conventional regression gives" in results.report()


def test_with_logs_a_ratio_is_that_of_the_geometric_means():
    frame = borrowers(np.random.default_rng(2), 900, amount=True).assign(
        pay=lambda f: 9e4 * f.result
    )
    outcome = {"column": "pay", "log": True, "better": "higher"}
    measures = evenhand.audit(frame, study(data={"outcome": outcome})).measures
    fit = smf.ols("np.log(pay) ~ p_b + p_c", frame).fit(cov_type="HC3")
    for measure in ("disparate_impact", "impact_ratio"):
        assert row(measures, "outcome", measure, "b").estimate == pytest.approx(
            np.exp(fit.params.p_b)
        )
    found = row(measures, "outcome", "disparate_impact", "b")
    assert [found.low, found.high] == pytest.approx(list(np.exp(fit.conf_int().loc["p_b"])))
