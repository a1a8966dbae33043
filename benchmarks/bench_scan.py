"""The subgroup scan against aif360's, and on large and wide tables."""

import numpy as np
import pandas as pd

from benchmarks.bench_discovery import wide_table
from benchmarks.harness import ACS, ACS_ROWS, Bench, full_acs, timed
from evenhand import People
from evenhand_plugins.checks.features import scan_features
from evenhand_plugins.checks.subgroup_scan import SubgroupScan

COLUMNS = ["sex", "race", "age", "education", "marital-status", "workclass", "hours-per-week"]


def run(bench: Bench) -> None:
    from aif360.detectors.mdss.MDSS import MDSS
    from aif360.detectors.mdss.ScoringFunctions import Bernoulli

    rng, adult = np.random.default_rng(0), bench.adult()
    people, rich = _people(adult[COLUMNS]), (adult.income == ">50K").astype(float)
    ours = timed(lambda: _scan(people, rich.to_numpy()), repeat=2)
    binned = pd.DataFrame({f.name: f.codes for f in scan_features(people, None, 10)})
    expected = pd.Series(rich.mean(), index=rich.index)
    theirs = timed(
        lambda: MDSS(Bernoulli(direction="negative")).scan(binned, expected, rich, 1, 10)
    )
    agree = abs(ours.value["subgroup_score"] - theirs.value[1]) < 0.01
    rival = "aif360, with no test"
    bench.compare("Adult", ours, rival, theirs, target=2, agree=agree)

    faint = rng.random(len(adult)) < 0.4 - 0.1 * ((adult.race == "Black") & (adult.age > 50))
    _show(bench, "Adult, a faint subgroup that needs all 199 shuffles", people, faint)
    wide = _people(wide_table(60, rows := bench.size(20_000), rng))
    _show(bench, f"60 continuous columns, {rows:,} rows, no subgroup", wide, rng.random(rows) < 0.4)
    if path := bench.file(ACS):
        acs = full_acs(path, bench.size(ACS_ROWS))
        _show(bench, f"ACSIncome, {len(acs):,} rows", _people(acs.drop(columns="PINCP")), acs.PINCP)


def _people(frame: pd.DataFrame) -> People:
    kinds = {c: "category" if frame[c].dtype.kind == "O" else float for c in frame}
    return People(frame.astype(kinds), {}, np.ones(len(frame)), features=tuple(frame))


def _scan(people: People, chances: np.ndarray) -> dict[str, float]:
    rows = SubgroupScan(against="everyone", permutations=199).check(
        people, chances, np.random.default_rng(0)
    )
    return {row.measure: row.estimate for row in rows}


def _show(bench: Bench, work: str, people: People, chances) -> None:
    bench.show(work, timed(lambda: _scan(people, np.asarray(chances, float))))
