"""Many groups and many segments: how the cost grows, and a loop over scipy and statsmodels."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2
from statsmodels.stats.proportion import (
    confint_proportions_2indep,
    proportion_confint,
    proportions_ztest,
)

import evenhand
from benchmarks.harness import Bench, Timing, cpu_timed

PEOPLE = 100_000
SEGMENTS, TIMED_SEGMENTS, SEGMENT_SIZE = 10_000, 500, 60
MEASURES = ("parity_difference", "odds_ratio")


def run(bench: Bench) -> None:
    _whole(*hires(1000, groups=3))  # pays for the imports
    _growth(bench, "One column", [(1, 125), (1, 500)])
    _growth(bench, "Columns of 14 groups", [(5, 14), (20, 14)])
    _segments(bench)


def hires(people: int, groups: int, columns: int = 1, segments: int = 0):
    """A made-up table in which the first group of the first column is favoured, and its study."""
    rng = np.random.default_rng(0)
    codes = {f"trait{n}": rng.integers(groups, size=people) for n in range(columns)}
    table = pd.DataFrame(codes).map("g{}".format)
    table["hired"] = (rng.random(people) < 0.4 + 0.1 * (codes["trait0"] == 0)).astype(int)
    data = {"protected": {name: {"reference": "g0"} for name in codes}}
    if segments:
        table["site"] = [f"s{n % segments:05}" for n in range(people)]
        data["by"] = "site"
    return table, {"data": data, "decisions": {"hired": {"column": "hired", "favorable": 1}}}


def _whole(table: pd.DataFrame, study: dict) -> int:
    """Everything that `evenhand audit` writes and prints. Gives the number of groups."""
    results = evenhand.audit(table, study)
    results.files(), str(results)
    return len(results.measures.query("measure == 'people' and group != '' and segment == ''"))


def _growth(bench: Bench, work: str, shapes: list[tuple[int, int]]) -> None:
    def each(columns: int, groups: int) -> Timing:
        made = hires(PEOPLE, groups, columns)
        timing = cpu_timed(lambda: _whole(*made))
        bench.show(f"{work}, {timing.value:,} groups in all, CPU", timing)
        return replace(timing, seconds=timing.seconds / timing.value)

    few, many = (each(*shape) for shape in shapes)
    bench.compare("Each group of the many", many, "of the few", few, target=1, agree=None)


def _segments(bench: Bench) -> None:
    table, study = hires(SEGMENTS * SEGMENT_SIZE, groups=2, segments=SEGMENTS)
    ours = cpu_timed(lambda: evenhand.audit(table, study).measures)
    cells = table.groupby(["site", "trait0", "hired"]).size().unstack([1, 2], fill_value=0)
    counts = cells[[("g1", 1), ("g1", 0), ("g0", 1), ("g0", 0)]].to_numpy().reshape(-1, 2, 2)
    _one_segment(counts[0])
    loop = cpu_timed(lambda: [_one_segment(own) for own in counts[:TIMED_SEGMENTS]])
    pooling = cpu_timed(lambda: _pooled(counts))
    seconds = loop.seconds * SEGMENTS / TIMED_SEGMENTS + pooling.seconds

    rows = ours.value.query("group == 'g1'").set_index(["measure", "segment"]).sort_index()
    gaps, odds = (rows.loc[m].loc[cells.index[:TIMED_SEGMENTS]] for m in MEASURES)
    pooled = rows.loc[("pooled_odds_ratio", ""), ["estimate", "low", "high", "p_value"]]
    agree = np.allclose(
        np.column_stack([gaps.p_value, gaps.estimate, odds.estimate]), loop.value
    ) and np.allclose(pooled.to_numpy(float), pooling.value)
    bench.compare(
        f"{SEGMENTS:,} segments, from the people to the table of measures, CPU",
        ours,
        f"a loop over their counts (scaled from {TIMED_SEGMENTS})",
        replace(loop, seconds=seconds),
        target=20,
        agree=agree,
    )


def _one_segment(counts: np.ndarray) -> tuple[float, float, float]:
    """Works out the intervals and tests that the audit gives. Returns what must be equal."""
    selected, people = counts[:, 0], counts.sum(axis=1)
    proportion_confint([*selected, selected.sum()], [*people, people.sum()], method="wilson")
    for compare in ("diff", "ratio"):
        confint_proportions_2indep(selected[0], people[0], selected[1], people[1], compare=compare)
    proportions_ztest(selected, people)
    (odds := Table2x2(counts)).oddsratio_confint()
    return fisher_exact(counts).pvalue, np.subtract(*selected / people), odds.oddsratio


def _pooled(counts: np.ndarray) -> list[float]:
    table = StratifiedTable(counts.transpose(1, 2, 0))
    table.test_equal_odds()
    return [
        table.oddsratio_pooled,
        *table.oddsratio_pooled_confint(),
        table.test_null_odds().pvalue,
    ]
