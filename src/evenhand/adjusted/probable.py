"""The regression coefficient of groups that are known only as probabilities, in both its ways."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.adjusted.regression import Coefficient, regress
from evenhand.model.catalogue import WEIGHTED
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import GroupProbabilities, Groups, People
from evenhand.model.subject import Subject


def regress_by_weighting(
    people: People, attribute: str, subject: Subject, controls: tuple[str, ...]
) -> list[Coefficient]:
    """Each person counts in every group, with their probability as their weight."""
    of = people.probabilities[attribute]
    rows, codes = np.nonzero(of.values)
    copies = people.take(rows)
    copies = replace(
        copies,
        weight=copies.weight * of.values[rows, codes],
        ids=rows if copies.ids is None else copies.ids,
    )
    groups = Groups(of.labels, codes, of.reference, (attribute,))
    return regress(
        copies, groups, attribute, replace(subject, values=subject.values[rows]), controls
    )


def probable_rows(
    of: GroupProbabilities, attribute: str, tables: Sequence[Sequence[Coefficient]]
) -> Iterator[Measure]:
    """`tables` are the regression's and the weighted one. The adjusted gap is refused."""
    versus = of.labels[of.reference]
    for group in (label for label in of.labels if label != versus):
        row = Measure("adjusted_gap", attribute=attribute, group=group, versus=versus)
        yield row._replace(reason=Fact("needs_known_group"))
        for method, table in zip(("", WEIGHTED), tables, strict=True):
            absent = Coefficient(attribute, reason=Fact("not_told_apart"))
            own = next((c for c in table if (c.term, c.level) == (attribute, group)), absent)
            yield row._replace(
                measure=f"{method}regression_coefficient",
                estimate=own.estimate,
                low=own.low,
                high=own.high,
                p_value=own.p_value,
                reason=own.reason,
            )
