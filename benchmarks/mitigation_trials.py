"""Do the mitigations hold on new people? `target` over splits, and `adversarial` over seeds."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import mitigation_rivals as rivals
from benchmarks.bench_mitigations import aif360_adversarial
from benchmarks.harness import Bench
from benchmarks.mitigation_studies import DATA, Split, groups_of, read

LEAST = 0.8
SPLITS = range(20)
SEEDS = range(5)


def target(name, frame):
    mitigation = {"use": "target", "measure": "disparate_impact", "min": LEAST}
    judged, warned = {"unmitigated": [], "target": []}, 0
    for seed in SPLITS:
        split = Split.of(frame, DATA[name], mitigation, seed)
        training, new = split.training, split.new
        judged["unmitigated"].append(split.judge(split.scores(new) >= 0.5))
        judged["target"].append(split.judge(split.mitigated(notes=(notes := []))))
        warned += any("cannot promise" in note for note in notes)
        answer = name == "Adult" and rivals.elsewhere(
            rivals.oxonfair,
            scores=split.scores(training),
            outcome=training.labels,
            group=groups_of(training).codes,
            new_scores=split.scores(new),
            new_group=groups_of(new).codes,
            least=LEAST,
        )
        if answer:
            judged.setdefault("OxonFair", []).append(split.judge(answer[0]))
    if name == "Adult" and "OxonFair" not in judged:
        print(rivals.absent(rivals.oxonfair))
    print(f"{name}: target said that it could not promise the bound in {warned} splits")
    for method, results in judged.items():
        accuracy, impact, highest = np.transpose(results)
        held = (impact >= LEAST) & (highest <= 1 / LEAST)
        print(
            f"{name}, {method}: held both ways in {held.sum()} of {len(SPLITS)} splits; "
            f"mean disparate impact {impact.mean():.3f}, mean accuracy {accuracy.mean():.4f}"
        )


def simulated(rows, minority, runs=60):
    """A promise is broken if the bound fails on the held-out people, and no note warned of it."""
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"group": {"reference": "a"}},
        "features": ["skill"],
    }
    results = []
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        few = rng.random(rows) < minority
        skill = rng.normal(size=rows) - 0.75 * few
        outcome = 1 * (rng.logistic(size=rows) < 2 * skill)
        frame = pd.DataFrame({"group": np.where(few, "b", "a"), "skill": skill, "outcome": outcome})
        split = Split.of(frame, data, {"use": "target", "min": LEAST}, seed)
        ratio = split.judge(split.mitigated(notes=(notes := [])))[1]
        results.append((ratio, any("cannot promise" in note for note in notes)))
    ratio, warned = map(np.array, zip(*results, strict=True))
    held = (ratio >= LEAST) & (ratio <= 1 / LEAST)
    print(
        f"{rows:,} simulated rows, {minority:.0%} in the group, {runs} runs: held in {held.sum()}, "
        f"warned in {warned.sum()}, broken in {(~held & ~warned).sum()}; mean {ratio.mean():.3f}",
        flush=True,
    )


def adversarial(adult):
    split = Split.of(adult, DATA["Adult"], {"use": "adversarial"})
    runs = {"ours": [split.mitigated(seed) for seed in SEEDS]}
    if all(answers := [aif360_adversarial(split, seed) for seed in SEEDS]):
        runs["aif360"] = [decisions for decisions, _ in answers]
    else:
        print(rivals.absent(rivals.aif360_adversarial))
    for method, chances in runs.items():
        accuracy, impact, _ = np.transpose([split.judge(c) for c in chances])
        print(
            f"Adult, adversarial, {method}, {len(SEEDS)} seeds: "
            f"disparate impact {impact.min():.2f} to {impact.max():.2f}, "
            f"deviation {impact.std(ddof=1):.3f}; mean accuracy {accuracy.mean():.4f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.mitigation_trials", description=__doc__)
    parser.add_argument("trial", choices=["target", "adversarial"])
    parser.add_argument("--data", type=Path, help="a folder with the larger tables")
    parser.add_argument("--table", action="append", choices=list(DATA), help="by default, all")
    arguments = parser.parse_args()
    bench = Bench(arguments.data)
    if arguments.trial == "adversarial":
        adversarial(read("Adult", bench))
    else:
        for shape in ((3000, 0.1), (3000, 0.5), (20_000, 0.1)):
            simulated(*shape)
        for name in arguments.table or DATA:
            if (frame := read(name, bench)) is not None:
                target(name, frame)
