"""The group measures agree with aif360, fairlearn, scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from evenhand import audit
from tests.support import row

STUDY = {
    "data": {"outcome": {"column": "y", "favorable": 1}, "protected": {"g": {"reference": "a"}}},
    "decisions": {"d": {"column": "d", "favorable": 1}},
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    g = rng.choice(["a", "b", "c"], 3000, p=[0.5, 0.3, 0.2])
    y = rng.random(3000) < np.where(g == "a", 0.5, 0.3)
    d = rng.random(3000) < 0.15 + 0.5 * y + 0.2 * (g == "c")
    return pd.DataFrame({"g": g, "y": y * 1, "d": d * 1, "w": rng.uniform(0.2, 3, 3000)})


@pytest.mark.parametrize("weighted", [False, True])
def test_estimates_agree_with_fairlearn_and_aif360(table, weighted):
    from aif360.sklearn import metrics as aif
    from fairlearn import metrics as fl

    study = STUDY | {"data": STUDY["data"] | {"weight": "w" if weighted else None}}
    measures = audit(table, study).measures
    table = table if weighted else table.assign(w=1.0)
    rates = {
        "selection_rate": fl.selection_rate,
        "true_positive_rate": fl.true_positive_rate,
        "false_positive_rate": fl.false_positive_rate,
        "precision": sk.precision_score,
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
    }
    peer = {}
    for group, part in [("", table), *table.groupby("g")]:
        for name, rate in rates.items():
            peer[name, group] = rate(part.y, part.d, sample_weight=part.w)
    best = max(peer["selection_rate", group] for group in "abc")
    for group in "bc":
        pair = table[table.g.isin(["a", group])].set_index("g")
        by_aif = {"prot_attr": "g", "priv_group": "a", "sample_weight": pair.w}
        by_fl = {"sensitive_features": pair.index, "sample_weight": pair.w.to_numpy()}
        y, d = pair.y, pair.d
        peer["parity_difference", group] = aif.statistical_parity_difference(y, d, **by_aif)
        peer["disparate_impact", group] = aif.disparate_impact_ratio(y, d, **by_aif)
        peer["equal_opportunity_difference", group] = aif.equal_opportunity_difference(
            y, d, **by_aif
        )
        peer["equalized_odds_difference", group] = fl.equalized_odds_difference(
            y.to_numpy(), d.to_numpy(), **by_fl
        )
        peer["predictive_parity_difference", group] = (
            peer["precision", group] - peer["precision", "a"]
        )
        peer["impact_ratio", group] = peer["selection_rate", group] / best
    for (name, group), expected in peer.items():
        assert row(measures, "d", name, group).estimate == pytest.approx(expected), (name, group)


def test_intervals_are_wilsons_and_newcombes(table):
    from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

    measures = audit(table, STUDY).measures
    a, b = (table.d[table.g == group] for group in "ab")
    rate, gap = (row(measures, "d", name, "b") for name in ("selection_rate", "parity_difference"))
    wilson = proportion_confint(b.sum(), len(b), method="wilson")
    newcombe = confint_proportions_2indep(b.sum(), len(b), a.sum(), len(a), method="newcomb")
    assert (rate.low, rate.high) == pytest.approx(wilson)
    assert (gap.low, gap.high) == pytest.approx(newcombe)


def test_a_chance_counts_as_its_expected_draws(table):
    quarters = np.random.default_rng(1).integers(0, 5, len(table))
    soft = audit(
        table.assign(p=quarters / 4), STUDY | {"decisions": {"d": {"probability": "p"}}}
    ).measures
    drawn = pd.concat([table.assign(d=(quarters > k) * 1) for k in range(4)])
    hard = audit(drawn, STUDY).measures
    rates = ~soft.measure.isin(
        ["people", "shortfall", "standard_deviations"]
    )  # these grow with the people
    np.testing.assert_allclose(soft.estimate[rates], hard.estimate[rates], atol=1e-10)
