"""How often the 95% intervals of effects hold the truth: `python -m benchmarks.coverage`."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchmarks.worlds import CONTROLS, WORLDS, truth
from evenhand import DiscoveredGraph, Graph, Knowledge
from evenhand.adjusted.adjust import adjust
from evenhand.effects.explain import explain
from evenhand.groups.rows import group_measures
from evenhand.host import Study, parse_study, thread_count
from evenhand.kit import note_of
from evenhand.model.subject import Subject
from evenhand.people.prepare import prepare
from evenhand.results.measuring import outcome_subject

FIRST_SEED = 2_000_000
"""The estimator was tuned on seeds below this one."""


def prepared_study(frame, params):
    study = params if isinstance(params, Study) else parse_study(params)
    return study, prepare(frame, study, study.columns).people


def explain_plainly(people, subjects, study):
    """The rows of path effects, with no discovery: the tiers alone order the mediators."""
    found = DiscoveredGraph(
        "none", Graph(study.causal.columns, ()), Knowledge(study.causal.tiers), False
    )
    rows = explain(people, subjects, [found], study).measures
    return pd.DataFrame(row._replace(note=note_of(row)) for row in rows)


def effects_of(frame, params):
    """Of the outcome, and of decisions that are columns of chances with the same name."""
    study, people = prepared_study(frame, params)
    subjects = [outcome_subject(people, study.data.outcome)]
    subjects += [Subject(n, "decision", people.frame[n].to_numpy()) for n in study.decisions]
    return explain_plainly(people, subjects, study)


def adjusted_of(frame, study):
    """The outcome's adjusted gap with every column as a control, and its group measures."""
    study, people = prepared_study(frame, study)
    subject = outcome_subject(people, study.data.outcome)
    rows = [
        *adjust(people, [subject], study).measures,
        *group_measures(people, subject, study.data),
    ]
    return pd.DataFrame(row for row in rows if row.group == "f").assign(subject="outcome")


def trials(name, seeds, truth_from=2_000_000, measure=effects_of):
    """Each run's estimates, beside the truth."""
    world = WORLDS[name]
    params = world.study()
    study = parse_study(params | {"data": params["data"] | {"controls": CONTROLS}})
    rows = pd.concat(
        measure(world.table(np.random.default_rng(s)), study.model_copy(update={"seed": s}))
        for s in seeds
    )
    true = pd.Series(truth(world, truth_from), name="truth").rename_axis(["subject", "measure"])
    rows = rows.join(true, on=["subject", "measure"], how="inner").assign(world=name)
    held = (rows.low - 1e-12 <= rows.truth) & (rows.truth <= rows.high + 1e-12)
    return rows.assign(covered=held.astype(float).where(rows.estimate.notna()))


def as_markdown(rows):
    """Coverage by world and by measure. A cell is one measure of one subject in one world."""
    cells = rows.groupby(["subject", "measure", "world"], sort=False).covered.agg(["sum", "count"])
    shares = 100 * cells["sum"] / cells["count"]
    lines = []
    for by in ("world", "measure"):
        pooled = cells.groupby(by, sort=False).sum()
        lines += [f"| {by.capitalize()} | Covered | Lowest cell |", "|---|---|---|"]
        for name, (held, count) in pooled.iterrows():
            lines.append(
                f"| {name} | {100 * held / count:.1f} | {shares.xs(name, level=by).min():.1f} |"
            )
        lines.append("")
    by_chance = binom.cdf(np.ceil(0.92 * cells["count"]) - 1, cells["count"], 0.95).sum()
    return "\n".join(lines) + (
        f"\nOf {len(cells)} cells, {(shares < 92).sum()} are under 92%, where exact intervals "
        f"would leave {by_chance:.0f} by chance; {(shares > 98).sum()} are over 98%. The mean is "
        f"{shares.mean():.1f}%. {rows.estimate.isna().mean():.2%} of the estimates were refused."
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("worlds", nargs="*", help=f"any of {', '.join(WORLDS)}; by default, all")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--out", help="a CSV file for every run's estimates")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    with ProcessPoolExecutor(thread_count(), initializer=_keep_to_one_thread) as pool:
        jobs = (partial(trials, seeds=seeds, measure=own) for own in (effects_of, adjusted_of))
        rows = pd.concat(own for job in jobs for own in pool.map(job, arguments.worlds or WORLDS))
    if arguments.out:
        rows.drop(columns=["flags", "reason"]).to_csv(arguments.out, index=False)
    print(as_markdown(rows))


def _keep_to_one_thread():
    os.environ["EVENHAND_THREADS"] = "1"


if __name__ == "__main__":
    main()
