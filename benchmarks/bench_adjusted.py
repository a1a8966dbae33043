"""The adjusted gap with its split by control, against DoubleML with LightGBM for the gap alone."""

from importlib.util import find_spec

import numpy as np
import pandas as pd

import evenhand
from benchmarks.harness import Bench, timed
from evenhand.runtime.threads import thread_count

ROWS, NUMBERS, CODES, LEVELS = 1_000_000, 16, 4, 12
TRUE_GAP = -0.1


def run(bench: Bench) -> None:
    evenhand.audit(*payroll(2000))  # pays for the imports
    table, study = payroll(bench.size(ROWS))
    ours = timed(lambda: evenhand.audit(table, study).measures)
    work = f"`evenhand.audit`, {len(table):,} rows and {NUMBERS + CODES} controls"
    if not find_spec("doubleml"):
        print("skipped: install doubleml")
        return bench.show(work, ours)
    import doubleml
    import lightgbm

    options = {"verbose": -1, "n_jobs": thread_count()}
    learners = lightgbm.LGBMRegressor(**options), lightgbm.LGBMClassifier(**options)
    data = doubleml.DoubleMLData(table.assign(group=1 * (table.group == "b")), "pay", "group")
    theirs = timed(lambda: doubleml.DoubleMLIRM(data, *learners, score="ATTE").fit())
    gap = ours.value.set_index("measure").loc["adjusted_gap"]
    rival, (low, high) = theirs.value.coef[0], theirs.value.confint().iloc[0]
    bench.compare(
        f"{work}: {gap.estimate:.4f} ± {(gap.high - gap.low) / 2:.4f}",
        ours,
        f"DoubleML: {rival:.4f} ± {(high - low) / 2:.4f}",
        theirs,
        target=5,
        agree=bool(gap.low <= high and low <= gap.high),
    )


def payroll(rows: int) -> tuple[pd.DataFrame, dict]:
    """Every control differs between the groups. Pay has a wave and an interaction in them."""
    rng = np.random.default_rng(0)
    group = rng.random((rows, 1)) < 0.4
    x = rng.normal(size=(rows, NUMBERS)) + group * rng.normal(size=NUMBERS) / 6
    codes = rng.integers(LEVELS, size=(rows, CODES))
    codes -= group & (codes > 0) & (rng.random((rows, CODES)) < 0.3)
    pay = x @ rng.normal(size=NUMBERS) / 4 + np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2
    pay += rng.normal(size=LEVELS)[codes].sum(axis=1) / 3 + rng.normal(20, 1, rows)
    table = pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(codes).add_prefix("code"))
    data = {
        "outcome": {"column": "pay", "better": "higher"},
        "protected": {"group": {"reference": "a"}},
        "controls": list(table),
        "categorical": list(table)[NUMBERS:],
    }
    members = group.ravel()
    return table.assign(group=np.where(members, "b", "a"), pay=pay + TRUE_GAP * members), {
        "data": data
    }
