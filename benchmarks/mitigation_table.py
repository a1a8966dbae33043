"""Every mitigation on Adult and ACSIncome, as the Markdown tables of docs/mitigations.md."""

import argparse
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.bench_mitigations import MITIGATIONS
from benchmarks.harness import Bench
from benchmarks.mitigation_studies import DATA, read
from evenhand import audit
from evenhand.decisions.decide import decide
from evenhand.host import parse_study
from evenhand.people.prepare import prepare

ROLES = {
    "Adult": ("sex", "age", "education", "marital-status", "workclass", "hours-per-week"),
    "ACSIncome": ("SEX", "AGEP", "SCHL", "MAR", "COW", "WKHP"),
}
COLUMNS = {
    "accuracy": "Accuracy",
    "selection_rate": "Selected",
    "disparate_impact": "Disparate impact",
    "equal_opportunity_difference": "Equal opportunity",
    "total_direct_effect": "Direct",
    "proxy_effect": "Proxy",
    "explained_effect": "Explained",
}
LOGISTIC = {"model": {"use": "logistic"}}
DECISIONS = {
    "none": LOGISTIC,
    **{use: LOGISTIC | {"mitigation": {"use": use}} for use in (*MITIGATIONS, "causal")},
    "lipschitz": LOGISTIC
    | {"randomized": True, "similarity": "merit", "mitigation": {"use": "lipschitz"}},
}


def study_of(name):
    sex, age, education, marriage, work, hours = ROLES[name]
    return parse_study(
        {
            "seed": 7,
            "data": DATA[name],
            "causal": {
                "tiers": [[age, sex], [education, marriage], [work, hours]],
                "explaining": [education, work, hours],
            },
            "similarities": {
                "merit": {"use": "weighted", "weights": {hours: 0.01, education: 0.2}}
            },
            "decisions": DECISIONS,
        }
    )


def lines(name, frame):
    study = study_of(name)
    measures = audit(frame, study).measures  # which also pays for every import
    prepared = prepare(frame, study, study.columns)
    for subject in DECISIONS:
        start = time.process_time()
        with threadpool_limits(1):
            decide(prepared, study, subject)
        seconds = time.process_time() - start
        # A rate's first row is everyone's; a gap has one row, for women.
        own = measures[measures.subject == subject].drop_duplicates("measure").set_index("measure")
        signs = ["+" if measure.endswith(("effect", "difference")) else "" for measure in COLUMNS]
        cells = [f"{own.estimate[m]:{sign}.3f}" for m, sign in zip(COLUMNS, signs, strict=True)]
        yield [name, subject if subject == "none" else f"`{subject}`", *cells, f"{seconds:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.mitigation_table", description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with the larger tables")
    bench = Bench(parser.parse_args().data)
    heads = ["Table", "Mitigation", *COLUMNS.values(), "CPU s"]
    print(f"| {' | '.join(heads)} |\n|---|---{'|--:' * (len(heads) - 2)}|")
    for name in ROLES:
        if (frame := read(name, bench)) is not None:
            for line in lines(name, frame):
                print(f"| {' | '.join(line)} |", flush=True)
