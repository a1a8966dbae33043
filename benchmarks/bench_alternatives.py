"""`alternatives` against simpler searches, fairlearn and aif360; and with nothing to find.

`python -m benchmarks.bench_alternatives --help` shows how to run less of it.
"""

import argparse
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import mitigation_rivals as rivals
from benchmarks.harness import Bench
from benchmarks.mitigation_studies import DATA, Split, groups_of, in_reference, read
from evenhand.decisions.decide import context_for
from evenhand.kit import auc_change, possible_comparators, top_chances
from evenhand.runtime.randomness import stream
from evenhand_plugins.mitigations.exponentiated_gradient import ExponentiatedGradient
from evenhand_plugins.mitigations.hiding import without_features

TREES = {"use": "boosted-trees"}
MAX_LOSS = 0.01
BOUNDS = (0.8, 0.55, 0.3, 0.05)
"""The bounds for fairlearn, as shares of the model's own largest distance from everyone."""
FEATURES = {
    "Adult": "age education marital-status workclass occupation hours-per-week capital-gain "
    "capital-loss",
    "ACSIncome": "AGEP SCHL MAR COW WKHP OCCP RELP",
    "Mortgages": " ".join(DATA["Mortgages"]["features"]),
}


def run(bench, table=None, splits=10, rows=50_000, nulls=100, aif360=True):
    for name in table or FEATURES:
        if splits and (frame := read(name, bench)) is not None:
            frame = frame.sample(min(rows, len(frame)), random_state=0)
            data = DATA[name] | {"features": FEATURES[name].split()}
            runs = pd.DataFrame(one_split(frame, data, seed) for seed in range(splits))
            print(f"{name}, {len(frame):,} rows, {splits} splits\n{runs.round(4).to_string()}")
            print(runs.mean().round(4).to_string(), flush=True)
    if aif360:
        split = Split.of(read("Adult", bench), DATA["Adult"], {"use": "reject-option"})
        people, start = split.training, time.process_time()
        rivals.aif360_reject_option(split.scores(people), people.labels, in_reference(people))
        print(f"aif360's reject-option search on Adult: {time.process_time() - start:.1f} CPU s")
    for sighted in (False, True) if nulls else ():
        claims = sum(claims_one(seed, sighted) for seed in range(nulls))
        model = "reads the group" if sighted else "is blind"
        print(f"The group is independent of all, and the model {model}: {claims} claims in {nulls}")


def search(split):
    decision = split.study.decisions["tried"]
    context = context_for(split.prepared, split.study, decision, decision.mitigation, "tried")
    rng = stream(split.study.seed, "mitigation")
    return decision.mitigation.fit(split.training, split.model, context, rng), context


def one_split(frame, data, seed):
    """Gains in the lowest impact ratio on the held-out people.

    Each simpler search takes its best candidate within 1% of the cross-validated AUC, with no
    need to show its gain, and is judged at the model's own selection rate.
    """
    split = Split.of(frame, data, {"use": "alternatives"}, seed, model=TREES)
    training, model = split.training, split.model
    new = split.new.take(~np.isnan(split.new.labels))
    scores, start = split.scores(new), time.process_time()
    policy, context = search(split)
    seconds, plain, ours = time.process_time() - start, 1.0 * (scores >= 0.5), policy(new)
    before, auc = lowest_ratio(new, plain), auc_change(new, scores, context.scorer(new))

    def simpler(kind):
        least = (1 - MAX_LOSS) * context.search.baseline.auc
        own = [c for c in context.search.candidates if c.kind == kind and len(c.dropped) <= 1]
        if not (
            best := max((c for c in own if c.auc >= least), key=lambda c: c.ratios, default=None)
        ):
            return 0.0
        fit = (
            model.tuned(dict(best.options))
            if best.options
            else without_features(model, best.dropped).fit
        )
        return lowest_ratio(new, top_chances(fit(training)(new), new.weight, plain.mean())) - before

    def fairlearn(wanted):
        """Its best gain at this accuracy or more, by any lottery between two of its policies.

        The bound is tightened until the accuracy is under ours. Its selection rate is free.
        """
        selected = 1.0 * (split.scores(training) >= 0.5)
        reach, policies = np.abs(group_rates(training, selected) - selected.mean()).max(), [plain]
        for share in BOUNDS:
            rival = ExponentiatedGradient(bound=share * reach)
            policies.append(rival.fit(training, model, context, stream(seed))(new))
            if accuracy(new, policies[-1]) < wanted:
                break
        shares = np.linspace(0, 1, 101)
        mixes = (a + share * (b - a) for a, b in combinations(policies, 2) for share in shares)
        ratios = (lowest_ratio(new, mix) for mix in mixes if accuracy(new, mix) >= wanted)
        return max(ratios, default=before) - before

    return {
        "ratio": before,
        "found": context.search.chosen is not None,
        "gain": lowest_ratio(new, ours) - before,
        "AUC lost": 1 - auc.after / auc.before,
        "accuracy lost": accuracy(new, plain) - accuracy(new, ours),
        "rate moved": ours.mean() - plain.mean(),
        "one dropped": simpler("features"),
        "hyperparameters": simpler("hyperparameters"),
        "fairlearn": fairlearn(accuracy(new, ours)),
        "CPU s": seconds,
    }


def claims_one(seed, sighted):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["x", "y", "z"])
    frame["outcome"] = 1 * (rng.random(2000) < expit(frame @ np.array([1.5, 0.5, 0.1])))
    frame["group"] = rng.choice(["a", "b"], 2000, p=[0.7, 0.3])
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"group": {}},
        "features": ["x", "y", "z", *["group"] * sighted],
    }
    return search(Split.of(frame, data, {"use": "alternatives"}, seed))[1].search.chosen is not None


def group_rates(people, chances):
    """Of the groups that could be the comparator."""
    codes = groups_of(people).codes + 1
    sizes = np.bincount(codes)[1:]
    return (np.bincount(codes, chances)[1:] / sizes.clip(1))[possible_comparators(sizes)]


def lowest_ratio(people, chances):
    return (rates := group_rates(people, chances)).min() / rates.max()


def accuracy(people, chances):
    return 1 - np.abs(chances - people.labels).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.bench_alternatives")
    parser.add_argument("--data", type=Path, help="a folder with the larger tables")
    parser.add_argument("--table", action="append", choices=list(FEATURES), help="by default, all")
    parser.add_argument("--splits", type=int, default=10, help="of each table")
    parser.add_argument("--rows", type=int, default=50_000, help="the most rows of a table")
    parser.add_argument("--nulls", type=int, default=100, help="runs with nothing to find")
    parser.add_argument("--no-aif360", dest="aif360", action="store_false")
    options = vars(parser.parse_args())
    run(Bench(options.pop("data")), **options)
