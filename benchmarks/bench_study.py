"""Whole studies, as whole processes, against aif360's reject-option search alone."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.bench_mitigations import aif360_search
from benchmarks.harness import ACS, ACS_ROWS, Timing, full_acs, timed_command
from evenhand import read_params
from tests.support import ROOT, write_params

PAPER = ("baseline", "reweighing", "reject-option", "optimized-preprocessing", "adversarial")
COMPILE = """
from evenhand import audit, testing
audit(testing.sample_table(), testing.sample_study())
"""
AUDIT = """
import evenhand, pandas
table, study = pandas.read_csv("data/adult.csv.gz"), evenhand.read_params("params.yaml")
evenhand.audit(table, study).save("python")
"""


def run(bench):
    def against_the_search(work, ours, target, agree=None):
        search = aif360_search(bench.tiny)
        bench.compare(work, ours, "the search", search, target=target, agree=agree)

    python = timed_command([sys.executable, "-c", "import pandas"], ROOT, repeat=3)
    for command in ("--help", "plugins"):
        ours = timed_command(["evenhand", command], ROOT, repeat=3)
        bench.compare(
            f"`evenhand {command}`", ours, "`import pandas`", python, target=1, agree=None
        )

    against_the_search("The shipped Adult study, cold `dvc repro`", shipped_study(), 4)
    with tempfile.TemporaryDirectory() as name:
        study = example(Path(name, "paper"), "adult")
        params = read_params(study / "params.yaml")
        decisions = {name: params["decisions"][name] for name in PAPER}
        kept = {key: params[key] for key in ("seed", "data", "causal")}
        write_params(study, kept | {"decisions": decisions})
        against_the_search("The paper's Adult study, cold `dvc repro`", repro(study), 1)
        against_the_search("The same, with nothing to do", repro(study, repeat=2), 20)
        ours = timed_command([sys.executable, "-c", AUDIT], study)
        same = len({(study / f / "measures.csv").read_bytes() for f in ("results", "python")}) == 1
        against_the_search("The same through `evenhand.audit`", ours, 3, same)

    if path := bench.file(ACS):
        rows = bench.size(ACS_ROWS)
        against_the_search(
            f"The paper's study on ACSIncome, {rows:,} rows", acs_study(path, rows), 1 / 3
        )


@cache
def shipped_study() -> Timing:
    """A cold `dvc repro`, and its measures."""
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([sys.executable, "-c", COMPILE], check=True)
        study = example(Path(name, "study"), "adult")
        return replace(repro(study), value=(study / "results" / "measures.csv").read_bytes())


@cache
def acs_study(path: Path, rows: int) -> Timing:
    with tempfile.TemporaryDirectory() as name:
        full_acs(path, rows).to_parquet(table := Path(name, "acs.parquet"))
        return repro(example(Path(name, "study"), "acs-income", "--data", table))


def example(folder: Path, *arguments: object) -> Path:
    timed_command(["evenhand", "init", folder, "--example", *arguments], folder.parent)
    return folder


def repro(study: Path, repeat: int = 1) -> Timing:
    return timed_command(["dvc", "repro"], study, repeat)
