import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectFdr
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand
from evenhand import Groups, People, StudyError
from evenhand.kit import auc_change, impact_ratio_changes
from tests.support import row

USE = {"use": "alternatives", "trials": 4}


def table(rows=8000, seed=0, shift=1.5):
    """`postcode` says a little about the outcome, and with `shift` much about the sex."""
    rng = np.random.default_rng(seed)
    female, minority = rng.random((2, rows)) < [[0.5], [0.3]]
    skill, postcode = rng.normal(size=rows), rng.normal(size=rows) - shift * female
    outcome = rng.random(rows) < expit(2 * skill + 0.45 * postcode)
    groups = {"sex": np.where(female, "f", "m"), "race": np.where(minority, "b", "w")}
    return pd.DataFrame(groups | {"skill": skill, "postcode": postcode, "outcome": outcome * 1})


def audit(frame, options=None, seed=0, holdout=0.3, **decision):
    plain = {"model": {"use": "logistic"}, "features": ["sex", "skill", "postcode"]} | decision
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"sex": {"reference": "m"}, "race": {"reference": "w"}},
        "holdout": holdout,
    }
    fair = plain | {"mitigation": USE | (options or {})}
    plain.pop("attribute", None)
    return evenhand.audit(
        frame, {"seed": seed, "data": data, "decisions": {"plain": plain, "fair": fair}}
    )


def search_of(results):
    return results.measured.subjects["fair"].search


def finding(results):
    (found,) = (f for f in evenhand.findings(results) if f.topic == "alternatives")
    return found


@pytest.fixture(scope="module")
def found():
    return audit(table(), threshold=0.6)


def test_its_choice_keeps_its_word_on_fresh_people(found):
    fresh = table(40_000, seed=1)
    plain, fair = (found.policy(n).predict_proba(fresh)[:, 1] for n in ("plain", "fair"))
    women = fresh.sex == "f"
    before, after = (own[women].mean() / own[~women].mean() for own in (plain, fair))
    assert after > before + 0.1
    assert fair.mean() == pytest.approx(plain.mean(), abs=0.01)
    assert set(found.policy("fair").columns) == {"skill", "postcode"}
    gain = row(found.measures, "fair", "improvement:impact_ratio", "f")
    assert gain.low < after - before < gain.high
    assert (
        row(found.measures, "fair", "improvement:auc").high > -0.01 * search_of(found).baseline.auc
    )
    assert row(found.measures, "fair", "reads_protected").estimate == 0


def test_a_forest_that_knows_its_training_people_by_heart_keeps_its_rate_too():
    forest = {"use": "random-forest", "trees": 20, "min_leaf": 1}
    results = audit(
        table(4000), {"kinds": ["features"], "max_loss": 0.2}, model=forest, threshold=0.7
    )
    assert search_of(results).chosen
    fresh = table(10_000, seed=1)
    plain, fair = (results.policy(n).predict_proba(fresh)[:, 1].mean() for n in ("plain", "fair"))
    assert fair == pytest.approx(plain, abs=0.02)


def test_the_report_says_what_was_searched(found):
    search = search_of(found)
    assert {c.kind for c in search.candidates} == {"features", "hyperparameters", "penalty"}
    assert all("sex" in c.dropped for c in search.candidates)
    assert finding(found).headline == "fair is a less discriminatory alternative, by sex."
    assert f"tried {len(search.candidates)} models" in finding(found).detail
    assert "It was trained on the groups" in finding(found).detail
    assert "The frontier for fair, by race" in found.report()
    before, after = (
        row(found.measures, n, "impact_ratio", "f").estimate for n in ("plain", "fair")
    )
    assert f"goes from {before:.2f} to {after:.2f}" in finding(found).brief


def test_the_same_seed_gives_the_same_search_on_any_number_of_cores(found, monkeypatch):
    monkeypatch.setenv("EVENHAND_THREADS", "3")
    assert search_of(audit(table(), threshold=0.6)) == search_of(found)


def test_the_held_out_people_have_no_part_in_the_choice():
    frame, split = (
        table(2000).assign(part=["train", "test"] * 1000),
        {"column": "part", "test": ["test"]},
    )
    changed, held_out = frame.copy(), frame.part == "test"
    changed.loc[held_out, "outcome"] = 1 - frame.outcome[held_out]
    changed.loc[held_out, "postcode"] = 0
    assert search_of(audit(changed, holdout=split)) == search_of(audit(frame, holdout=split))


def test_under_top_it_fills_the_same_seats_and_can_leave_the_group_out_of_training():
    results = audit(table(), {"kinds": ["features"], "max_loss": 0.05}, top=0.3)
    assert search_of(results).chosen.dropped == ("sex", "postcode")
    assert {c.kind for c in search_of(results).candidates} == {"features"}
    rates = [row(results.measures, name, "selection_rate").estimate for name in ("plain", "fair")]
    assert rates[0] == pytest.approx(rates[1])
    assert "in training or when it decides" in finding(results).detail


