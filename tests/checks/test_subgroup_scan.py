import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

import evenhand
from benchmarks.scan_alarms import DECISIONS, p_values
from evenhand import Groups, People
from evenhand_plugins.checks.subgroup_scan import SubgroupScan
from tests.support import row


def crowd(rows, seed=0, outcome=False, weight=None):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": pd.Categorical(rng.choice(["f", "m"], rows)),
            "region": pd.Categorical(rng.choice(["east", "north", "south", "west"], rows)),
            "job": pd.Categorical(rng.choice(["a", "b", "c"], rows)),
            "age": rng.integers(20, 70, rows).astype(float),
        }
    )
    sex = Groups(("f", "m"), frame.sex.cat.codes.to_numpy().astype(np.intp), 1, ("sex",))
    labels = (rng.random(rows) < np.where(frame.job == "a", 0.2, 0.6)) * 1.0 if outcome else None
    weights = weight(frame, rng) if weight else np.ones(rows)
    return People(frame, {"sex": sex}, weights, labels, ("region", "job", "age")), rng


def scan(people, chances, against="same-outcome", **options):
    rows = SubgroupScan(against=against, **options).check(
        people, np.asarray(chances, float), np.random.default_rng(0)
    )
    return {found.measure.removeprefix("subgroup_"): found for found in rows}


def planted(people):
    return ((people.frame.sex == "f") & (people.frame.region == "south")).to_numpy()


@pytest.mark.parametrize("randomized", [False, True])
@pytest.mark.parametrize("outcome", [False, True])
def test_it_finds_a_planted_subgroup(outcome, randomized):
    people, rng = crowd(6000, outcome=outcome)
    chances = 0.4 + (0.4 * people.outcome if outcome else 0) - 0.3 * planted(people)
    chances = chances if randomized else rng.random(len(people)) < chances
    found = scan(people, chances)
    assert found["people"].note == "region is south and sex is f"
    assert found["people"].estimate == planted(people).sum()
    assert found["rate"].estimate == pytest.approx(chances[planted(people)].mean())
    assert found["p_value"].estimate < 0.001
    assert found["difference"].low < -0.3 * 7 / 8 < found["difference"].high < 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("outcome", [False, True])
def test_it_gives_the_answer_of_aif360(outcome, seed):
    from aif360.detectors.mdss.MDSS import MDSS
    from aif360.detectors.mdss.ScoringFunctions import Bernoulli

    people, rng = crowd(800, seed, outcome)
    strata = people.outcome if outcome else np.zeros(800)
    selected = pd.Series(rng.random(800) < 0.4 + 0.3 * strata - 0.25 * planted(people), dtype=float)
    columns = people.frame[["sex", "region", "job"]].astype(str)
    expected = selected.groupby(strata).transform("mean")
    subset, score = MDSS(Bernoulli(direction="negative")).scan(columns, expected, selected, 1.0, 3)
    found = scan(people, selected, columns=list(columns))
    assert found["score"].estimate == pytest.approx(score, abs=1e-3)
    assert found["people"].estimate == columns[list(subset)].isin(subset).all(axis=1).sum()


def test_it_nearly_always_finds_the_best_of_all_subgroups_even_in_noise():
    hits = 0
    for seed in range(20):
        people, rng = crowd(500, seed)
        selected = rng.random(500) < 0.5
        choices = [
            [
                (people.frame[name].isin(values).to_numpy(), size % len(levels))
                for levels in [people.frame[name].cat.categories]
                for size in range(1, len(levels) + 1)
                for values in itertools.combinations(levels, size)
            ]
            for name in ("sex", "region", "job")
        ]
        best, p = 0.0, selected.mean()
        for choice in itertools.product(*choices):
            inside = selected[np.all([mask for mask, _ in choice], axis=0)]
            if len(inside) >= 10 and (q := inside.mean()) < p:
                ratio = len(inside) * (xlogy(q, q / p) + xlogy(1 - q, (1 - q) / (1 - p)))
                best = max(best, ratio - 0.3 * sum(size for _, size in choice))
        options = {"columns": ["sex", "region", "job"], "penalty": 0.3, "permutations": 19}
        score = scan(people, selected, **options)["score"].estimate
        assert score <= best + 1e-6
        hits += score > best - 1e-6
    assert hits >= 19


@pytest.mark.parametrize(
    "weight", [None, lambda frame, rng: rng.lognormal(np.where(frame.sex == "f", 1.0, 0.0), 0.7)]
)
def test_chance_is_called_a_finding_no_more_often_than_the_level(weight):
    found = []
    for seed in range(100):
        people, rng = crowd(400, seed, outcome=True, weight=weight)
        selected = rng.random(400) < 0.2 + 0.6 * people.outcome
        found.append(scan(people, selected, permutations=19, restarts=2)["p_value"].estimate)
    assert np.mean(np.array(found) <= 0.05) <= 0.1
    assert 0.35 < np.mean(found) < 0.7


