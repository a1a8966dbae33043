"""How often the adjusted gap finds what a logit finds: `python -m benchmarks.power BOSTON.csv`.

Approvals are redrawn on the applicants of the Boston mortgage study (the R package AER's `HMDA`),
from the logit that fits them, with the group's coefficient set by hand.
"""

import argparse

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

import evenhand
from evenhand.report.findings import find
from evenhand.report.view import View

CONTROLS = ["pirat", "hirat", "lvrat", "chist", "mhist", "phist", "insurance", "selfemp"]
DATA = {
    "outcome": {"column": "deny", "favorable": "no"},
    "protected": {"afam": {"reference": "no"}},
}
STUDIES = {
    "adjusted": {"data": DATA | {"controls": CONTROLS}},
    "paths": {
        "data": DATA,
        "causal": {"tiers": [["afam"], CONTROLS], "explaining": CONTROLS, "stability": 0},
    },
}
MEASURES = {"adjusted": "adjusted_gap", "paths": "total_direct_effect"}


def verdict(frame, topic, seed):
    """Whether the report has a Concern on this topic, and the row that it rests on."""
    results = evenhand.audit(frame, STUDIES[topic] | {"seed": seed})
    concern = any(f.topic == topic and f.tone == "bad" for f in find(View(results)))
    return concern, results.measures.set_index("measure").loc[MEASURES[topic]]


def planted(boston, coefficient, bend, runs):
    """`bend` is added to the log odds of anyone with both a poor history and a large loan."""
    design = pd.get_dummies(boston[["afam", *CONTROLS]], drop_first=True).astype(float)
    design, group = sm.add_constant(design), (boston.afam == "yes").to_numpy()
    fitted = sm.Logit(1.0 * (boston.deny == "no"), design).fit(disp=False).params
    blind = design.assign(afam_yes=0) @ fitted + bend * ((boston.chist > 2) & (boston.lvrat > 0.8))
    chance = expit(blind + coefficient * group)
    truth, found = (chance - expit(blind))[group].mean(), []
    for seed in range(runs):
        approved = np.random.default_rng(seed).random(len(boston)) < chance
        logit = sm.GLM(1.0 * approved, design, sm.families.Binomial()).fit()
        concern, row = verdict(
            boston.assign(deny=np.where(approved, "no", "yes")), "adjusted", seed
        )
        found.append((logit.pvalues.afam_yes < 0.05, concern, row.low <= truth <= row.high))
    return truth, *np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.power", description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    boston = pd.read_csv(arguments.file)
    for topic, measure in MEASURES.items():
        concerns, rows = zip(*(verdict(boston, topic, seed) for seed in range(10)), strict=True)
        low, *_, high = sorted(row.estimate for row in rows)
        print(f"{measure}: {low:.3f} to {high:.3f}; {sum(concerns)} of 10 Concerns")
    print("| Coefficient | Bend | True gap | The logit finds | A Concern | Covered |")
    for coefficient, bend in ((-0.688, 0), (-0.5, 0), (0, 0), (0, -5)):
        truth, *shares = planted(boston, coefficient, bend, arguments.runs)
        print(f"| {coefficient} | {bend} | {truth:.3f} |", *(f"{share:.1%} |" for share in shares))


if __name__ == "__main__":
    main()
