"""`evenhand audit` and `evenhand init` on a wide CSV file, against pandas reading three columns."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Bench, cpu_timed, timed_command

ROWS, COLUMNS = 1_000_000, 99
FLAGS = ["--decision", "action=1", "--protected", "sex", "--protected", "race"]
PANDAS = """
import sys, pandas
table = pandas.read_csv(sys.argv[1], usecols=["action", "sex", "race"])
print((table.action == 1).groupby(table.sex).mean().to_json())
"""


def run(bench: Bench) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_register(folder / "register.csv", ROWS)

        def python(*words: str):
            return cpu_timed(lambda: timed_command([sys.executable, *words], folder).value)

        theirs = python("-c", PANDAS, "register.csv")
        audit = python("-m", "evenhand", "audit", "register.csv", *FLAGS)
        rows = pd.read_csv(folder / "audit" / "measures.csv").query(
            "attribute == 'sex' and measure == 'selection_rate'"
        )
        expected = pd.Series(json.loads(theirs.value))[rows.group]
        agree = len(rows) == 3 and np.allclose(rows.estimate, expected, atol=1e-6)
        work = f"evenhand audit, {ROWS:,} rows by {COLUMNS} columns, CPU"
        bench.compare(work, audit, "pandas, three columns", theirs, target=0.8, agree=agree)
        init = python("-m", "evenhand", "init", "study", "--data", "register.csv", *FLAGS)
        bench.compare("evenhand init, CPU", init, "the audit", audit, target=1 / 3, agree=None)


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
