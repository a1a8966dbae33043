"""How often the gap from probabilities covers the truth: `python -m benchmarks.probabilities`."""

import argparse

import numpy as np
import pandas as pd

import evenhand

GROUPS = ("a", "b", "c")
SHAPES = {
    "A rate, 2,000 people": {},
    "A rate, 300 people": {"people": 300},
    "An amount": {"amount": True},
    "Survey weights": {"data": {"weight": "weight"}},
    "Four rows a person": {"data": {"id": "person"}},
    "Pooled over 200 segments": {"data": {"by": "branch"}},
}
RATES = np.array([0.6, 0.4, 0.5])


def borrowers(rng, people=2000, amount=False, data=()):
    """Calibrated probabilities, and a result that depends on the true group alone."""
    chances = rng.dirichlet([0.6, 0.25, 0.15], people)
    group = (rng.random((people, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    result = (
        RATES[group] * rng.gamma(4, 1 / 4, people) if amount else rng.random(people) < RATES[group]
    )
    frame = pd.DataFrame(chances, columns=[f"p_{name}" for name in GROUPS]).assign(
        result=result,
        person=np.arange(people),
        weight=rng.lognormal(0, 0.6, people),
        branch=rng.integers(200, size=people),
    )
    return frame.iloc[np.arange(people // 4).repeat(4)] if "id" in data else frame


def study(amount=False, data=(), **_):
    origin = {"probabilities": {name: f"p_{name}" for name in GROUPS}, "reference": "a"}
    outcome = {"column": "result"} | ({} if amount else {"favorable": True})
    return {"data": {"outcome": outcome, "protected": {"origin": origin}} | dict(data)}


def coverage(shape, runs):
    """The share of runs in which each interval of group b holds its true value."""
    gap = "pooled_gap" if "by" in shape.get("data", ()) else "parity_difference"
    truths, covered = {gap: RATES[1] - RATES[0], "disparate_impact": RATES[1] / RATES[0]}, []
    for seed in range(runs):
        frame = borrowers(np.random.default_rng(seed), **shape).reset_index(drop=True)
        rows = evenhand.audit(frame, study(**shape)).measured.rows
        own = {row.measure: row for row in rows if row.group == "b" and not row.segment}
        covered.append([own[name].low <= true <= own[name].high for name, true in truths.items()])
    return np.mean(covered, axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    for name, shape in SHAPES.items():
        print("{}: gap {:.1%}, ratio {:.1%}".format(name, *coverage(shape, runs)), flush=True)
