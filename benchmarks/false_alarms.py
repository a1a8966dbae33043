"""How often "moved" fires on an unchanged population: `python -m benchmarks.false_alarms`."""

import argparse
from itertools import permutations

import numpy as np
import pandas as pd

import evenhand
from evenhand.host import as_csv
from evenhand.testing import sample_study, sample_table
from evenhand_flows.history.movement import compare, read_measures, refitted_subjects
from tests.support import ROOT

DATA = sample_study()["data"] | {"features": ["age", "education", "hours"]}
LIVE = {"live": {"score": "merit", "threshold": 40}}
MODEL = {"model": {"use": "logistic"}}
MITIGATED = {
    name: MODEL | {"mitigation": {"use": name}} for name in ("reweighing", "reject-option")
}
PAY = {"outcome": {"column": "pay", "better": "higher"}, "protected": DATA["protected"]}
ADULT = "Adult's outcome and its path effects, resampled"
STUDIES = {
    "A recorded decision": {"data": DATA, "decisions": LIVE},
    "With a model, two mitigations and a system": {
        "data": DATA,
        "decisions": LIVE | {"plain": MODEL} | MITIGATED,
        "systems": {"both": {"all_of": ["live", "reject-option"]}},
    },
    "In 12 segments of very different sizes": {"data": DATA | {"by": ["unit"]}, "decisions": LIVE},
    "Skewed pay in those segments": {"data": PAY | {"by": ["unit"]}},
    "With path effects": {"data": DATA, "decisions": LIVE, "causal": sample_study()["causal"]},
    ADULT: {key: evenhand.read_params(ROOT / "params.yaml")[key] for key in ("data", "causal")},
}
UNITS = 0.7 ** np.arange(12) / (0.7 ** np.arange(12)).sum()


def table(seed, people=2000, drop=0):
    """A fresh sample. With `drop`, one group's merit and pay are that much lower."""
    frame, rng = sample_table(people, seed), np.random.default_rng([seed, 1])
    lowered = drop * (frame.group == "b")
    return frame.assign(
        merit=frame.hours.fillna(36) + rng.normal(0, 3, people) - lowered,
        pay=rng.lognormal(10 - lowered / 10, 0.6),
        unit=rng.choice(list("ABCDEFGHIJKL"), people, p=UNITS),
    )


def adult(seed, people=3000, drop=0):
    """With `drop`, half of the women with a high income lose it."""
    frame = pd.read_csv(ROOT / "data" / "adult.csv.gz").sample(
        people, replace=True, random_state=seed
    )
    lost = bool(drop) & (frame.sex == "Female") & (np.arange(people) % 2 == 0)
    return frame.assign(income=frame.income.mask(lost, "<=50K")).reset_index(drop=True)


def night(study, frame):
    results = evenhand.audit(frame, study)
    return read_measures(as_csv(results.measures)), refitted_subjects(results.study)


def moved(before, after):
    changes = compare(before[0], after[0], refitted=after[1])
    return [change for change in changes if change.status == "moved"]


def alarm_rate(nights):
    """Over every pair of the nights, with its jackknife standard error."""
    count = len(nights)
    fired = np.zeros((count, count))
    for i, j in permutations(range(count), 2):
        fired[i, j] = fired[j, i] if j < i else bool(moved(nights[i], nights[j]))
    without = (fired.sum() - 2 * fired.sum(1)) / ((count - 1) * (count - 2))
    return fired.sum() / (count * (count - 1)), np.sqrt((count - 1) * without.var())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=100)
    count = parser.parse_args().nights
    print("| Study | False alarms | Standard error | A real drop is found |\n|---|---|---|---|")
    for name, study in STUDIES.items():
        draw = adult if name == ADULT else table
        nights = [night(study, draw(seed)) for seed in range(count)]
        dropped = (night(study, draw(count + seed, drop=3)) for seed in range(count // 5))
        found = np.mean([bool(moved(*pair)) for pair in zip(nights, dropped, strict=False)])
        rate, error = alarm_rate(nights)
        print(f"| {name} | {rate:.1%} | {error:.1%} | {found:.0%} |", flush=True)
