"""How often the path effects' 95% intervals hold the truth: `python -m benchmarks.coverage`."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.worlds import WORLDS, truth
from evenhand import DiscoveredGraph, Graph, Knowledge
from evenhand.effects.explain import explain
from evenhand.host import Study, parse_study, thread_count
from evenhand.kit import note_of
from evenhand.model.subject import Subject
from evenhand.people.prepare import prepare

FIRST_SEED = 1_000_000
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
    subjects = [Subject("outcome", "outcome", people.labels, study.data.outcome.scale)]
    subjects += [Subject(n, "decision", people.frame[n].to_numpy()) for n in study.decisions]
    return explain_plainly(people, subjects, study)


def trials(name, seeds, truth_from=2_000_000):
    """Each run's estimates, beside the truth."""
    world = WORLDS[name]
    study = parse_study(world.study())
    rows = pd.concat(
        effects_of(world.table(np.random.default_rng(s)), study.model_copy(update={"seed": s}))
        for s in seeds
    )
    true = pd.Series(truth(world, truth_from), name="truth").rename_axis(["subject", "measure"])
    rows = rows.join(true, on=["subject", "measure"], how="inner").assign(world=name)
    held = (rows.low - 1e-12 <= rows.truth) & (rows.truth <= rows.high + 1e-12)
    return rows.assign(covered=held.astype(float).where(rows.estimate.notna()))


def as_markdown(rows):
    """A row for each measure and subject, and a column for each world."""
    table = rows.pivot_table("covered", ["subject", "measure"], "world", sort=False) * 100
    lines = [["Subject", "Measure", *table.columns], ["---"] * (2 + table.shape[1])]
    for (subject, measure), values in table.iterrows():
        cells = ("" if np.isnan(v) else f"{v:.1f}" for v in values)
        marked = (c if not c or 92 <= float(c) <= 98 else f"**{c}**" for c in cells)
        lines.append([subject, f"`{measure}`", *marked])
    cells = table.stack().dropna()
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + (
        f"\n\n{cells.between(92, 98).sum()} of {len(cells)} cells are within 92 to 98%; "
        f"{(cells < 92).sum()} below, {(cells > 98).sum()} above; the mean is {cells.mean():.1f}%. "
        f"{rows.estimate.isna().mean():.2%} of the estimates were refused."
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("worlds", nargs="*", help=f"any of {', '.join(WORLDS)}; by default, all")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    with ProcessPoolExecutor(thread_count(), initializer=_keep_to_one_thread) as pool:
        rows = pd.concat(pool.map(partial(trials, seeds=seeds), arguments.worlds or WORLDS))
    print(as_markdown(rows))


def _keep_to_one_thread():
    os.environ["EVENHAND_THREADS"] = "1"


if __name__ == "__main__":
    main()
