"""The learner behind the nuisance models, against functions that are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from evenhand import Sample
from evenhand.nuisance.additive import fit_additive
from evenhand.nuisance.bins import BinnedColumn
from evenhand.nuisance.learner import NuisanceLearner

PEOPLE = 4000
SHAPES = {
    "line": lambda t: t.x - 0.5 * t.z,
    "curve": lambda t: 1.5 * np.sin(2 * t.x) + t.z.abs(),
    "codes": lambda t: 1.5 * np.sin(t.code**2),
    "product": lambda t: t.x * t.z,
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.uniform(-2, 2, (PEOPLE, 3)), columns=["x", "z", "w"])
    return numbers.assign(code=rng.integers(0, 30, PEOPLE).astype(float))


def regress(frame, values, link, weight=None):
    weight = np.ones(PEOPLE) if weight is None else weight
    sample = Sample(frame, np.arange(PEOPLE) % 2 == 0, weight)
    return sample.cross_fit(tuple(frame)).regress(values, link)


def additive(frame, target):
    """The additive model alone, trained on every row: its fit and its dispersion."""
    columns = [BinnedColumn.of(frame[name]) for name in frame]
    table = NuisanceLearner(columns, [c.codes for c in columns], np.random.default_rng(0))
    predictor = np.zeros(PEOPLE)
    data = table.bins, np.ones(PEOPLE), target, table.starts, table.basis, table.terms
    return predictor, fit_additive(*data, False, 0.0, predictor)[1]


@pytest.mark.parametrize("link", ["identity", "logit"])
@pytest.mark.parametrize("shape", SHAPES)
def test_it_learns_each_shape_out_of_fold(frame, shape, link):
    rng, truth = np.random.default_rng(1), SHAPES[shape](frame).to_numpy()
    if link == "logit":
        truth = expit(truth - truth.mean())
        values = 1.0 * (rng.random(PEOPLE) < truth)
    else:
        values = truth + rng.normal(size=PEOPLE)
    assert np.mean((regress(frame, values, link) - truth) ** 2) < 0.1 * truth.var()


def test_the_trees_find_an_interaction_that_the_additive_model_cannot(frame):
    truth = np.sign((frame.x.abs() - 1) * (frame.z.abs() - 1)).to_numpy()
    values = truth + np.random.default_rng(1).normal(0, 0.5, PEOPLE)
    assert np.mean((additive(frame, values)[0] - truth) ** 2) > 0.9
    assert np.mean((regress(frame, values, "identity") - truth) ** 2) < 0.5


def test_it_finds_little_in_noise(frame):
    fitted = regress(frame, np.random.default_rng(1).normal(size=PEOPLE), "identity")
    assert fitted.var() < 0.01


def test_a_line_is_hardly_shrunk_and_the_dispersion_is_the_noises(frame):
    target = frame.x.to_numpy() / 2 + np.random.default_rng(1).normal(0, 0.7, PEOPLE)
    fitted, dispersion = additive(frame, target)
    least_squares = np.polyfit(frame.x, target, 1)[0]
    assert np.polyfit(frame.x, fitted, 1)[0] == pytest.approx(least_squares, rel=0.005)
    assert dispersion == pytest.approx(0.49, rel=0.05)


def test_levels_are_shrunk_as_by_the_best_linear_predictor():
    rng, codes = np.random.default_rng(1), np.arange(PEOPLE) % 1000
    target = rng.normal(0, 0.5, 1000)[codes] + rng.normal(size=PEOPLE)
    fitted, _ = additive(pd.DataFrame({"label": pd.Categorical(codes.astype(str))}), target)
    means = (np.bincount(codes, target) / 4)[codes]
    assert np.polyfit(means, fitted, 1)[0] == pytest.approx(0.25 / (0.25 + 1 / 4), abs=0.06)


def test_nobodys_own_value_enters_their_fit(frame):
    values = 1.0 * (np.random.default_rng(1).random(PEOPLE) < expit(frame.x.to_numpy()))
    flipped = np.append(1 - values[0], values[1:])
    before, after = (regress(frame, own, "logit") for own in (values, flipped))
    assert before[0] == after[0]
    assert (before != after).any()


def test_weights_move_the_fit(frame):
    values = 1.0 * (np.random.default_rng(1).random(PEOPLE) < 0.5)
    assert regress(frame, values, "logit", 1 + 2 * values).mean() == pytest.approx(0.75, abs=0.02)
