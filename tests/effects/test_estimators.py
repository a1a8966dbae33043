"""Each estimator against a slow, obvious one, and against a known truth."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from benchmarks.coverage import effects_of, trials
from benchmarks.worlds import WORLDS, coded
from evenhand import Estimator, PluginError, audit
from evenhand_plugins.estimators.robust import Robust
from tests.effects.studies import PARTS, by_measure, discrete, effects, study, theta, with_causal

TIERS = [["x", "a"], ["e"], ["p"]]


@pytest.mark.parametrize("weighted", [False, True])
def test_small_discrete_data_gets_exact_arithmetic(weighted):
    frame = discrete()
    if weighted:
        frame["w"] = np.random.default_rng(1).gamma(2, 1 + frame.y)
    rows = effects(frame, study(TIERS, ["e"], weight="w" if weighted else None))
    chain = [theta(frame, ["x"], held, "r", "g") for held in ([], ["e"], ["e", "p"])]
    expected = {
        "total_effect": theta(frame, ["x"], [], "g", "g") - chain[0],
        "direct_effect": theta(frame, ["x"], ["e", "p"], "g", "r") - chain[0],
        "explained_effect": chain[1] - chain[0],
        "proxy_effect": chain[2] - chain[1],
    }
    assert dict(rows.estimate[list(expected)]) == pytest.approx(expected, abs=1e-12)
    gap = theta(frame, [], [], "g", "g") - theta(frame, [], [], "r", "r")
    assert rows.estimate[PARTS].sum() == pytest.approx(gap, abs=1e-12)


def test_rows_with_counts_are_the_people_they_stand_for():
    frame = discrete()
    counted = effects(frame.value_counts().reset_index(), study(TIERS, ["e"], count="count"))
    numbers = ["estimate", "low", "high"]
    pd.testing.assert_frame_equal(counted[numbers], effects(frame, study(TIERS, ["e"]))[numbers])


@pytest.mark.parametrize("is_amount", [False, True])
def test_regression_agrees_with_statsmodels_and_its_bootstrap(is_amount):
    rng, n = np.random.default_rng(0), 1500
    x, w = rng.normal(size=n), rng.uniform(1, 3, n)
    a = 1.0 * (rng.random(n) < expit(x))
    m = 0.5 * x - a + rng.normal(size=n)
    index = 0.5 * x + m + 0.3 * m**2 - 0.4 * a
    y = 50 + 9 * index + rng.normal(0, 9, n) if is_amount else 1 * (rng.random(n) < expit(index))
    family = sm.families.Gaussian() if is_amount else sm.families.Binomial()

    def plain(rows):
        one, own = np.ones(n), (v[rows] for v in (x, a, m, y, w))
        xs, groups, ms, ys, ws = own

        def fit(target, design, among=slice(None)):
            return sm.GLM(target[among], design[among], family, var_weights=ws[among]).fit()

        base = fit(ys, np.c_[one, groups, xs]).predict(np.c_[one, 0 * one, xs])
        full = fit(ys, np.c_[one, groups, xs, ms])
        imputed = [full.predict(np.c_[one, b * one, xs, ms]) for b in (1, 0)]
        nus = [fit(imputed[s], np.c_[one, xs], groups == s).predict(np.c_[one, xs]) for s in (0, 1)]
        return [np.average(nu - base, weights=ws) for nu in nus]

    outcome = {"column": "y"} | ({} if is_amount else {"favorable": 1})
    params = study([["x", "a"], ["m"]], weight="w", outcome=outcome)
    frame = pd.DataFrame({"x": x, "a": np.where(a, "g", "r"), "m": m, "y": y, "w": w})
    rows = effects(frame, with_causal(params, estimator={"use": "regression"}))
    rows = rows.loc[["direct_effect", "via:m"]]
    assert list(rows.estimate) == pytest.approx(plain(np.arange(n)), rel=1e-4)
    spread = np.std([plain(rng.integers(n, size=n)) for _ in range(150)], axis=0)
    assert list(rows.error) == pytest.approx(spread, rel=0.15)


def test_a_slice_of_the_coverage_suite():
    """The measures of a run move together, so the bounds are wider than the whole table's."""
    rows = pd.concat(trials(name, range(2_000_000, 2_000_015), 400_000) for name in WORLDS)
    assert rows.estimate.notna().all()
    assert 0.93 <= rows.covered.mean() <= 0.975
    assert rows.groupby("world").covered.mean().min() >= 0.88
    assert rows.groupby("measure").covered.mean().min() >= 0.90
    errors = (rows.estimate - rows.truth) / (rows.high - rows.low) * 3.92
    assert errors.groupby(rows.measure).mean().abs().max() < 0.3


