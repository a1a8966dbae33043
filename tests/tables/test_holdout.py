"""Who is held out."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest

from evenhand import StudyError
from evenhand.runtime.randomness import keyed_uniforms
from evenhand.testing import sample_study, sample_table
from tests.support import prepared

TABLE = sample_table(3000).assign(person=np.arange(3000) // 3)
DATA = sample_study()["data"] | {"features": ["age", "education", "hours"]}


def held_out(table=TABLE, seed=7, decisions=None, **data):
    return prepared(table, {"seed": seed, "data": DATA | data, "decisions": decisions})[1].held_out


def test_keyed_draws_are_uniform_and_independent_even_for_consecutive_keys():
    keys = np.arange(20_000)
    draws = [keyed_uniforms(keys, seed, why) for seed, why in [(0, "a"), (0, "b"), (1, "a")]]
    assert min(kstest(own, "uniform").pvalue for own in draws) > 0.01
    correlations = np.corrcoef([*draws, np.roll(draws[0], 1)]) - np.eye(4)
    assert abs(correlations).max() < 3 / len(keys) ** 0.5


@pytest.mark.parametrize("data", [{}, {"id": "person"}])
def test_appending_rows_or_adding_a_decision_moves_nobody(data):
    whole = held_out(**data)
    assert whole.mean() == pytest.approx(0.3, abs=0.045)
    assert (held_out(TABLE.head(1000), **data) == whole[:1000]).all()
    assert (
        held_out(decisions={"d": {"column": "region", "favorable": "west"}}, **data) == whole
    ).all()
    assert (held_out(seed=8, **data) != whole).any()


def test_the_same_rows_are_held_out_in_any_order_and_spelling():
    def chosen(table):
        rows = table[held_out(table)][["group", "age", "hours", "hired"]]
        return rows.sort_values(list(rows)).to_numpy().astype(str).tolist()

    shuffled = TABLE.sample(frac=1, random_state=0).assign(education=TABLE.education.str.upper())
    assert chosen(shuffled) == chosen(TABLE)


def test_a_person_is_on_one_side_and_identical_rows_on_both():
    assert pd.Series(held_out(id="person")).groupby(TABLE.person).nunique().max() == 1
    counted = TABLE.head(2).assign(n=2000)
    for table, data in [(counted, {"count": "n"}), (counted.loc[[0] * 2000 + [1] * 2000], {})]:
        shares = held_out(table, outcome={"column": "person"}, **data).reshape(2, -1).mean(axis=1)
        assert shares == pytest.approx([0.3, 0.3], abs=0.03)


def test_the_table_s_own_split_is_kept_and_a_person_in_training_is_never_measured():
    table = TABLE.assign(part=np.where(TABLE.index >= 2000, "Test", "train"))
    split = {"column": "part", "test": "test"}
    assert (held_out(table, holdout=split) == (table.part == "Test")).all()
    assert (held_out(table, holdout=split, id="person") == (table.index >= 2001)).all()
    with pytest.raises(StudyError, match=r"holdout: unknown value 'tset'"):
        held_out(table, holdout=split | {"test": "tset"})
    with pytest.raises(StudyError, match=r"data\.holdout\.tests: unknown key"):
        held_out(table, holdout={"column": "part", "tests": "test"})


def test_a_split_by_date_holds_out_its_range():
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(TABLE.index % 300, "D")
    table, split = TABLE.assign(day=days.strftime("%d/%m/%Y")), {"column": "day"}
    assert (held_out(table, holdout=split | {"from": "2026-07-01"}) == (days.month >= 7)).all()
    with pytest.raises(StudyError, match="nobody is held out where 'day' is from 2030"):
        held_out(table, holdout=split | {"from": "2030-01-01"})
    with pytest.raises(StudyError, match="give either `test`"):
        held_out(table, holdout=split)
