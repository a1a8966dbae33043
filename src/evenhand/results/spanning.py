"""The rows that verdicts are drawn from. For probable groups, both estimates count."""

from collections.abc import Iterable

import numpy as np

from evenhand.model.catalogue import CATALOGUE, WEIGHTED
from evenhand.model.intervals import Interval
from evenhand.model.measure import Fact, Measure

SPANS = "spans_both"


def spanning(rows: Iterable[Measure]) -> list[Measure]:
    """Merge each `weighted:` row into its regression row, which keeps its estimate.

    The interval then covers both intervals, and the p-value is the larger. So whatever passes,
    fails or is significant on the merged row does so under each estimate.
    """
    rows = list(rows)
    twins = {_key(row): row for row in rows if _is_twin(row)}

    def merged(row: Measure) -> Measure:
        if not (twin := twins.get(_key(row))) or np.isnan(row.estimate):
            return row
        parity = CATALOGUE[row.measure].unit == "ratio"
        agree = row.versus == twin.versus and (row.estimate - parity) * (twin.estimate - parity) > 0
        return row._replace(
            low=float(np.minimum(row.low, twin.low)),
            high=float(np.maximum(row.high, twin.high)),
            p_value=float(np.maximum(row.p_value, twin.p_value if agree else 1)),
            flags=(*row.flags, spans(row.interval, twin.interval)),
        )

    return [merged(row) for row in rows if not _is_twin(row)] if twins else rows


def spans(regression: Interval, weighted: Interval) -> Fact:
    return Fact.of(SPANS, regression=regression, weighted=weighted)


def estimates_of(row: Measure) -> list[Interval]:
    """The regression's and the weighted interval behind a merged row; of another row, its own."""
    found = [own for flag in row.flags if flag.kind == SPANS for _, own in flag.values]
    return [own for own in found if isinstance(own, Interval)] or [row.interval]


def _is_twin(row: Measure) -> bool:
    return row.measure.startswith(WEIGHTED) and row.measure in CATALOGUE


def _key(row: Measure) -> tuple[str, ...]:
    return row.subject, row.segment, row.attribute, row.group, row.measure.removeprefix(WEIGHTED)
