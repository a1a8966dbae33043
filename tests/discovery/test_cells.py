import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency

from evenhand import Cells, Knowledge, People
from evenhand.kit import discretise


def cells_of(frame, weight=None, outcome=None, **options):
    people = People(frame, {}, np.ones(len(frame)) if weight is None else weight)
    return Cells.of(people, Knowledge((tuple(frame.columns),), outcome=outcome), **options)


def p_value(cells, *columns):
    test = cells.chi_square(*columns)
    return chi2.sf(test.statistic, test.freedom)


@pytest.mark.parametrize(
    ("columns", "levels", "given"), [(5, 3, 3), (4, 40, 2), (14, 3, 0), (14, 3, 4), (30, 6, 28)]
)
def test_statistics_equal_those_of_plain_tables(columns, levels, given):
    rng = np.random.default_rng(columns)
    codes = rng.integers(levels, size=(1500, columns))
    codes[:, 2:] = codes[rng.integers(40, size=1500), 2:]
    frame = pd.DataFrame(codes, columns=[f"c{i:02}" for i in range(columns)]).astype(str)
    statistic = freedom = likelihood = 0
    for _, stratum in frame.assign(all=0).groupby(["all", *frame.columns[2 : 2 + given]]):
        test = chi2_contingency(pd.crosstab(stratum.c00, stratum.c01), correction=False)
        statistic, freedom = statistic + test.statistic, freedom + test.dof
        likelihood += np.log(stratum.c01.map(stratum.c01.value_counts(normalize=True))).sum()
    cells, strata = cells_of(frame.astype("category")), range(2, 2 + given)
    assert cells.chi_square(0, 1, strata)[:2] == pytest.approx((statistic, freedom))
    assert cells.log_likelihood(1, strata) == pytest.approx(likelihood)


def test_a_half_counts_only_its_people():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(300, 3)), columns=list("abc"), dtype=float)
    half, whole = rng.random(300) < 0.5, cells_of(frame)
    whole.chi_square(0, 1, [2])
    expected = cells_of(frame[half]).chi_square(0, 1, [2])
    assert whole.take(half).chi_square(0, 1, [2]) == pytest.approx(expected)


def test_a_blank_outcome_leaves_a_person_out_of_the_outcomes_tables_only():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(3, size=(300, 3)), columns=list("aby"), dtype=float)
    cells = cells_of(frame.assign(y=frame.y.where(frame.a > 0)), outcome="y")
    assert cells.chi_square(0, 1) == pytest.approx(cells_of(frame).chi_square(0, 1))
    expected = cells_of(frame[frame.a > 0]).chi_square(0, 2, [1])
    assert cells.chi_square(0, 2, [1]) == pytest.approx(expected)


@pytest.mark.parametrize("columns", [4, 12])
def test_a_round_of_tests_equals_each_alone(columns):
    rng = np.random.default_rng(0)
    names = [*(f"c{i:02}" for i in range(columns - 1)), "y"]
    frame = pd.DataFrame(rng.integers(4, size=(200, columns)), columns=names, dtype=float)
    cells = cells_of(
        frame.assign(y=frame.y.where(frame.c00 > 0)), rng.uniform(1, 3, 200), outcome="y"
    )
    tests = rng.permuted(np.tile(np.arange(columns), (30, 1)), axis=1)[:, :3]
    alone = [(*cells.chi_square(x, y, [z]), cells.occupied(x, y, z)) for x, y, z in tests.tolist()]
    assert cells.chi_squares(tests) == pytest.approx(np.array(alone))


def test_the_level_holds_under_survey_weights_that_depend_on_both_columns():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(400):
        frame = pd.DataFrame(rng.integers(3, size=(4000, 3)), columns=list("abc"), dtype=float)
        sampled = np.where(frame.a == frame.b, 0.9, 0.3) * rng.uniform(0.3, 1, 4000)
        kept = rng.random(4000) < sampled
        p_values.append(p_value(cells_of(frame[kept], 1 / sampled[kept]), 0, 1, [2]))
    assert 0.025 < np.mean(np.array(p_values) < 0.05) < 0.085
    assert p_value(cells_of(frame[kept]), 0, 1, [2]) < 1e-10


@pytest.mark.parametrize(("rows", "runs"), [(5000, 40), (500_000, 4)])
def test_bins_remove_a_hump_shaped_common_cause(rows, runs):
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(runs):
        age = rng.uniform(18, 80, rows)
        hump = 0.8 - 0.6 * ((age - 49) / 31) ** 2
        frame = pd.DataFrame({"a": rng.random(rows) < hump, "b": rng.random(rows) < hump, "c": age})
        rejected += p_value(cells_of(frame.astype(float)), 0, 1, [2]) < 0.01
    assert rejected <= runs // 20


def test_a_column_of_mostly_zeros_keeps_them_apart_and_a_blank_is_last():
    codes, size = discretise(pd.Series([*[0] * 970, *range(1, 30), np.nan]), bins=5, few=10)
    assert (set(codes[:970]), set(codes[970:999]), codes[-1], size) == ({0}, {1}, 2, 3)
