"""Three mitigations against aif360's, then every model and mitigation on a large table."""

from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks import mitigation_rivals as rivals
from benchmarks.harness import ACS, ACS_ROWS, Bench, Timing, full_acs, timed
from benchmarks.mitigation_studies import DATA, Split, in_reference
from evenhand import Encoder
from evenhand.decisions.decide import decide
from evenhand.host import parse_study
from evenhand.people.prepare import prepare
from evenhand_plugins.mitigations.groups import EligibleGroups
from evenhand_plugins.mitigations.optimized_preprocessing import policy as optimized
from evenhand_plugins.mitigations.optimized_preprocessing.cells import FeatureGrid
from evenhand_plugins.mitigations.reject_option.search import best_on_grid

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
    adult = bench.adult()
    reject_option(bench, adult)
    optimized_preprocessing(bench, adult)
    adversarial(bench, adult)
    if path := bench.file(ACS):
        everything(bench, full_acs(path, bench.size(ACS_ROWS)))


@cache
def aif360_search(tiny):
    """It takes most of a minute, and is the yardstick of the whole studies too."""
    split = Split.of(Bench(None, tiny).adult(), DATA["Adult"], {"use": "reject-option"})
    people = split.training
    scores, men = split.scores(people), in_reference(people)
    return timed(lambda: rivals.aif360_reject_option(scores, people.labels, men))


def reject_option(bench, adult):
    split = Split.of(adult, DATA["Adult"], {"use": "reject-option"})
    people, options = split.training, split.study.decisions["tried"].mitigation
    scores, men = split.scores(people), in_reference(people)
    ours = timed(
        lambda: best_on_grid(options, people, scores, men.astype(np.intp), (True, True))[0],
        repeat=5,
    )
    theirs = aif360_search(bench.tiny)
    agree = np.allclose(ours.value, theirs.value)
    bench.compare(
        "`reject-option`'s search, Adult", ours, "aif360", theirs, target=1000, agree=agree
    )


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
    bench.compare(
        "`optimized-preprocessing`, Adult, two features",
        ours,
        "aif360",
        theirs,
        target=10,
        agree=agree,
    )


def adversarial(bench, adult):
    """Each with its own defaults, from training to decisions. TensorFlow's import is not timed."""
    split = Split.of(adult, DATA["Adult"], {"use": "adversarial"})
    ours = timed(split.mitigated, repeat=2)
    if not (answer := aif360_adversarial(split, seed=0)):
        bench.show("`adversarial`, Adult", ours)
        print(rivals.absent(rivals.aif360_adversarial))
        return
    theirs = Timing(answer[1], float("nan"), answer[0])
    bench.compare("`adversarial`, Adult", ours, "aif360", theirs, target=3, agree=None)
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


def everything(bench, acs):
    """A whole decision each: the plain model, the mitigation, and the held-out chances."""
    decisions = {model: {"model": {"use": model}} for model in MODELS} | {
        use: {"model": {"use": "logistic"}, "mitigation": {"use": use}} for use in MITIGATIONS
    }
    study = parse_study({"data": DATA["ACSIncome"], "decisions": decisions})
    prepared = prepare(acs, study, study.columns)
    for use in decisions:
        bench.show(f"`{use}`, {len(acs):,} rows", timed(partial(decide, prepared, study, use)))
