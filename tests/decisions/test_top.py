"""`top`: the best-scored count or share of a batch."""

from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import Mitigation, StudyError, audit
from evenhand.model.top import draw_top, top_chances
from evenhand.testing import sample_study, sample_table
from tests.support import row

TABLE = sample_table(2000)
DATA = sample_study()["data"] | {"features": ["age", "education", "hours"]}
MODEL = {"model": {"use": "logistic"}}


def run(**decisions):
    return audit(TABLE, {"data": DATA, "decisions": decisions})


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=2, max_size=12), st.data())
def test_a_chance_is_the_share_of_a_tie_that_fits(scores, data):
    seats, n = data.draw(st.integers(1, len(scores) - 1)), len(scores)
    expected = [
        np.mean(
            [sum(s > own for s in scores) + place < seats for place in range(scores.count(own))]
        )
        for own in scores
    ]
    chances = top_chances(np.array(scores, float), np.ones(n), seats / n)
    assert chances == pytest.approx(expected)
    assert draw_top(chances, np.random.default_rng(0).random(n)).sum() == seats


def test_a_recorded_score_selects_its_best_and_leaves_blanks_out():
    results = run(few={"score": "hours", "top": 200, "better": "lower"})
    known = TABLE.hours.notna().sum()
    assert row(results.measures, "few", "selection_rate").estimate == pytest.approx(200 / known)
    batch = TABLE.head(500)
    chances = results.policy("few").apply(batch).probability
    assert chances.sum() == pytest.approx(200)
    assert batch.hours[chances == 1].max() < batch.hours[chances == 0].min()
    with pytest.raises(StudyError, match=r"few\.top: .* whole batch"):
        results.policy("few").apply(batch.head(1))


class Spy(Mitigation):
    name = "spy"
    learners: ClassVar[list] = []

    def fit(self, people, model, context, rng):
        self.learners.append((model, (model.fit(people)(people) >= model.threshold).mean()))
        return model.decide(model.fit(people))


def test_a_count_is_one_share_for_the_held_out_people_and_for_a_mitigation():
    results = run(
        count=MODEL | {"top": 400},
        model=MODEL | {"top": 0.2, "mitigation": Spy()},
        record={"score": "age", "top": 400, "mitigation": Spy()},
    )
    for name in ("count", "model", "record"):
        rate = row(results.measures, name, "selection_rate").estimate
        assert rate == pytest.approx(0.2, abs=0.001)
    assert [(own.top, own.refits) for own, _ in Spy.learners] == [(0.2, True), (0.2, False)]
    assert [rate for _, rate in Spy.learners] == pytest.approx([0.2, 0.2], abs=0.025)
    assert results.policy("count").predict_proba(TABLE.head(900))[:, 1].sum() == pytest.approx(400)


@pytest.mark.parametrize("keys", [{"top": 2.5}, {"top": 0.1, "threshold": 3}, {"top": 2001}])
def test_a_top_that_means_nothing_is_refused(keys):
    with pytest.raises(StudyError, match=r"decisions\.d\.top"):
        run(d={"score": "age"} | keys)
