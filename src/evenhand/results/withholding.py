"""Withhold the figures of groups so small that they would describe individuals."""

from collections import Counter
from collections.abc import Sequence
from math import nan

from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Fact, Measure


def withhold(rows: Sequence[Measure], fewest: int) -> list[Measure]:
    """A group of under `fewest` people keeps its count, and loses every figure about or against it.

    Everyone's level of an amount goes too, if subtracting the groups that are shown would leave
    that of so few. This is no formal guarantee of privacy.
    """
    people = {
        (row.subject, row.segment, row.attribute, row.group): row.estimate
        for row in rows
        if row.measure == "people"
    }
    hidden = Counter[tuple[str, str, str]]()
    for (subject, segment, attribute, _), count in people.items():
        if attribute and count >= fewest:
            key = subject, segment, attribute
            hidden[key] = hidden.get(key, int(people[subject, segment, "", ""])) - int(count)
    revealing = {key[:2] for key, count in hidden.items() if 0 < count < fewest}
    few = {key for key, count in people.items() if 0 < count < fewest}
    if not few and not revealing:
        return list(rows)

    def reason(row: Measure) -> str:
        entry = definition_of(row.measure)
        if entry and entry.unit == "count":
            return ""
        for group in (row.group, row.versus or row.group):
            if (row.subject, row.segment, row.attribute, group) in few:
                return "withheld"
        is_total = entry and entry.unit in ("level", "gap") and not row.attribute
        return "withheld_total" if is_total and (row.subject, row.segment) in revealing else ""

    def withheld(row: Measure, kind: str) -> Measure:
        flags = tuple(flag for flag in row.flags if flag.kind == "small_group")
        blank = row._replace(estimate=nan, low=nan, high=nan, p_value=nan, note="", flags=flags)
        return blank._replace(reason=Fact.of(kind, fewest=fewest))

    return [withheld(row, kind) if (kind := reason(row)) else row for row in rows]
