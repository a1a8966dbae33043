"""`evenhand audit` and `evenhand init` on a wide CSV file, against reading three columns."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Bench, Timing, cached, timed_command

ROWS, COLUMNS = 1_000_000, 99
FLAGS = ["--decision", "action=1", "--protected", "sex", "--protected", "race"]
RIVALS = {
    "pandas": """
import pandas
table = pandas.read_csv(path, usecols=["action", "sex", "race"])
rates = (table.action == 1).groupby(table.sex).mean().to_dict()
""",
    "polars": """
import polars
table = polars.read_csv(path, columns=["action", "sex", "race"])
rates = dict(table.group_by("sex").agg((polars.col("action") == 1).mean()).rows())
""",
    "DuckDB": """
import duckdb
duckdb.execute("set enable_progress_bar = false")
query = "select sex, avg((action = 1)::int), count(race) from read_csv(?) group by sex"
rates = {sex: rate for sex, rate, _ in duckdb.execute(query, [path]).fetchall()}
""",
}


def run(bench: Bench) -> None:
    register = cached(f"register-{ROWS}.csv", partial(write_register, rows=ROWS))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        audit = _audit(bench, folder, register, ROWS, ["pandas"], repeat=5)
        command = [sys.executable, "-m", "evenhand", "init", "study", "--data", register, *FLAGS]
        init = timed_command(command, folder)
        bench.compare("`evenhand init`", init, "the audit", audit, target=1 / 3, agree=None)
        longer = cached(f"register-{ROWS * 10}.csv", partial(_write_tenfold, register))
        _audit(bench, folder, longer, ROWS * 10, list(RIVALS), repeat=2)


def _audit(
    bench: Bench, folder: Path, path: Path, rows: int, rivals: list[str], repeat: int
) -> Timing:
    """Against the fastest of the rivals. Their answers must all agree with it."""
    ours = timed_command([sys.executable, "-m", "evenhand", "audit", path, *FLAGS], folder, repeat)
    rates = pd.read_csv(folder / "audit" / "measures.csv").query(
        "attribute == 'sex' and measure == 'selection_rate'"
    )
    timings, agree = {}, len(rates) == 3
    for name in rivals:
        code = f"import json, sys\npath = sys.argv[1]{RIVALS[name]}print(json.dumps(rates))"
        timings[name] = timed_command([sys.executable, "-c", code, path], folder, repeat)
        expected = pd.Series(json.loads(timings[name].value.splitlines()[-1]))[rates.group]
        agree &= np.allclose(rates.estimate, expected, rtol=1e-10)
    fastest, *others = sorted(timings, key=lambda name: timings[name].seconds)
    work = f"`evenhand audit`, {rows:,} rows"
    bench.compare(work, ours, fastest, timings[fastest], target=0.8, agree=bool(agree))
    for name in others:
        bench.show(f"For scale: {name}", timings[name])
    return ours


def _write_tenfold(register: Path, path: Path) -> None:
    with register.open("rb") as source, path.open("wb") as copy:
        copy.write(header := source.readline())
        for _ in range(10):
            source.seek(len(header))
            shutil.copyfileobj(source, copy)


def write_register(path: Path, rows: int) -> None:
    """Made up in the manner of a mortgage register: codes, blanks, phrases and amounts."""
    rng = np.random.default_rng(0)

    def drawn(values, chances=None) -> pa.Array:
        return pa.array(values).take(rng.choice(len(values), rows, p=chances))

    races = ["White", "Black or African American", "Asian", "Joint", "Race Not Available"]
    columns = {
        "lender": drawn([f"549300{n:014X}" for n in rng.integers(2**50, size=4000)]),
        "tract": drawn(rng.integers(10**10, 6 * 10**10, 70_000)),
        "race": drawn(races, [0.62, 0.08, 0.07, 0.03, 0.2]),
        "sex": drawn(["Male", "Female", "Joint", "Sex Not Available"], [0.35, 0.22, 0.33, 0.1]),
        "action": drawn([1, 3, 4], [0.6, 0.25, 0.15]),
    }
    codes = [
        lambda: drawn([1, 2, 3, 1111]),
        lambda: drawn([None, 1, 2], [0.96, 0.02, 0.02]),
    ]
    others = [
        lambda: drawn(["Conventional:First Lien", "FHA:First Lien", "VA", "Not applicable"]),
        lambda: drawn(["NA", "Exempt", *map(str, range(5000, 900_000, 10_000))]),
        lambda: pa.array(rng.lognormal(4, 1, rows).round(2)),
    ]
    makers = [*codes * 5, *others]
    for position in range(len(columns), COLUMNS):
        columns[f"field_{position}"] = makers[position % len(makers)]()
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))
