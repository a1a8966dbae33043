"""The one-command audit against fairlearn, and reading and preparing large tables."""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import ACS, ACS_ROWS, ADULT, Bench, full_acs, timed, timed_command

DRAWS, TIMED_DRAWS = 1000, 40
PREPARE = """
import sys
from evenhand.host import parse_study, read_table
from evenhand.people.prepare import prepare
study = parse_study({"data": {
    "outcome": {"column": "PINCP", "favorable": 1},
    "protected": {"SEX": {"reference": 1}},
    "features": ["AGEP", "SCHL", "MAR", "COW", "WKHP"],
    "categorical": ["SCHL", "MAR", "COW"],
}})
columns = study.columns
print(prepare(read_table(sys.argv[1], study.data, columns), study, columns).people.outcome.sum())
"""
PANDAS = "import sys, pandas; print(float(pandas.read_csv(sys.argv[1]).PINCP.sum()))"


def run(bench: Bench) -> None:
    with TemporaryDirectory() as folder:
        _audit(bench, Path(folder))
        if source := bench.file(ACS):
            for times in (1, 10):
                _large(bench, Path(folder), source, ACS_ROWS * times)


def _audit(bench: Bench, folder: Path) -> None:
    """Adult, with a degree as the decision. fairlearn is spared start-up and reading the file."""
    from fairlearn.metrics import (
        MetricFrame,
        false_positive_rate,
        selection_rate,
        true_positive_rate,
    )

    flags = "--score education-num --threshold 13 --outcome income=>50K --protected sex --out ."
    command = [sys.executable, "-m", "evenhand", "audit", ADULT, *flags.split()]
    ours = timed_command(command, folder, repeat=3)
    adult = pd.read_csv(ADULT)
    metrics = {f.__name__: f for f in (selection_rate, true_positive_rate, false_positive_rate)}
    theirs = timed(
        lambda: MetricFrame(
            metrics=metrics,
            y_true=(adult.income == ">50K").astype(int),
            y_pred=(adult["education-num"] >= 13).astype(int),
            sensitive_features=adult.sex,
            n_boot=TIMED_DRAWS,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    rows = pd.read_csv(folder / "measures.csv").query(
        "subject == 'decision' and attribute == 'sex' and group.notna()"
    )
    low, high = theirs.value.by_group_ci

    def close(column: str, expected: pd.DataFrame, tolerance: float) -> bool:
        found = rows.pivot(index="group", columns="measure", values=column)[list(metrics)]
        return bool(np.allclose(found, expected, atol=tolerance))

    # So few draws place the ends of an interval only roughly.
    agree = close("estimate", theirs.value.by_group, 1e-6) and close("low", low, 0.015)
    bench.compare(
        "`evenhand audit` on Adult",
        ours,
        f"fairlearn, three rates, {DRAWS:,} draws (scaled from {TIMED_DRAWS})",
        replace(theirs, seconds=theirs.seconds * DRAWS / TIMED_DRAWS),
        target=50,
        agree=agree and close("high", high, 0.015),
    )


def _large(bench: Bench, folder: Path, source: Path, rows: int) -> None:
    table = full_acs(source, rows)
    table.to_parquet(folder / "acs.parquet", index=False)
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), folder / "acs.csv")
    work = f"Read and prepare {len(table):,} rows"
    del table

    def python(code: str, file: str):
        return timed_command([sys.executable, "-c", code, file], folder)

    bench.show(f"{work}, Parquet", python(PREPARE, "acs.parquet"))
    ours, theirs = python(PREPARE, "acs.csv"), python(PANDAS, "acs.csv")
    bench.show(f"{work}, CSV", ours)
    bench.show("For scale: `pandas.read_csv` alone", theirs)
    if ours.value != theirs.value:
        bench.disagreements.append(work)
