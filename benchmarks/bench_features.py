"""Each feature through each interface, on a small and a large table."""

import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import evenhand
from benchmarks.bench_flows import server
from benchmarks.harness import Bench, duration, timed, timed_command
from evenhand.host import parse_study, read_table
from tests.support import make_study

SIZES = (2000, 300_000)
CONTROLS, STAGES = ["years", "test", "job", "region"], ["screened", "interviewed", "hired"]
AUDIT = "audit data.csv --protected sex --protected race"
OUTCOME = {"outcome": {"column": "good", "favorable": 1}}
RECORDED = {name: {"column": name, "favorable": 1} for name in STAGES}
FEATURES = {
    "Adjusted gap": (
        f"{AUDIT} --outcome pay --log --control {' --control '.join(CONTROLS)}",
        {"outcome": {"column": "pay", "better": "higher", "log": True}, "controls": CONTROLS},
        {},
    ),
    "Segments": (
        f"{AUDIT} --decision hired=1 --by site",
        {"by": "site"},
        {"decisions": {"hired": RECORDED["hired"]}},
    ),
    "Scores": (
        f"{AUDIT} --score test --threshold 50 --outcome good=1",
        OUTCOME,
        {"decisions": {"test": {"score": "test", "threshold": 50}}},
    ),
    "A fitted model": (
        "apply own data.csv --out decided.csv",
        OUTCOME | {"features": ["years", "test"]},
        {"decisions": {"own": {"model": {"use": "fitted", "path": "own.joblib", "unseen": True}}}},
    ),
    "A funnel": (
        f"{AUDIT} --stage screened=1 --stage interviewed=1 --stage hired=1",
        {},
        {"decisions": RECORDED, "systems": {"funnel": {"stages": STAGES}}},
    ),
}
"""Each one's command; and the same as settings of `data`, and as other sections."""


def run(bench: Bench) -> None:
    training = applicants(5000, seed=1)
    model = HistGradientBoostingClassifier().fit(training[["years", "test"]], training.good)
    with TemporaryDirectory() as scratch, server(Path(scratch)):
        for rows in SIZES[:1] if bench.tiny else SIZES:
            table = applicants(rows)
            for name, (command, data, sections) in FEATURES.items():
                folder = Path(scratch, f"{name} {rows}")
                folder.mkdir()
                joblib.dump(model, folder / "own.joblib")
                data = {"protected": {"sex": {}, "race": {}}} | data
                make_study(folder, table, {"data": data} | sections)
                _interfaces(bench, name, rows, folder, command)
                if name == "Adjusted gap":
                    listing = timed_command(
                        ["evenhand", "cases", "outcome", "--out", "c.csv"], folder
                    )
                    _row(bench, "Its `cases`", rows, [listing, None, None, None])


def _interfaces(bench: Bench, name: str, rows: int, folder: Path, command: str) -> None:
    copy = shutil.copytree(folder, folder.with_suffix(".copy"))
    by_dvc, by_prefect = (
        timed_command(["dvc", "repro"], folder),
        timed_command(["evenhand", "run"], copy),
    )
    by_command = timed_command(["evenhand", *command.split()], folder)

    def in_python() -> None:
        with chdir(folder):
            params = evenhand.read_params("params.yaml")
            table = read_table("data.csv", parse_study(params).data)
            evenhand.audit(table, params).save("python", overwrite=True)

    by_python = timed(in_python, repeat=2 if rows == SIZES[0] else 1)
    places = folder / "results", copy / "results", folder / "python"
    if len({(place / "measures.csv").read_bytes() for place in places}) > 1:
        bench.disagreements.append(name)
    _row(bench, name, rows, [by_command, by_dvc, by_prefect, by_python])


def _row(bench: Bench, name: str, rows: int, timings: list) -> None:
    ways = "Command line", "`dvc repro`", "`evenhand run`", "Python"
    cells = {way: duration(t.seconds) if t else "" for way, t in zip(ways, timings, strict=True)}
    bench.add({"Feature": name, "Rows": f"{rows:,}"} | cells)


def applicants(rows: int, seed: int = 0) -> pd.DataFrame:
    """Two sexes, four races, 40 jobs of uneven sizes, and a site for every 500 people."""
    rng = np.random.default_rng(seed)
    woman, job = rng.random(rows) < 0.45, (40 * rng.random(rows) ** 2).astype(int)
    years, merit = rng.gamma(3, 4 - woman / 2), rng.normal(size=rows)
    passed = np.cumprod(merit - woman / 5 + rng.logistic(size=(3, rows)) > -0.5, axis=0)
    pay = np.exp(10 + years / 60 + job / 50 + merit / 10 - woman / 30 + rng.normal(0, 0.1, rows))
    columns = {
        "sex": np.where(woman, "F", "M"),
        "race": rng.choice(["White", "Black", "Asian", "Other"], rows, p=[0.6, 0.2, 0.12, 0.08]),
        "job": [f"job {code}" for code in job],
        "region": rng.choice(["north", "east", "south", "west"], rows),
        "site": [f"site {code}" for code in rng.integers(rows // 500, size=rows)],
        "years": years.round(1),
        "test": (50 + 10 * merit + rng.normal(0, 8, rows)).round(2),
        "good": 1 * (merit + years / 20 + rng.logistic(size=rows) > 0.5),
        "pay": pay.round(),
    }
    return pd.DataFrame(columns | dict(zip(STAGES, passed, strict=True)))
