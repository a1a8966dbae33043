"""The `causal` mitigation on new people: ten splits of Adult, and worlds with a known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

import evenhand
from benchmarks.bench_effects import ADULT_STUDY
from benchmarks.harness import ADULT
from benchmarks.worlds import WORLDS, covariates, noise
from evenhand.decisions.decide import decide
from evenhand.host import parse_study
from evenhand.people.prepare import prepare

REMOVED = ["direct_effect", "proxy_effect", "interaction_effect"]
SHOWN = ["accuracy", *REMOVED, "explained_effect"]
BOUND = 0.02


def run(bench):
    few_people()
    adult = pd.read_csv(ADULT)
    splits = pd.concat(estimates(adult, adult_study(seed)) for seed in range(10))
    report(bench, "Adult, the mean of ten splits", splits.groupby(level=0, sort=False).mean())
    worst = splits.loc["causal", REMOVED].abs().max().max()
    print(f"The largest of the three effects in any one split is {worst:.4f}")
    for name in ("confounded", "non-linear", "interacting", "weighted"):
        runs = pd.concat(true_effects(WORLDS[name], 20_000, seed) for seed in range(3))
        title = f"The truth in the {name} world, the mean of three samples of 20,000"
        report(bench, title, runs.groupby(level=0, sort=False).mean())


def few_people(runs=20):
    before, left = np.transpose([among_few_people(seed) for seed in range(runs)])
    print(
        f"In {runs} tables of 3,000 rows, a proxy effect of {before.mean():+.3f} became "
        f"{left.mean():+.3f}. Its mean size was {np.abs(left).mean():.3f}, its largest "
        f"{np.abs(left).max():.3f}, and it was under a fifth in {sum(abs(left) < -before / 5)}."
    )


def among_few_people(seed, fresh=30_000):
    """The true effect of a continuous proxy, before and after a mitigation fitted on 3,000 rows."""
    world = replace(
        WORLDS["confounded"], home=lambda a, c, u: 0.3 * c["skill"] - 0.8 * a + ndtri(u)
    )
    own = decisions(["sex", "age", "town", "skill", "home", "hours"], "home")
    study, rng = (
        parse_study(world.study() | {"seed": seed, "decisions": own}),
        np.random.default_rng(seed),
    )
    prepared = prepare(world.table(rng, 3000), study, study.columns)
    policies = [decide(prepared, study, name)[1].policy for name in ("unmitigated", "causal")]
    columns, noises, rates = covariates(rng, fresh), noise(rng, fresh), []
    for groups in ([1, 0, 0], [1, 1, 0]):
        frame = pd.DataFrame(world.unfold(columns, noises, groups)).assign(sex="m")
        frame = frame.astype({"town": str}).astype({"town": "category", "sex": "category"})
        rates.append(
            [policy(evenhand.People(frame, {}, np.ones(fresh))).mean() for policy in policies]
        )
    return np.subtract(rates[1], rates[0])


def report(bench, title, table):
    print(f"{title}\n{table.round(4).to_string()}")
    if not (table.loc["causal", REMOVED].abs() <= BOUND).all():
        bench.disagreements.append(title)


def decisions(features, proxy, model="boosted-trees"):
    """The model sees the attribute, which comes first among the features."""
    plain = {"model": {"use": model}, "features": features}
    return {
        "unmitigated": plain,
        "dropped": plain | {"features": [column for column in features[1:] if column != proxy]},
        "causal": plain | {"mitigation": {"use": "causal"}},
    }


def adult_study(seed):
    features = ["sex", "age", "education", "marital-status", "workclass", "hours-per-week"]
    return ADULT_STUDY | {
        "seed": seed,
        "causal": ADULT_STUDY["causal"] | {"stability": 0},
        "decisions": decisions(features, "marital-status"),
    }


def estimates(frame, study):
    rows = evenhand.audit(frame, study).measures
    rows = rows[rows.measure.isin(SHOWN) & ((rows.measure != "accuracy") | (rows.attribute == ""))]
    table = rows.pivot(index="subject", columns="measure", values="estimate")
    return table.loc[list(study["decisions"]), SHOWN]


def true_effects(world, people, seed, truth_from=50_000, **changes):
    """Fit on a sample, then run each policy through the world's own equations."""
    study = world.study() | {"seed": seed}
    study["decisions"] = decisions(["sex", "age", "town", "skill", "home", "hours"], "home")
    study["decisions"]["causal"] |= changes
    results = evenhand.audit(world.table(np.random.default_rng(seed), people), study)
    accuracy = results.measures.query("measure == 'accuracy' and attribute == ''")
    table = {}
    for name, estimate in zip(accuracy.subject, accuracy.estimate, strict=True):

        def chances(a, columns, policy=results.policy(name)):  # noqa: B008
            return policy.predict_proba(pd.DataFrame(columns).assign(sex="mf"[a]))[:, 1]

        table[name] = world.effects(chances, truth_from) | {"accuracy": estimate}
    return pd.DataFrame(table).T[SHOWN]
