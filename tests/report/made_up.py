"""Results made of chosen numbers, and small real studies, for the report's tests."""

from dataclasses import replace
from functools import cache
from string import ascii_uppercase

import numpy as np
import pandas as pd

import evenhand
from evenhand import Measure
from evenhand.host import parse_study
from evenhand.model.measure import Fact

MARKUP = "<img src=absent.png onerror=alert(1)><b id=leak>\"'&amp;</svg></style>{{7*7}}"
TIERS = {"tiers": [["sex", "age"], ["degree", "town"]], "explaining": ["degree"], "stability": 2}
MODEL = {"model": {"use": "logistic"}}


def table(rows=900, groups=("F", "M")):
    rng = np.random.default_rng(0)
    code, age = rng.integers(len(groups), size=rows), rng.integers(20, 24, rows)
    degree, town = (rng.random(rows) < 0.3 + 0.3 * (code % 2) for _ in range(2))
    merit = degree + town + (code % 2) / 2 + (age - 21) / 5 + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "sex": np.array(groups)[code],
            "age": age,
            "degree": np.where(degree, "yes", "no"),
            "town": np.where(town, "north", "south"),
            "pay": (40_000 + 5_000 * merit).round(),
            "chance": 0.2 + 0.1 * (age - 20),
            "offer": 0.9 - 0.2 * degree,
            "hired": np.where(merit > 1, "yes", "no"),
        }
    )


def params(outcome=True, **sections):
    data = {"protected": {"sex": {"reference": "M"}}, "features": ["sex", "age", "degree", "town"]}
    if outcome:
        data["outcome"] = {"column": "hired", "favorable": "yes"}
    return {"data": data, **sections}


@cache
def audit(groups=("F", "M")):
    decisions = {"decision": {"column": "hired", "favorable": "yes"}}
    return evenhand.audit(table(groups=groups), params(outcome=False, decisions=decisions))


@cache
def study():
    mitigated = MODEL | {"mitigation": {"use": "reweighing"}}
    decisions = {"plain": MODEL, "one": mitigated, "two": mitigated}
    return evenhand.audit(table(), params(causal=TIERS, decisions=decisions))


ORIGINS = [
    f"Born abroad, in a country of region {letter}, and naturalized" for letter in ascii_uppercase
]


@cache
def many():
    """26 groups with long names in 120 stores. One group is behind, and women in one store."""
    rng, n = np.random.default_rng(0), 12000
    origin, store, female = rng.integers(26, size=n), rng.integers(120, size=n), rng.random(n) < 0.5
    chance = 0.7 - 0.3 * (origin == 17) - 0.65 * (female & (store == 33))
    frame = pd.DataFrame(
        {
            "origin": np.array(ORIGINS)[origin],
            "sex": np.where(female, "Female", "Male"),
            "store": [f"Store {number}" for number in store],
            "hired": rng.random(n) < chance,
        }
    )
    data = {"protected": {"origin": {}, "sex": {}}, "by": "store", "intersections": False}
    decisions = {"decision": {"column": "hired", "favorable": True}}
    return evenhand.audit(frame, {"data": data, "decisions": decisions})


def changed(results, *changes):
    """Each change is (subject, measure, group, estimate, low, high), or ends in a note instead."""
    rows = {(r.subject, r.measure, r.group): r for r in results.measured.rows}
    for subject, measure, group, *values in changes:
        row = Measure(measure, attribute="sex" if group else "", group=group, subject=subject)
        if isinstance(values[0], str):
            row = row._replace(reason=Fact.of("no_values", notes=(values[0],)))
        else:
            row = row._replace(estimate=values[0], low=values[1], high=values[2], versus="M")
        rows[subject, measure, group] = row
    return with_measured(results, rows=tuple(rows.values()))


def with_measured(results, **fields):
    return replace(results, measured=replace(results.measured, **fields))


def with_paths(results, hidden=(), **fields):
    """The results with other diagnostics for their one comparison; by default, with none."""
    effects = results.measured.effects
    (attribute,) = effects.attributes
    comparison = replace(attribute.comparisons[0], **({"ranges": ()} | fields))
    attribute = replace(attribute, comparisons=(comparison,), hidden=hidden)
    return with_measured(results, effects=replace(effects, attributes=(attribute,)))


def with_gates(results, **gates):
    settings = results.study.model_dump(mode="json", by_alias=True, exclude_none=True)
    return replace(results, study=parse_study(settings | {"gates": gates}))


def system_params():
    return {
        "similarities": {
            "merit": {"use": "weighted", "weights": {"age": 0.1}},
            "schooling": {"use": "weighted", "weights": {"degree": 0.2}},
        },
        "decisions": {
            "a": {"probability": "chance", "similarity": "merit"},
            "b": {"probability": "offer", "similarity": "schooling"},
        },
        "systems": {
            "slot": {"compete": ["a", "b"], "rule": "priority"},
            "mended": {"compete": ["a", "b"], "rule": "cap"},
        },
    }


@cache
def systems():
    return evenhand.audit(table(), params(**system_params()))
