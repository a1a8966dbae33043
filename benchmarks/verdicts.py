"""How often a whole report's verdict on a gap is wrong: `python -m benchmarks.verdicts`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

import evenhand
from evenhand.host import parse_study, thread_count

RACES = (0.6, 0.17, 0.12, 0.06, 0.025, 0.015, 0.01)
SEXES = (0.49, 0.49, 0.02)
PLANTED = 0.79
"""The planted ratio: just under four fifths, where a false Holds is likeliest."""
ABOUT_A_GAP = ("gap", "segments", "adjusted", "paths")


@dataclass(frozen=True)
class Shape:
    """The gap is planted in the last group of `race`."""

    about: str
    people: int
    rate: float = 0.3
    races: tuple[float, ...] = (0.5, 0.5)
    sexes: tuple[float, ...] = ()
    decisions: int = 1
    outcome: bool = False
    amount: bool = False
    segments: int = 0
    data: dict = field(default_factory=dict)

    def table(self, rng, ratio):
        persons = self.people // 4 if "id" in self.data else self.people
        person = np.arange(self.people) % persons
        race = rng.choice(len(self.races), persons, p=self.races)[person]
        segment = (rng.integers(self.segments or 1, size=persons))[person]
        scale = np.where(race == len(self.races) - 1, ratio, 1)
        chance = (
            scale
            * self.rate
            * rng.uniform(0.5, 1.5, self.segments or 1)[segment] ** bool(self.segments)
        )
        columns = {"race": [f"race {code}" for code in race], "person": person, "unit": segment}
        columns["sex"] = rng.choice(len(self.sexes) or 1, persons, p=self.sexes or None)[person]
        columns["weight"] = rng.lognormal(0, 0.7, persons)[person]
        columns["pay"] = scale * rng.lognormal(10, 0.6, self.people)
        columns["skill"] = rng.normal(size=self.people)
        columns["repaid"] = rng.random(self.people) < 0.6
        # A person's rows mostly share one draw.
        for name in range(self.decisions):
            own, fresh = rng.random(persons)[person], rng.random(self.people)
            columns[f"d{name}"] = np.where(rng.random(self.people) < 0.8, own, fresh) < chance
        return pd.DataFrame(columns)

    def study(self):
        data = {"protected": {"race": {}} | ({"sex": {}} if self.sexes else {}), **self.data}
        if self.amount:
            return {"data": data | {"outcome": {"column": "pay", "better": "higher"}}}
        data |= {"outcome": {"column": "repaid", "favorable": True}} if self.outcome else {}
        data |= {"by": ["unit"]} if self.segments else {}
        names = [f"d{name}" for name in range(self.decisions)]
        return {"data": data, "decisions": {d: {"column": d, "favorable": True} for d in names}}


SHAPES = {
    "tiny": Shape("Two groups, 60 people, a rate of 50%", 60, 0.5),
    "large": Shape("Two groups, 5,000 people, a rate of 50%", 5000, 0.5),
    "minority": Shape("A 1.5% minority in 5,000, a rate of 70%", 5000, 0.7, (0.6, 0.385, 0.015)),
    "rare": Shape("7 races by 3 sexes, 1,000 people, a rate of 5%", 1000, 0.05, RACES, SEXES),
    "common": Shape("7 races by 3 sexes, 5,000 people, a rate of 30%", 5000, 0.3, RACES, SEXES),
    "several": Shape(
        "Three decisions and an outcome, 3 by 2 groups, 1,000 people",
        1000,
        races=(0.6, 0.3, 0.1),
        sexes=(0.5, 0.5),
        decisions=3,
        outcome=True,
    ),
    "weighted": Shape(
        "Survey weights, 7 races, 1,000 people", 1000, races=RACES, data={"weight": "weight"}
    ),
    "repeated": Shape("500 people with four rows each", 2000, data={"id": "person"}),
    "pay": Shape(
        "Skewed pay, 7 races by 3 sexes, 600 people", 600, races=RACES, sexes=SEXES, amount=True
    ),
    "controls": Shape(
        "A control, 1,000 people", 1000, races=(0.7, 0.3), data={"controls": ["skill"]}
    ),
    "departments": Shape("12 departments, 3,000 people", 3000, races=(0.7, 0.3), segments=12),
    "requisitions": Shape(
        "300 requisitions of about five people", 1500, races=(0.7, 0.3), segments=300
    ),
}


def wrong_verdicts(name, seeds):
    """The shares of reports with a Concern at parity; and, beside a gap, a Holds or a Concern."""
    shape, counts = SHAPES[name], np.zeros(3)
    study = parse_study(shape.study())
    for seed in seeds:
        at_parity, with_gap = (
            evenhand.findings(
                evenhand.audit(shape.table(np.random.default_rng(seed), ratio), study)
            )
            for ratio in (1, PLANTED)
        )
        on_race = [
            f.tone
            for f in with_gap
            if f.topic == "gap" and f.about[-1:] == ("race",) and "outcome" not in f.headline
        ]
        counts += (
            any(f.tone == "bad" and f.topic in ABOUT_A_GAP for f in at_parity),
            "good" in on_race,
            "bad" in on_race,
        )
    return counts / len(seeds)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)}; by default, all")
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    names = arguments.shapes or list(SHAPES)
    print("| Shape | False Concern | False Holds | Gap found |\n|---|---|---|---|")
    with ProcessPoolExecutor(thread_count()) as pool:
        shares = pool.map(partial(wrong_verdicts, seeds=range(arguments.runs)), names)
        for name, own in zip(names, shares, strict=True):
            print(f"| {SHAPES[name].about} | {' | '.join(f'{share:.1%}' for share in own)} |")


if __name__ == "__main__":
    main()
