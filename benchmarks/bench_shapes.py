"""One study of every part, on awkward shapes of table."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import duration, timed
from evenhand import audit

ROWS = 50_000
SHAPES = {
    "400 rows": {"rows": 400},
    "No duplicate rows": {},
    "60 features": {"numbers": 59},
    "500 levels": {"levels": 500},
    "20 groups": {"groups": 20},
}


def run(bench):
    audit(*world(400, numbers=12)).files()  # pays for the imports
    for shape, sizes in SHAPES.items():
        table, study = world(**{"rows": bench.size(ROWS)} | sizes)
        audited = timed(partial(audit, table, study))
        steps = {
            "`evenhand.audit`": audited,
            "Its files": timed(audited.value.files),
            "A policy on every row": timed(partial(audited.value.policy("fair").apply, table)),
        }
        bench.add({"Shape": shape} | {step: duration(t.seconds) for step, t in steps.items()})


def world(rows=ROWS, numbers=4, levels=8, groups=2):
    rng = np.random.default_rng(0)
    group = rng.integers(groups, size=rows)
    x = rng.normal(size=(rows, numbers)) + np.outer(group % 2, rng.normal(size=numbers) / numbers)
    x[:, 0] = rng.normal(size=rows)
    job = (rng.integers(levels, size=rows) + (group % 2) * (rng.random(rows) < 0.3)) % levels
    merit = x @ rng.normal(size=numbers) / numbers**0.5 + rng.normal(size=levels)[job] / 2
    table = pd.DataFrame(x.round(6)).add_prefix("x")
    names = list(table)
    table = table.assign(
        g=[f"group {code}" for code in group],
        job=[f"job {code}" for code in job],
        y=(merit - group % 2 / 2 + rng.logistic(size=rows) > 0.5) * 1,
    )
    return table, {
        "data": {"outcome": {"column": "y", "favorable": 1}, "protected": {"g": {}}},
        "causal": {"tiers": [["g", "x0"], names[1:], ["job"]], "explaining": names[1:]},
        "similarities": {
            "alike": {"use": "weighted", "weights": {"x0": 0.2, "x1": 0.2, "job": 0.2}}
        },
        "decisions": {
            "soft": {"model": {"use": "boosted-trees"}, "randomized": True, "similarity": "alike"},
            "fair": {"model": {"use": "logistic"}, "mitigation": {"use": "reject-option"}},
        },
        "systems": {"intake": {"cohort": "soft", "size": 50, "rule": "permute-then-classify"}},
    }
