"""How often the subgroup scan accuses a fair decision: `python -m benchmarks.scan_alarms`."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from evenhand import Groups, People
from evenhand_plugins.checks.subgroup_scan import SubgroupScan

DECISIONS = {
    "The ideal classifier": lambda risk, frame, rng: risk >= 0.5,
    "The true chance": lambda risk, frame, rng: risk,
    "A noisy, fair decision": lambda risk, frame, rng: rng.random(len(risk)) < risk,
    "A rare, fair decision": lambda risk, frame, rng: rng.random(len(risk)) < 0.06 * risk,
    "Women in one region lose 25 points": lambda risk, frame, rng: (
        rng.random(len(risk))
        < 0.3 + 0.6 * risk - 0.25 * ((frame.sex == "f") & (frame.region == "south")).to_numpy()
    ),
}


def applicants(rows, rng):
    """People whose merit differs by sex and by race, and each one's true chance of success."""
    sex, race = rng.integers(2, size=rows), rng.choice(3, rows, p=[0.75, 0.2, 0.05])
    score, years = rng.normal(0.7 * sex - 0.4 * race), rng.poisson(6 + 2 * sex).astype(float)
    region = pd.Categorical(rng.choice(["east", "north", "south", "west"], rows))
    risk = expit(1.5 * score + 0.6 * np.abs(years - 5) - 1.5 + (region == "west") * score)
    groups = {
        "sex": Groups(("f", "m"), sex, 1, ("sex",)),
        "race": Groups(("a", "b", "c"), race, 0, ("race",)),
    }
    frame = pd.DataFrame({"score": score, "years": years, "region": region})
    frame["sex"] = pd.Categorical.from_codes(sex, ["f", "m"])
    outcome = (rng.random(rows) < risk) * 1.0
    return People(frame, groups, np.ones(rows), outcome, ("score", "years", "region")), risk


def p_values(decision, rows, runs):
    found = []
    for seed in range(runs):
        rng = np.random.default_rng([seed, rows])
        people, risk = applicants(rows, rng)
        chances = np.asarray(DECISIONS[decision](risk, people.frame, rng), float)
        found.append(SubgroupScan().check(people, chances, rng)[0].estimate)
    return np.array(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--people", type=int, nargs="+", default=[500, 5000])
    arguments = parser.parse_args()
    for decision in DECISIONS:
        for rows in arguments.people:
            found = p_values(decision, rows, arguments.runs)
            shares = f"{np.mean(found <= 0.05):.1%} at .05, {np.mean(found <= 0.001):.1%} at .001"
            print(f"{decision}, {rows:,} people: {shares}", flush=True)
