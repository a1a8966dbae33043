"""The joint law of subjects that are not independent, by unfolding the systems behind them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.systems.fitted import SystemRun

JointLaw = dict[frozenset[str], Floats]
"""For each set of subjects, each person's chance that just those say yes."""

CHUNK = 16_384


def in_chunks(run: SystemRun, work: Callable[[slice], Floats]) -> Floats:
    """Do the work on a few people at a time, since a joint law holds an array for each case."""
    starts = range(0, len(run.people), CHUNK)
    return np.concatenate([work(slice(start, start + CHUNK)) for start in starts], axis=-1)


def joint_law(run: SystemRun, subjects: Sequence[str], rows: slice) -> JointLaw:
    """The joint law of any subjects that `SystemGraph.check` allows together."""
    return independent(_of_group(run, group, rows) for group in run.graph.groups(subjects))


def bernoulli(subject: str, chances: Floats) -> JointLaw:
    return {frozenset(): 1 - chances, frozenset([subject]): chances}


def independent(laws: Iterable[JointLaw]) -> JointLaw:
    total, *rest = laws
    for law in rest:
        total = {yes | more: p * q for yes, p in total.items() for more, q in law.items()}
    return total


def _of_group(run: SystemRun, group: Sequence[str], rows: slice) -> JointLaw:
    if len(group) == 1:
        return bernoulli(group[0], run.as_part(group[0], rows))
    if run.graph.are_exclusive(group):
        alone = {frozenset([task]): run.as_part(task, rows) for task in group}
        return {frozenset(): 1 - np.sum(list(alone.values()), axis=0), **alone}
    name, others = run.graph.outermost(group)
    law: JointLaw = {}
    for yes, chance in _unfolded(run, name, others, rows):
        kept = yes.intersection(group)
        law[kept] = law[kept] + chance if kept in law else chance
    return law


def _unfolded(
    run: SystemRun, name: str, others: Sequence[str], rows: slice
) -> Iterator[tuple[frozenset[str], Floats]]:
    mechanism = run.mechanisms[name]
    for yes, chance in mechanism.law_below(run, others, rows).items():
        for more, given in mechanism.conditional_law(run, yes, rows):
            yield yes | more, chance * given
