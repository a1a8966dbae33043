"""The similarities, the mitigation `lipschitz`, and the studies that ship with them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenhand import StudyError, read_params
from evenhand.individual.similarities import fit_similarities
from evenhand.testing import check_plugin, sample_study, sample_table
from evenhand_plugins.mitigations.lipschitz import Lipschitz
from evenhand_plugins.similarities.fair_subspace import FairSubspace
from evenhand_plugins.similarities.weighted import Weighted
from tests.individual import slow
from tests.support import ROOT, prepared
from tests.systems.studies import Composition, params, table


def between(metric, left, right):
    points, distance = metric.locate(left)
    return distance(points, metric.locate(right)[0]).clip(max=1)


def fitted(frame, similarity, study=None, features=()):
    study = study or {"data": {"protected": {"group": {}}, "features": features}}
    study = study | {"similarities": {"s": similarity}, "decisions": {"d": {"probability": "d"}}}
    study, ready = prepared(frame.assign(d=0.5), study)
    return fit_similarities(ready.people, study)["s"], ready.people


def all_distances(metric, people):
    left, right = np.indices((len(people),) * 2).reshape(2, -1)
    return between(metric, people.take(left), people.take(right)).reshape(len(people), -1)


@pytest.mark.parametrize("plugin", [Weighted, FairSubspace, Lipschitz])
def test_the_contract_is_kept(plugin):
    check_plugin(plugin)


def test_weighted_is_in_plain_units():
    frame = table(hours=[40, 45, 40, 200], degree=["no", "no", "yes", None])
    metric, people = fitted(frame, {"use": "weighted", "weights": {"hours": 0.01, "degree": 0.2}})
    assert_allclose(
        all_distances(metric, people)[:3], slow.exact("0 .05 .2 1; .05 0 .25 1; .2 .25 0 1")
    )


def test_a_blank_number_is_as_far_as_it_could_be():
    frame = table(x=[0, 1, 10, np.nan, np.nan])
    metric, people = fitted(frame, {"use": "weighted", "weights": {"x": 0.01}})
    assert_allclose(all_distances(metric, people)[3], [0.1, 0.09, 0.1, 0, 0])


def test_levels_never_seen_still_match_and_mismatch():
    metric, people = fitted(table(town=list("abb")), {"use": "weighted", "weights": {"town": 0.3}})
    renamed = people.frame.assign(town=people.frame.town.cat.rename_categories(["y", "z"]))
    assert_allclose(all_distances(metric, replace(people, frame=renamed))[1], [0.3, 0, 0])


def test_hundreds_of_levels_take_one_coordinate_and_equal_brute_force(either_search):
    rng = np.random.default_rng(0)
    town, x = rng.integers(0, 500, 1500), rng.random(1500).round(2)
    p = 0.7 * x + 0.12 * rng.random(500)[town]
    frame = table(a=p, x=x, town=[f"town {number}" for number in town])
    weights = {"x": 1, "town": 0.1}
    checked = Composition(frame, params("a", weights=weights)).checked["a"]
    excess, people = slow.audit(p, np.abs(x - x[:, None]) + 0.1 * (town != town[:, None]))
    assert people > 0
    assert (checked.max_excess.low, checked.people_in_violation.low) == (
        pytest.approx(excess),
        people,
    )
    assert len(fitted(frame, {"use": "weighted", "weights": {"town": 0.1}})[0].caps) == 1


@pytest.mark.parametrize("use", ["weighted", "fair-subspace"])
def test_a_similarity_can_be_built_from_the_accepted_columns(use):
    accepted, _ = fitted(sample_table(), {"use": use, "over": "accepted"}, sample_study())
    assert accepted.columns == ("age", "education", "hours")
    assert "region" in fitted(sample_table(), {"use": use}, sample_study())[0].columns
    with pytest.raises(StudyError, match="needs the study's causal section"):
        fitted(sample_table(), {"use": use, "over": "accepted"})


@pytest.mark.parametrize("groups", [2, 20])
def test_fair_subspace_ignores_a_proxy_and_keeps_the_rest(groups):
    rng = np.random.default_rng(0)
    group = rng.integers(0, groups, 6000)
    proxy, skill, other = rng.normal(size=(3, 6000)) + np.outer([2, 0, 0], group % 2)
    frame = table(group=group, proxy=proxy, skill=skill, other=other)
    metric, people = fitted(frame, {"use": "fair-subspace"}, features=["proxy", "skill", "other"])

    def moved(column):
        shifted = people.frame.assign(**{column: people.frame[column] + 1})
        return between(metric, people, replace(people, frame=shifted)).mean()

    assert moved("proxy") < 0.02
    assert (moved("skill"), moved("other")) == pytest.approx((0.5, 0.5), abs=0.02)
    points = metric.points(people)
    assert (
        np.abs(points[group % 2 == 0].mean(axis=0) - points[group % 2 == 1].mean(axis=0)).max()
        < 0.003
    )
    assert 2 * points.var(axis=0).sum() == pytest.approx(1)


def test_fair_subspace_tells_rare_levels_apart_in_few_coordinates():
    frame = table(town=[f"town {n // 2}" for n in range(1000)], x=0.0)
    metric, people = fitted(frame, {"use": "fair-subspace"}, features=["town"])
    assert len(metric.caps) < 30
    sample = people.take(np.arange(0, 1000, 11).repeat(2) + np.resize([0, 1], 182))
    towns = sample.frame.town.cat.codes.to_numpy()
    assert ((all_distances(metric, sample) == 0) == (towns == towns[:, None])).all()


@pytest.mark.parametrize(
    "source",
    [
        {"model": {"use": "logistic"}, "randomized": True},
        {"probability": "rate"},
        {"score": "points", "threshold": 620},
    ],
    ids=["model", "probability", "score"],
)
def test_lipschitz_makes_a_decision_fair_on_new_people_and_keeps_its_mean(source):
    frame = sample_table(4000).assign(rate=lambda f: (f.age / 65) ** 4, points=lambda f: f.age * 13)
    frame.loc[::50, ["rate", "points"]] = np.nan
    plain = source | {"similarity": "merit"}
    decisions = {"plain": plain, "fair": plain | {"mitigation": {"use": "lipschitz"}}}
    study = sample_study() | {"decisions": decisions}
    if "model" not in source:
        del study["data"]["outcome"]
    found = Composition(frame, study)
    assert [checked.verdict for checked in found.checked.values()] == ["unfair", "fair"]
    assert np.nanmean(found.chances["fair"]) == pytest.approx(
        np.nanmean(found.chances["plain"]), abs=0.025
    )
    assert np.nanstd(found.chances["fair"]) > 0.05


def test_lipschitz_needs_to_know_which_similarity():
    study = sample_study()
    study["similarities"]["other"] = {"use": "weighted"}
    study["decisions"] = {
        "fair": {"model": {"use": "logistic"}, "mitigation": {"use": "lipschitz"}}
    }
    with pytest.raises(StudyError, match="give the decision a `similarity`"):
        Composition(sample_table(), study)


@pytest.mark.parametrize("file", ["params.yaml", "src/evenhand/scaffold/examples/ad-slot.yaml"])
def test_in_the_shipped_studies_fair_parts_compose_unfairly_and_a_rule_mends_it(adult, file):
    study = read_params(ROOT / file)
    study["decisions"] = {n: d for n, d in study["decisions"].items() if "similarity" in d}
    del study["gates"]
    found = Composition(adult, study)
    assert {found.checked[name].verdict for name in study["decisions"]} == {"fair"}
    assert all(found.rows[name, "fair_scale"].estimate <= 1 for name in study["decisions"])
    unfair, *mended = found.systems.values()
    assert unfair.verdict == "unfair"
    assert {system.verdict for system in mended} == {"fair"}
    assert unfair.alternatives[0].value == pytest.approx(mended[-1].value)