def test_it_searches_around_a_users_own_pipeline_and_leaves_that_as_it_was():
    past = table(seed=2)
    columns = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    pipeline = make_pipeline(columns, LogisticRegression())
    pipeline.fit(past[["sex", "skill", "postcode"]], past.outcome)
    coefficients = pipeline[-1].coef_.copy()
    model = {"use": "fitted", "estimator": pipeline, "unseen": True}
    results = audit(table(), model=model | {"clone": True})
    assert finding(results).headline == "fair is a less discriminatory alternative, by sex."
    tuned = [c for c in search_of(results).candidates if c.kind == "hyperparameters"]
    assert {name for c in tuned for name, _ in c.options} == {"logisticregression__C"}
    assert len({c.auc for c in tuned}) > 1
    fresh = table(20_000, seed=1)
    fair = results.policy("fair").predict_proba(fresh.drop(columns=["sex", "race"]))[:, 1]
    own = pipeline.predict(fresh[["sex", "skill", "postcode"]])
    assert fair.mean() == pytest.approx(own.mean(), abs=0.01)
    assert (pipeline[-1].coef_ == coefficients).all()
    with pytest.raises(StudyError, match="clone: true"):
        audit(table(300), model=model)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "space", "names"),
    [
        (GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=2), None, {"C"}),
        (
            make_pipeline(SelectFdr(alpha=0.5), RidgeClassifier(50)),
            None,
            {"ridgeclassifier__alpha"},
        ),
        (KNeighborsClassifier(), None, {"n_neighbors"}),
        (MLPClassifier(max_iter=5), {"hidden_layer_sizes": [[2], [3, 3]]}, {"hidden_layer_sizes"}),
        (GaussianNB(), None, set()),
    ],
    ids=["grid search", "pipeline", "neighbours", "a space of lists", "none"],
)
def test_a_users_estimator_is_refitted_with_other_hyperparameters(estimator, space, names):
    past, features = table(300, seed=2), ["skill", "postcode"]
    model = {"use": "fitted", "estimator": estimator.fit(past[features], past.outcome)}
    options = {"kinds": ["features", "hyperparameters"], "space": space, "folds": 2}
    results = audit(
        table(600), options, model=model | {"clone": True, "unseen": True}, features=features
    )
    tuned = [c for c in search_of(results).candidates if c.kind == "hyperparameters"]
    assert {name for c in tuned for name, _ in c.options} == names
    if names:
        assert len({c.auc for c in tuned}) > 1
    else:
        assert "No hyperparameters were tried" in " ".join(results.measured.subjects["fair"].notes)


def test_a_gain_for_one_attribute_is_not_bought_from_another():
    frame = table()
    minority = frame.race == "b"
    frame["skill"] -= 0.8 * minority  # which their postcodes make up for
    frame["postcode"] += 2.5 * minority
    search = search_of(audit(frame, {"kinds": ["features"], "max_loss": 0.1}, attribute="sex"))
    (blind,) = (c for c in search.candidates if c.dropped == ("sex", "postcode"))
    assert blind.ratios[0] > search.baseline.ratios[0] + 0.1
    assert blind.objection == "harm"
    assert search.chosen is None


def test_where_the_groups_are_alike_none_is_found_and_the_decision_stands():
    runs = [audit(table(1000, seed, shift=0), seed=seed) for seed in range(5)]
    assert not any(search_of(results).chosen for results in runs)
    assert finding(runs[0]).headline.startswith("No less discriminatory alternative was found")
    assert row(runs[0].measures, "fair", "improvement:accuracy").estimate == 0


@pytest.mark.parametrize(
    ("options", "decision", "message"),
    [
        ({}, {"randomized": True}, "at one selection rate"),
        ({}, {"features": ["sex"]}, "every feature is protected"),
        ({}, {"threshold": 0}, "everyone or nobody"),
        ({"space": {"penalti": [1]}}, {}, "space.penalti.*Did you mean 'penalty'"),
        ({"space": {"penalty": [1]}, "kinds": ["penalty"]}, {}, "space.*not used unless"),
        ({"space": {"penalty": [-1]}}, {}, "space.penalty.*greater than 0"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(options, decision, message):
    with pytest.raises(StudyError, match=message):
        audit(table(300), options, **decision)


def test_paired_changes_agree_with_scikit_learn_and_with_their_spread_over_samples():
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        ids = np.arange(300).repeat(2)  # each person has two equal rows
        codes, skill = rng.integers(3, size=300)[ids], rng.normal(size=300)[ids]
        before = (skill - codes / 2).round(1)
        after = (skill + rng.normal(size=300)[ids] / 2 - codes / 3).round(1)
        outcome, weight = (
            (rng.random(300)[ids] < expit(2 * skill)) * 1.0,
            rng.uniform(1, 3, 300)[ids],
        )
        groups = Groups(("a", "b", "c"), codes, 0, ("g",))
        people = People(pd.DataFrame(index=range(600)), {}, weight, outcome, ids=ids)
        auc = auc_change(people, before, after)
        ratio = impact_ratio_changes(
            people, groups, np.ones(3, bool), 1.0 * (before > 0), 1.0 * (after > 0)
        )
        found.append(
            [auc.after - auc.before, ratio.after[2] - ratio.before[2], auc.error, ratio.error[2]]
        )
    assert auc.after == pytest.approx(roc_auc_score(outcome, after, sample_weight=weight))
    changes, errors = np.split(np.array(found), 2, axis=1)
    assert errors.mean(axis=0) == pytest.approx(changes.std(axis=0), rel=0.15)


def test_rivals_at_different_rates_are_never_ranked_without_saying_so():
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"sex": {}},
        "features": ["skill"],
    }

    def detail(*tops):
        decisions = {f"d{k}": {"model": {"use": "logistic"}, "top": t} for k, t in enumerate(tops)}
        results = evenhand.audit(table(3000), {"data": data, "decisions": decisions})
        return " ".join(f.detail for f in evenhand.findings(results) if f.topic == "decisions")

    assert "not compared at one selection rate" in detail(0.3, 0.6)
    assert "selection rate" not in detail(0.3, 0.31)
