"""Whole studies, as whole processes, against aif360's reject-option search alone."""

import sys
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.harness import ACS, ACS_ROWS, ADULT, Timing, full_acs, timed, timed_command
from benchmarks.mitigation_rivals import aif360_reject_option
from evenhand import read_params
from evenhand.decisions.decide import learner_for
from evenhand.host import parse_study
from evenhand.people.prepare import prepare
from tests.support import ROOT, write_params

SEARCH = "aif360's search on Adult"
PAPER = ("baseline", "reweighing", "reject-option", "optimized-preprocessing", "adversarial")
AUDIT = """
import evenhand, pandas
table, study = pandas.read_csv("data/adult.csv.gz"), evenhand.read_params("params.yaml")
evenhand.audit(table, study).save("python")
"""


def run(bench):
    python = timed_command([sys.executable, "-c", "import pandas"], ROOT, repeat=10)
    for command in ("--help", "plugins"):
        ours = timed_command(["evenhand", command], ROOT, repeat=10)
        bench.compare(f"evenhand {command}", ours, "import pandas", python, target=1, agree=None)

    with tempfile.TemporaryDirectory() as name:
        shipped = example(Path(name, "shipped"), "adult")
        bench.show("make study, with its composition part, cold", repro(shipped))

        study = example(Path(name, "paper"), "adult")
        params = read_params(study / "params.yaml")
        decisions = {name: params["decisions"][name] for name in PAPER}
        kept = {key: params[key] for key in ("seed", "data", "causal")}
        write_params(study, kept | {"decisions": decisions})
        bench.compare("Adult, cold dvc repro", repro(study), SEARCH, search(), target=1, agree=None)
        idle = repro(study, repeat=5)
        bench.compare("dvc repro, nothing to do", idle, SEARCH, search(), target=20, agree=None)
        ours = timed_command([sys.executable, "-c", AUDIT], study)
        same = len({(study / f / "measures.csv").read_bytes() for f in ("results", "python")}) == 1
        bench.compare("Adult, evenhand.audit", ours, SEARCH, search(), target=3, agree=same)

    if path := bench.file(ACS):
        work = f"ACSIncome at {ACS_ROWS:,} rows, cold dvc repro"
        bench.compare(work, acs_study(path, ACS_ROWS), SEARCH, search(), target=1 / 3, agree=None)


@cache
def search() -> Timing:
    """On the training rows of the Adult study, from the scores of its baseline."""
    study = parse_study(read_params(ROOT / "params.yaml"))
    columns = study.columns
    people = prepare(pd.read_csv(ADULT), study, columns).training(study)
    scores = learner_for(people, study, study.decisions["baseline"]).fit(people)(people)
    sex = people.groups["sex"]
    return timed(lambda: aif360_reject_option(scores, people.labels, sex.codes == sex.reference))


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
