"""Every built-in keeps the contract, and `check_plugin` catches each kind of breach."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from evenhand import (
    Check,
    Discovery,
    Edge,
    Estimator,
    Graph,
    Measure,
    Mitigation,
    Model,
    Registry,
    fit_classifier,
)
from evenhand.plugins.kinds import KINDS
from evenhand.plugins.registry import missing_requirements
from evenhand.testing import Breach, check_plugin, sample_table

FEW = sample_table(20)[["age", "hours"]]
OPTIONS = {
    "expert": {"edges": [["group", "education"], ["education", "hired"]]},
    "weighted": {"weights": {"hours": 0.01, "region": 0.2}},
    "fitted": {"estimator": HistGradientBoostingClassifier(max_iter=3).fit(FEW, [0, 1] * 10)},
    "target": {"measure": "disparate_impact", "min": 0.8},
}
BUILT_IN = [offer.plugin for kind in KINDS for offer in Registry().offers(kind)]


@pytest.mark.parametrize("plugin", BUILT_IN, ids=lambda plugin: plugin.name)
def test_a_built_in_keeps_the_contract(plugin):
    assert check_plugin(plugin(**OPTIONS.get(plugin.name, {}))) is None


def model(fit):
    return type("Faulty", (Model,), {"name": "faulty", "fit": lambda self, *given: fit(*given)})


def constant(value):
    return lambda frame: np.full(len(frame), value)


def changes_its_input(features, outcome, weight, rng):
    weight *= 2
    return constant(0.5)


def holds_a_lock(*given):
    lock = threading.Lock()
    return lambda frame: np.full(len(frame), lock.locked())


def reads_known_levels(*given):
    chance = {"north": 0.1, "south": 0.2, "west": 0.3}
    return lambda frame: np.array([chance[level] for level in frame.region])


BREACHES = [
    ("same seed, same result", lambda *_: constant(np.random.default_rng().random())),
    ("same seed, same result", lambda *_: constant(np.random.random() * 0)),  # noqa: NPY002
    ("same seed, same result", lambda x, y, w, rng: lambda frame: rng.random(len(frame))),
    ("same seed, same result", lambda *_: np.random.seed(0) or constant(0.5)),  # noqa: NPY002
    ("inputs unchanged", changes_its_input),
    ("chances within [0, 1]", lambda *_: constant(1.5)),
    ("chances within [0, 1]", lambda *_: constant(np.nan)),
    ("chances within [0, 1]", lambda *_: lambda frame: np.zeros((len(frame), 2))),
    ("no dependence on row order", lambda *_: lambda frame: np.linspace(0, 1, len(frame))),
    ("no dependence on the batch", lambda *_: lambda frame: frame.age / frame.age.max()),
    ("unseen categories", reads_known_levels),
    ("unseen categories", lambda *_: lambda frame: frame.region.cat.codes / 10),
    ("save and load", holds_a_lock),
    ("runs on the sample", lambda *_: 1 / 0),
]


@pytest.mark.parametrize(("clause", "fit"), BREACHES)
def test_a_breach_is_caught(clause, fit):
    with pytest.raises(Breach) as caught:
        check_plugin(model(fit))
    assert f"the model 'faulty' breaks '{clause}'" in str(caught.value)


def weighting(sample, values, theta):
    weights = sample.reweighting(theta)
    mean = sample.weight @ (weights * values)
    return mean + weights * (values - mean)


def imputing(sample, values, theta):
    """The right estimate, with no influence of the fit in its scores."""
    mu = sample.cross_fit(theta.columns).regress_by_group(values, "identity")[theta.b]
    return sample.cross_fit(theta.covariates).regress(mu, "identity", sample.group == theta.a)


def ignoring_weights(sample, values, theta):
    unweighted = replace(sample, weight=np.ones(len(values)))
    scores = weighting(unweighted, values, theta)
    return scores - sample.weight @ scores + scores.mean()


@pytest.mark.parametrize(
    ("clause", "score"),
    [
        ("known effects", lambda s, y, theta: weighting(s, y, theta._replace(covariates=()))),
        ("known effects", lambda s, y, theta: weighting(s, y, theta._replace(a=theta.b))),
        ("known effects", ignoring_weights),
        ("honest intervals", imputing),
        ("same seed, same result", lambda s, y, theta: np.random.default_rng().random(len(y))),
        ("inputs unchanged", lambda s, y, theta: np.multiply(s.weight, 2, out=s.weight)),
        ("a finite score for each person", lambda s, y, theta: y * np.nan),
        ("a finite score for each person", lambda s, y, theta: y.mean()),
    ],
)
def test_an_estimators_breach_is_caught(clause, score):
    class Faulty(Estimator):
        name = "faulty"

        def scores(self, sample, values, link, thetas, rng):
            return [score(sample, values, theta) for theta in thetas]

    with pytest.raises(Breach, match=f"the estimator 'faulty' breaks '{clause}'"):
        check_plugin(Faulty)


def test_a_graph_against_the_tiers_is_caught():
    class Backwards(Discovery):
        name = "backwards"

        def discover(self, people, knowledge, rng):
            return Graph(tuple(people.frame), (Edge("hours", "age"),))

    with pytest.raises(Breach, match="tiers kept"):
        check_plugin(Backwards)


def test_a_check_that_depends_on_row_order_is_caught():
    class First(Check):
        name = "first"

        def check(self, people, chances, rng):
            return [Measure("first", chances[0])]

    with pytest.raises(Breach, match="row order"):
        check_plugin(First)


def test_a_heavy_import_is_caught(tmp_path):
    (tmp_path / "heavy.py").write_text(
        "import scipy\nfrom evenhand import Check, hookimpl\n"
        "class Heavy(Check):\n    name = 'heavy'\n    def check(self, *given): return []\n"
        "@hookimpl\ndef evenhand_checks(): return [Heavy]\n"
    )
    with pytest.raises(Breach, match="its module imports scipy"):
        check_plugin(Registry(tmp_path).find(Check, "heavy"))


def test_a_wrapped_classifier_is_seeded():
    from sklearn.ensemble import ExtraTreesClassifier

    trees = ExtraTreesClassifier(5, min_samples_leaf=5)
    assert check_plugin(model(lambda *given: fit_classifier(trees, *given))) is None


def test_a_wrapped_classifier_that_takes_no_weights_still_feels_them():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    table, rng = sample_table(4000), np.random.default_rng(0)
    features, outcome = table[["age"]].astype(float), np.arange(4000) % 2
    predict = fit_classifier(LinearDiscriminantAnalysis(), features, outcome, 1 + 3 * outcome, rng)
    assert predict(features).mean() == pytest.approx(0.8, abs=0.02)


def test_a_mitigation_that_refuses_everyone_of_blank_group_is_caught():
    class ByGroup(Mitigation):
        name = "by-group"

        def fit(self, people, model, context, rng):
            plain = model.decide(model.fit(people))
            return lambda new: plain(new) * (new.groups["group"].codes >= 0)

    with pytest.raises(Breach, match=r"a blank group .* all of them get 0"):
        check_plugin(ByGroup)


def test_a_requirement_is_met_by_its_module_or_its_distribution():
    needy = type("Needy", (Model,), {"requires": ("sklearn", "scikit-learn", "no_such_module")})
    assert missing_requirements(needy) == ["no_such_module"]