@pytest.mark.parametrize("levels", [7, 300])
def test_integer_codes_in_any_order_move_no_effect(levels):
    world, rng = coded(levels), np.random.default_rng(3)
    frame = world.table(rng, 20_000)
    declared = effects(frame.assign(hours="code " + frame.hours.astype(str)), world.study())
    declared = declared[~declared.index.str.startswith("robustness")]
    assert abs(declared.estimate.direct_effect) < 2.5 * declared.error.direct_effect
    for _ in range(3):
        codes = rng.choice(10_000, levels, replace=False)
        recoded = effects(frame.assign(hours=codes[frame.hours]), world.study())
        moved = (recoded.estimate - declared.estimate).dropna().abs()
        assert (moved / declared.error).max() < 0.6


def test_the_papers_estimator_is_fooled_by_the_same_codes():
    """So the test above can fail."""
    world = coded(300)
    frame = world.table(np.random.default_rng(3), 20_000)
    rows = effects(frame, with_causal(world.study(), estimator={"use": "regression"}))
    assert abs(rows.estimate.direct_effect) > 5 * rows.error.direct_effect


def test_a_small_group_in_which_nobody_is_selected_does_not_look_certain():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": ["r"] * 5000 + ["g"] * 20, "m": rng.normal(size=5020)})
    frame["y"] = 1 * (frame.a == "r") * (rng.random(5020) < 0.05)
    total = effects(frame, study([["a"], ["m"]])).loc["total_effect"]
    assert total.estimate < -0.04
    assert total.high > 0  # 20 people at the reference's rate have no success 36% of the time


def test_the_numbers_do_not_depend_on_cores_column_order_or_other_subjects(monkeypatch):
    world = WORLDS["confounded"]
    frame, params = world.table(np.random.default_rng(0)), world.study()
    monkeypatch.setenv("EVENHAND_THREADS", "3")
    first = effects_of(frame, params)
    monkeypatch.setenv("EVENHAND_THREADS", "1")
    pd.testing.assert_frame_equal(effects_of(frame.iloc[:, ::-1], params), first, check_exact=True)
    del params["decisions"]["sighted"]
    fewer = first[first.subject != "sighted"].reset_index(drop=True)
    pd.testing.assert_frame_equal(effects_of(frame, params), fewer, check_exact=True)


class Scaled(Estimator):
    """An outside estimator: a multiple of the `robust` means, for some of them."""

    name = "scaled"
    assumption = "It rests on a multiple."
    by: float = 2

    def scores(self, sample, values, link, thetas, rng):
        return [self.by * own for own in Robust().scores(sample, values, link, thetas, rng)]

    def refusal(self, sample, theta):
        return "p is beyond it" if "p" in theta.columns else ""

    def caveats(self, frame):
        yield f"It scales {len(frame.columns)} columns."


def test_an_outside_estimator_gives_the_effects_and_its_own_words():
    frame, params = discrete(), study(TIERS, ["e"])
    results = audit(frame, with_causal(params, estimator=Scaled()))
    rows, plain = by_measure(results.measures, group="g"), effects(frame, params)
    assert rows.estimate.explained_effect == pytest.approx(2 * plain.estimate.explained_effect)
    assert np.isnan(rows.estimate.direct_effect)
    assert rows.note.direct_effect == "p is beyond it"
    assert dict(results.study.plugins())["causal.estimator"] == Scaled()
    page = results.report()
    assert "It rests on a multiple." in page
    assert "It scales 4 columns." in page


def test_scores_that_are_not_numbers_stop_the_run_under_the_estimators_name():
    broken = Scaled.model_construct(by=np.nan)
    with pytest.raises(PluginError, match="the estimator 'scaled' must score each person"):
        effects(discrete(), with_causal(study(TIERS, ["e"]), estimator=broken))
