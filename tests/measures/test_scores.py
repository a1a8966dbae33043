"""The measures of a score, and of an amount that is a decision."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, roc_auc_score

from evenhand import Check, Measure, StudyError, audit
from evenhand.groups.formulas import FORMULAS
from evenhand.groups.table import Estimates, GroupTable
from evenhand.host import parse_study
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject
from evenhand.testing import sample_study, sample_table
from tests.support import row

RNG = np.random.default_rng(0)
TABLE = sample_table(900).assign(w=RNG.integers(1, 4, 900), noise=RNG.normal(size=900))
TABLE["good"] = (TABLE.hired == "yes").astype(float).mask(TABLE.index % 17 == 0)
TABLE["p"] = expit(TABLE.good.fillna(0) + TABLE.noise + (TABLE.group == "a") - 1).round(1)
TABLE = TABLE.assign(
    risk=1 - TABLE.p,
    pay=100 * TABLE.age,
    offer=lambda f: f.pay + 300 * (f.group == "a") + 200 * f.noise,
)
DATA = {"outcome": {"column": "good", "favorable": 1}, "protected": ["group"]}
SCORE = {"score": "p", "threshold": 0.5}


def test_they_agree_with_scikit_learn_with_weights_ties_blanks_and_either_direction():
    decisions = {"p": SCORE, "risk": {"score": "risk", "better": "lower", "top": 0.3}}
    found = audit(TABLE, {"data": DATA | {"weight": "w"}, "decisions": decisions}).measures
    for group, own in [("", TABLE), *TABLE.groupby("group")]:
        own = own.dropna(subset="good")
        error = np.average(own.p - own.good, weights=own.w)
        for subject, sign in (("p", 1), ("risk", -1)):
            expected = {
                "auc": roc_auc_score(own.good, own.p, sample_weight=own.w),
                "mean_error": sign * error,
                "calibration_slope": LinearRegression().fit(own[["p"]], own.good, own.w).coef_[0],
            }
            estimates = {name: row(found, subject, name, group).estimate for name in expected}
            assert estimates == pytest.approx(expected)


def test_the_standardized_difference_is_cohen_s_d_and_needs_no_outcome():
    study = {"data": {"protected": ["group"]}, "decisions": {"d": {"score": "age"}}}
    found, (a, b, _) = audit(TABLE, study).measures, (g.age for _, g in TABLE.groupby("group"))
    pooled = ((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / (len(a) + len(b) - 2)
    d = row(found, "d", "standardized_mean_difference", "b").estimate
    assert d == pytest.approx((b.mean() - a.mean()) / pooled**0.5)
    assert not {"auc", "mean_error"} & set(found.measure)


def simulated(trials, size, rng, base, copies=1):
    """Each trial is a segment. Scores are skewed and overconfident; a person may repeat."""
    trial, group = np.divmod(np.arange(trials * 2 * size) // size, 2)
    logit = base + rng.gamma(2, 0.8, len(group)) - 0.7 * group
    truth = (rng.random(len(group)) < expit(0.7 * logit)).astype(float)
    trial, group, p, truth, ids = (
        np.repeat(own, copies) for own in (trial, group, expit(logit), truth, np.arange(len(group)))
    )
    people = People(pd.DataFrame(), {}, np.ones(len(p)), truth, ids=ids if copies > 1 else None)
    table = GroupTable(
        people,
        Subject("d", "decision", p, scores=p, predicts=True),
        parse_study({"data": DATA}).data,
        Groups(("a", "b"), group, 0, ("group",)),
        Groups(tuple(map(str, range(trials))), trial, 0, ("trial",)),
    )
    names = ("auc", "standardized_mean_difference", "mean_error", "calibration_slope")
    with np.errstate(all="ignore"):
        found = {name: FORMULAS[name](table) for name in names}
        return {
            n: f.intervals if isinstance(f, Estimates) else f.intervals() for n, f in found.items()
        }


@pytest.mark.parametrize(("size", "base", "copies"), [(40, -1.5, 1), (200, -5, 1), (80, -1.5, 3)])
def test_the_intervals_cover(size, base, copies):
    rng = np.random.default_rng(1)
    truth = simulated(1, 300_000, rng, base)
    for name, (_, low, high) in simulated(1000, size, rng, base, copies).items():
        value = truth[name].estimate[0, 1]
        covered = ((low[:, 1] <= value) & (value <= high[:, 1])).mean()
        assert 0.93 <= covered <= 0.99, name


def test_the_curve_is_the_impact_ratio_of_each_cut_off_and_is_drawn():
    results = audit(TABLE, {"data": DATA, "decisions": {"d": SCORE}})
    (curves,) = results.measured.curves
    cuts = np.sort(TABLE.p.unique())[::-1]
    by_share = {round((TABLE.p >= cut).mean(), 9): cut for cut in cuts}
    assert len(curves.shares) >= 7
    for share, ratio in zip(curves.shares, curves.ratios["b"], strict=True):
        rates = (TABLE.p >= by_share[round(share, 9)]).groupby(TABLE.group).mean()
        assert ratio == pytest.approx(rates["b"] / rates.max())
    assert "The impact ratio at every cut-off, by group" in results.report()


def test_a_check_that_asks_gets_the_scores():
    class Highest(Check):
        name = "highest"

        def check(self, people, chances, rng, scores):
            yield Measure.exact("highest", -1 if scores is None else scores.max())

    study = {"data": DATA, "decisions": {"d": {"score": "age"}}, "checks": {"c": Highest()}}
    found = audit(TABLE, study).measures
    assert [row(found, s, "highest").estimate for s in ("outcome", "d")] == [-1, TABLE.age.max()]


def test_an_amount_gets_gaps_errors_and_path_effects():
    study = {
        "data": {"outcome": {"column": "pay"}, "protected": ["group"]},
        "causal": sample_study()["causal"] | {"stability": 0},
        "decisions": {"offer": {"amount": "offer", "better": "lower"}},
    }
    results, b = audit(TABLE, study), TABLE[TABLE.group == "b"]
    expected = {
        "parity_difference": b.offer.mean() - TABLE.offer[TABLE.group == "a"].mean(),
        "mean_error": (b.offer - b.pay).mean(),
        "mean_absolute_error": mean_absolute_error(b.pay, b.offer),
    }
    found = {name: row(results.measures, "offer", name, "b").estimate for name in expected}
    assert found == pytest.approx(expected)
    direct = row(results.measures, "offer", "direct_effect", "b")
    assert direct.low < -300 < direct.high < 0
    assert "offer, where lower is better" in results.report()
    with pytest.raises(StudyError, match="an amount, not a chance"):
        decisions = study["decisions"] | {"d": SCORE}
        audit(TABLE, study | {"decisions": decisions, "systems": {"s": {"all_of": ["offer", "d"]}}})


def test_a_score_that_reads_no_protected_column_has_no_direct_effect():
    table = TABLE.assign(blind=np.sin(TABLE.age) + (TABLE.education == "degree"))
    blind = {"score": "blind", "threshold": 0.6}
    decisions = {"declared": blind | {"reads": ["age", "education"]}}
    study = sample_study() | {"decisions": decisions}
    effect = row(audit(table, study).measures, "declared", "direct_effect", "b")
    assert (effect.estimate, effect.low, effect.high) == (0, 0, 0)
    # A declaration that the table contradicts is not believed.
    table["blind"] += table.group == "a"
    assert row(audit(table, study).measures, "declared", "direct_effect", "b").high < 0
