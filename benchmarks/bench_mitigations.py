"""Three mitigations against aif360's, then every model and mitigation on large and odd tables."""

import numpy as np
import pandas as pd

from benchmarks import mitigation_rivals as rivals
from benchmarks.harness import ACS, Timing, full_acs, timed
from benchmarks.mitigation_studies import DATA, Split, in_reference, read
from evenhand import Encoder
from evenhand.decisions.decide import decide
from evenhand.host import parse_study
from evenhand.people.prepare import prepare
from evenhand_plugins.mitigations.groups import EligibleGroups
from evenhand_plugins.mitigations.optimized_preprocessing import policy as optimized
from evenhand_plugins.mitigations.optimized_preprocessing.cells import FeatureGrid
from evenhand_plugins.mitigations.reject_option.search import search

MODELS = ("logistic", "boosted-trees", "random-forest")
MITIGATIONS = (
    "reweighing",
    "optimized-preprocessing",
    "adversarial",
    "reject-option",
    "equalized-odds",
    "calibrated-equalized-odds",
    "exponentiated-gradient",
    "target",
)


def run(bench):
    adult = read("Adult", bench)
    reject_option(bench, adult)
    optimized_preprocessing(bench, adult)
    adversarial(bench, adult)
    for name, (frame, data) in shapes(bench):
        everything(bench, name, frame, data)


def reject_option(bench, adult):
    split = Split.of(adult, DATA["Adult"], {"use": "reject-option"})
    people, options = split.training, split.study.decisions["tried"].mitigation
    scores, men = split.scores(people), in_reference(people)
    ours = timed(
        lambda: search(options, people, scores, men.astype(np.intp), (True, True))[0], repeat=5
    )
    theirs = timed(lambda: rivals.aif360_reject_option(scores, people.labels, men))
    agree = np.allclose(ours.value, theirs.value)
    bench.compare("reject option, Adult", ours, "aif360", theirs, target=1000, agree=agree)


def optimized_preprocessing(bench, adult):
    """On two features, since aif360 cannot take five; each side goes from people to an optimum."""
    mitigation = {"use": "optimized-preprocessing", "bins": 7}
    split = Split.of(adult, DATA["Adult"], mitigation)
    people, options = split.training, split.study.decisions["tried"].mitigation
    eligible = EligibleGroups("sex", ("Male", "Female"), (True, True))
    features = ["age", "education"]

    def solved():
        cells = FeatureGrid.fit(people, features, eligible.codes(people), options.bins)
        return cells, optimized.best_moves(options, people, eligible, cells)

    ours = timed(solved, repeat=5)
    cells, moves = ours.value
    table = pd.DataFrame({f.name: f.of(people.frame) for f in cells.features})
    table = table.assign(group=eligible.codes(people), outcome=people.labels)

    def distortion(old, new):
        if old["education"] != new["education"]:
            return 3
        return 2 * abs(old["age"] - new["age"]) + (new["outcome"] < old["outcome"])

    limits = {limit.cost: limit.chance for limit in options.limits}

    def rival():
        return rivals.aif360_optimized_preprocessing(table, distortion, limits, options.bound)

    theirs = timed(rival, repeat=2)
    agree = abs(rivals.total_variation(moves) - theirs.value) < 1e-5
    bench.compare("optimized preprocessing, Adult", ours, "aif360", theirs, target=10, agree=agree)


def adversarial(bench, adult):
    """Each with its own defaults, from training to decisions. TensorFlow's import is not timed."""
    split = Split.of(adult, DATA["Adult"], {"use": "adversarial"})
    ours = timed(split.mitigated, repeat=2)
    if not (answer := aif360_adversarial(split, seed=0)):
        bench.show("adversarial, Adult", ours)
        print(rivals.absent(rivals.aif360_adversarial))
        return
    theirs = Timing(answer[1], float("nan"), answer[0])
    bench.compare("adversarial, Adult", ours, "aif360", theirs, target=3, agree=None)
    for name, timing in {"ours": ours, "aif360": theirs}.items():
        print(
            "  {}: accuracy {:.3f}, disparate impact {:.2f}".format(
                name, *split.judge(timing.value)
            )
        )


def aif360_adversarial(split, seed):
    """aif360 adds the group to the features by itself."""
    encoder = Encoder.fit(split.training.frame.drop(columns="sex"))
    return rivals.elsewhere(
        rivals.aif360_adversarial,
        features=encoder.dense(split.training.frame),
        outcome=split.training.labels,
        privileged=in_reference(split.training),
        new_features=encoder.dense(split.new.frame),
        new_privileged=in_reference(split.new),
        seed=seed,
    )


def shapes(bench):
    yield "400 rows", made_up(400)
    yield "60 features", made_up(50_000, numbers=60)
    yield "500 levels", made_up(50_000, levels=500)
    yield "20 groups", made_up(50_000, groups=20)
    if path := bench.file(ACS):
        yield "ACSIncome, resampled and jittered", (full_acs(path), DATA["ACSIncome"])


def made_up(rows, numbers=4, levels=6, groups=2):
    rng = np.random.default_rng(0)
    group, level = rng.integers(groups, size=rows), rng.integers(levels, size=rows)
    values = rng.normal(size=(rows, numbers)) - (group / groups)[:, None] / numbers**0.5
    logit = 2 * values.sum(axis=1) / numbers**0.5 + rng.normal(size=levels)[level]
    frame = pd.DataFrame(values).add_prefix("x").assign(level=[f"l{k}" for k in level])
    frame["group"] = [f"g{k}" for k in group]
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"group": {"reference": "g0"}},
        "features": list(frame),
    }
    return frame.assign(outcome=(rng.logistic(size=rows) < logit) * 1), data


def everything(bench, name, frame, data):
    """A whole decision each: the plain model, the mitigation, and the held-out chances."""
    decisions = {model: {"model": {"use": model}} for model in MODELS} | {
        use: {"model": {"use": "logistic"}, "mitigation": {"use": use}} for use in MITIGATIONS
    }
    study = parse_study({"data": data, "decisions": decisions})
    prepared = prepare(frame, study, study.columns)
    for use in decisions:
        bench.show(f"{use}, {name}", timed(lambda use=use: decide(prepared, study, use)))
