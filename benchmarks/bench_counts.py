"""Counts, rates and means of very many people: in Parquet parts, and in a table of counts."""

import sys
from dataclasses import replace
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, Timing, cached, timed_command

PART, PARTS, FIRST_PARTS = 5_000_000, 40, 12
MOST_MB = 2_000
EVENHAND = [sys.executable, "-m", "evenhand"]
FLAGS = "--decision approved=1 --outcome income --protected sex --protected race --by region"
LABELS = {
    "sex": ["Female", "Male"],
    "race": ["Asian", "Black", "Mixed", "Other", "White"],
    "region": [f"Region {number:02}" for number in range(50)],
}
POLARS = """
import sys, polars as pl
cells = pl.scan_parquet(sys.argv[1] + "/**/*.parquet").group_by("region", "sex", "race").agg(
    people=pl.len(), selection_rate=pl.col("approved").mean(), mean=pl.col("income").mean()
)
print(cells.collect(engine="streaming").write_csv())
"""


def run(bench: Bench) -> None:
    with TemporaryDirectory() as scratch:
        _counted(bench, Path(scratch))
        _in_parts(bench, Path(scratch))


def _counted(bench: Bench, folder: Path) -> None:
    """The same 1,000 rows, standing for ten million people and for a thousandth of that."""
    cells = pd.MultiIndex.from_product([*LABELS.values(), [0, 1]], names=[*LABELS, "approved"])
    few = np.random.default_rng(0).multinomial(5_000, np.full(1_000, 0.001)) + 5
    flags = FLAGS.replace("--outcome income", "").split()
    timings = []
    for people in (few, few * 1_000):
        (table := pd.Series(people, cells, name="n")).to_csv(folder / "counts.csv")
        command = [*EVENHAND, "audit", "counts.csv", "--count", "n", *flags]
        timings.append(timed_command(command, folder, repeat=3))
    size = table.groupby(list(LABELS)).sum()
    expected = pd.DataFrame({"people": size, "selection_rate": table[:, :, :, 1] / size})
    agree = _agrees(folder / "audit", expected.reset_index())
    work = f"A table of counts for {table.sum():,} people"
    bench.compare(
        work, timings[1], f"the same rows for {few.sum():,}", timings[0], target=0.9, agree=agree
    )


def _in_parts(bench: Bench, folder: Path) -> None:
    parts = cached(f"parts-{PART * PARTS}", _write_parts)

    def audit(table: Path, rows: int) -> tuple[Timing, pd.DataFrame]:
        ours = timed_command([*EVENHAND, "audit", table, *FLAGS.split()], folder)
        theirs = timed_command([sys.executable, "-c", POLARS, table], folder)
        expected = pd.read_csv(StringIO(theirs.value))
        agree = _agrees(folder / "audit", expected)
        bench.under(f"`evenhand audit`, {rows:,} rows", ours, megabytes=MOST_MB, agree=agree)
        bench.show("For scale: polars, streaming the same cells", theirs)
        return replace(ours, seconds=ours.seconds * 1e6 / rows), expected

    fewer, expected = audit(parts / "first", PART * FIRST_PARTS)
    more, _ = audit(parts, PART * PARTS)
    bench.compare(
        "A million rows of the longer", more, "of the shorter", fewer, target=0.9, agree=None
    )
    init = timed_command(
        [*EVENHAND, "init", "study", "--data", parts / "first", *FLAGS.split()], folder
    )
    bench.show("`evenhand init`, on the shorter", init)
    repro = timed_command(["dvc", "repro"], folder / "study")
    agree = _agrees(folder / "study" / "results", expected)
    bench.under("`dvc repro`, on the shorter", repro, megabytes=MOST_MB, agree=agree)


def _agrees(results: Path, expected: pd.DataFrame) -> bool:
    """For every intersection in every segment."""
    rows = pd.read_csv(results / "measures.csv").query("attribute == 'sex & race'")
    found = rows.pivot_table("estimate", ["segment", "group"], "measure")
    cells = pd.MultiIndex.from_arrays([expected.region, expected.sex + " & " + expected.race])
    figures = expected.drop(columns=list(LABELS))
    return bool(np.allclose(found.loc[cells, figures.columns], figures, rtol=1e-9))


def _write_parts(folder: Path) -> None:
    """Incomes are in cents, so that nearly every row is different."""
    for part in range(PARTS):
        rng = np.random.default_rng(part)
        codes = {name: rng.integers(len(own), size=PART) for name, own in LABELS.items()}
        columns = {name: pa.array(LABELS[name]).take(own) for name, own in codes.items()}
        columns["approved"] = (rng.random(PART) < 0.5 + 0.02 * codes["race"]).astype(np.int8)
        columns["income"] = rng.lognormal(10.5 + 0.1 * codes["sex"], 0.6).round(2)
        (place := folder / ("first" if part < FIRST_PARTS else "rest")).mkdir(0o777, True, True)
        pq.write_table(pa.table(columns), place / f"part-{part:02}.parquet")