def test_a_gap_that_the_outcome_explains_shows_only_against_everyone():
    people, rng = crowd(6000, outcome=True)
    selected = rng.random(6000) < 0.1 + 0.8 * people.outcome
    assert scan(people, selected)["p_value"].estimate > 0.05
    assert scan(people, selected, against="everyone")["people"].note == "job is a"
    assert scan(people, people.outcome)["people"].note == "job is a"


def test_amounts_ranges_blanks_and_the_other_direction():
    people, rng = crowd(6000)
    people.frame.loc[:599, "age"] = np.nan
    favoured = (people.frame.age.isna() | (people.frame.age >= 60)).to_numpy()
    found = scan(people, rng.normal(40_000 + 20_000 * favoured, 5000), direction="better")
    assert found["people"].note == "age is at least 60 or blank"
    assert "share above the median" in found["p_value"].note
    assert found["difference"].low > 0.4


def test_weights_count():
    people, rng = crowd(4000, weight=lambda frame, rng: rng.uniform(1, 9, len(frame)))
    selected = rng.random(4000) < 0.6 - 0.5 * planted(people) * (people.weight > 4)
    found, inside = scan(people, selected), planted(people)
    assert found["rate"].estimate == pytest.approx(
        np.average(selected[inside], weights=people.weight[inside])
    )


@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_equal_treatment_names_nobody(chance):
    found = scan(crowd(200)[0], np.full(200, chance))
    assert (found["p_value"].estimate, found["people"].estimate) == (1, 0)
    assert np.isnan(found["difference"].estimate) and found["difference"].note


def test_too_few_people_to_tell_apart():
    people, _ = crowd(1)
    assert np.isnan(scan(people, [1])["p_value"].estimate)
    for rows in (2, 25):
        assert scan(crowd(rows)[0], np.arange(rows) % 2, "like-people")["p_value"].estimate > 0.05
    people, _ = crowd(500)
    found = scan(people, np.arange(500) >= 3, penalty=0, min_people=25, permutations=19)
    assert found["people"].estimate >= 25


def test_two_scans_in_a_study_with_cut_ages():
    people, rng = crowd(5000)
    frame = people.frame.assign(hired=rng.random(5000) < 0.6 - 0.4 * (people.frame.age >= 57))
    study = {
        "data": {"protected": {"age": {"cuts": [57]}}, "features": ["job"]},
        "decisions": {"live": {"column": "hired", "favorable": True}},
        "checks": {
            "all": {"use": "subgroup-scan"},
            "place": {
                "use": "subgroup-scan",
                "columns": ["region"],
                "against": "everyone",
                "prefix": "place",
            },
        },
    }
    results = evenhand.audit(frame, study)
    measures = results.measures
    assert "People whose age is 57 and over fare worse than like people." in " ".join(
        str(results).split()
    )
    assert "subgroup_p_value" not in results.report()
    assert row(measures, "live", "subgroup_people").note == "age is 57 and over"
    assert row(measures, "live", "place_p_value").estimate > 0.05


@pytest.mark.parametrize("decision", list(DECISIONS)[:2])
def test_by_default_a_decision_on_merit_is_not_accused_though_merit_differs_by_group(decision):
    assert p_values(decision, 3000, 4).min() > 0.05


@pytest.mark.parametrize("direction", ["worse", "better"])
def test_by_default_it_finds_where_a_protected_group_trails_like_people(direction):
    people, rng = crowd(8000, outcome=True)
    older = ((people.frame.sex == "f") & (people.frame.age >= 50)).to_numpy()
    chances = 0.35 + 0.4 * people.outcome + 0.2 * (people.frame.job == "b") - 0.3 * older
    found = scan(people, rng.random(8000) < chances, "like-people", direction=direction)
    sex, truth = ("f", -0.3) if direction == "worse" else ("m", 0.3)
    assert found["people"].note == f"sex is {sex} and age is at least 50"
    assert found["p_value"].estimate < 1e-6
    assert found["difference"].low < truth < found["difference"].high


def test_a_persons_repeated_rows_are_no_further_evidence():
    people, rng = crowd(60)
    selected, rows = rng.random(60) < 0.5, np.arange(60).repeat(40)
    repeated = replace(people.take(rows), ids=rows)
    assert scan(repeated, selected[rows], "like-people")["p_value"].estimate > 0.05


def test_a_finding_names_no_rare_value_and_no_small_subgroup():
    people, rng = crowd(3000)
    people.frame["pay"] = rng.normal(41_000, 9_000, 3000)
    people.frame["name"] = pd.Categorical([f"N{n}" if n < 900 else "none" for n in range(3000)])
    people = replace(people, min_group=40)
    rich = scan(people, people.frame.pay < 47_000, columns=["pay"])["people"].note
    assert rich.startswith("pay is at least ") and rich.endswith("000")
    named = scan(people, np.arange(3000) >= 900, columns=["name"])
    assert named["people"].note == "name is a rare value"
    few = scan(people, ~(planted(people) & (people.frame.age < 22)), permutations=19)
    assert not 0 < few["people"].estimate < 40
