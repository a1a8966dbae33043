"""Sort people into groups: by label, by cuts of a number, and by several columns together."""

from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model import limits
from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.model.people import UNKNOWN, Groups
from evenhand.people.conditions import quantity
from evenhand.study.data import Data, Protected
from evenhand.study.values import as_day, as_quantity
from evenhand.tables.spelling import NUMBER, as_text, label_key, matching, renamed

AND = " & "
MANY_NUMBERS = 30
"""More numbers than this are a quantity, unless they are declared to be codes."""
LARGEST_INTERSECTION = 200


def find_groups(
    frame: pd.DataFrame, data: Data, count: Floats | None = None
) -> tuple[dict[str, Groups], list[str]]:
    """The protected columns, then their intersections; and what the reader should be told."""
    groups: dict[str, Groups] = {}
    notes: list[str] = []
    for name, rule in data.protected.items():
        if rule.probabilities:
            if data.intersections and len(data.protected) > 1:
                notes.append(f"{name!r} is in no intersection, since that needs a known group.")
            continue
        groups[name] = _attribute(frame[name], data, count)
        notes += _doubts(name, groups[name].labels, rule)
    if not data.probable and all(len(own.labels) < 2 for own in groups.values()):
        name, own = next(iter(groups.items()))
        key = f"data.protected.{name}"
        advice = f". A label such as Unknown is a group only if {setting(f'{key}.keep')} names it"
        raise StudyError(
            f"{name!r} has only one group, {own.labels[0]!r}, so there is nothing to compare"
            + advice * bool((own.codes == UNKNOWN).any()),
            key,
        )
    too_fine = []
    for columns in list(_combinations(groups)) if data.intersections else ():
        joint = intersect({column: groups[column] for column in columns}, count)
        if len(joint.labels) > LARGEST_INTERSECTION:
            too_fine.append(AND.join(columns))
        elif joint.labels:
            groups.setdefault(AND.join(columns), joint)
    if too_fine:
        notes.append(f"Not measured, with over {LARGEST_INTERSECTION} groups: {listing(too_fine)}.")
    return groups, notes


def sort_by(column: "pd.Series[Any]", rule: Protected) -> tuple[list[str], Ints]:
    """Every label that a typed column's people could have, and each one's code."""
    if not rule.cuts:
        return list(column.cat.categories), column.cat.codes.to_numpy().astype(np.intp)
    cuts = [as_text(cut) for cut in rule.cuts]
    under, over = ("before", "later") if rule.cuts_dates else ("under", "over")
    between = (f"{low} to {under} {high}" for low, high in pairwise(cuts))
    codes = np.searchsorted([*map(quantity, rule.cuts)], column.to_numpy(), side="right")
    codes[column.isna().to_numpy()] = UNKNOWN
    return [f"{under} {cuts[0]}", *between, f"{cuts[-1]} and {over}"], codes


def _attribute(column: "pd.Series[Any]", data: Data, count: Floats | None) -> Groups:
    name = str(column.name)
    rule, holds_codes = data.protected[name], name in data.categorical
    key = f"data.protected.{name}"
    possible, codes = sort_by(column, rule)
    sizes = np.bincount(codes + 1, count, len(possible) + 1)[1:]
    labels = tuple(label for label, size in zip(possible, sizes, strict=True) if size)
    if not labels:
        raise StudyError(f"{name!r} is blank or unknown in every row", key)
    if not holds_codes and sum(bool(NUMBER.fullmatch(label)) for label in labels) > MANY_NUMBERS:
        raise StudyError(
            f"{name!r} holds {len(labels):,} different numbers. Cut it into groups with "
            f"{setting('cuts')}, such as 25,60; or, if they are codes, "
            f"list it in {setting('data.categorical')}",
            key,
        )
    limits.GROUPS.check(len(labels), key)
    if len(labels) < len(possible):
        codes = np.append(np.cumsum(sizes > 0) - 1, UNKNOWN)[codes]
    wanted = possible[sizes.argmax()]
    if rule.reference is not None:
        wanted = renamed(rule.reference, data.labels_of(name))
    if rule.cuts and (NUMBER.fullmatch(wanted) or as_day(wanted)):
        cuts, point = [*map(quantity, rule.cuts)], quantity(as_quantity(wanted))
        wanted = possible[np.searchsorted(cuts, point, side="right")]
    if (reference := matching(wanted, labels)) is None:
        raise StudyError(f"in {name!r}, {unknown('group', wanted, labels)}", f"{key}.reference")
    return Groups(labels, codes, labels.index(reference), (name,))


def _doubts(name: str, labels: tuple[str, ...], rule: Protected) -> Iterator[str]:
    if rule.cuts and (empty := len(rule.cuts) + 1 - len(labels)):
        yield f"Nobody is in {empty} of the groups that the cuts of {name!r} make."
    if rule.labels and (codes := list(filter(NUMBER.fullmatch, labels))):
        yield f"In {name!r}, no label was given for {listing(codes)}."
    keys = {label: label_key(label) for label in labels}
    if vague := [label for label in labels if keys[label] == "na"]:
        advice = f"{setting('data.missing')} makes it unknown"
        yield f"Kept as a group of {name!r}: {listing(vague)}. {advice}."
    initials = {key for key in keys.values() if len(key) == 1 and key.isalpha()}
    shared = initials & {key[0] for key in keys.values() if key[1:].isalpha() and len(key) > 3}
    if twins := [label for label in labels if keys[label][:1] in shared]:
        yield f"Kept apart in {name!r}, although one may be short for another: {listing(twins)}."


def _combinations(groups: Mapping[str, Groups]) -> Iterator[tuple[str, ...]]:
    """Every pair of the columns that divide people, and all of them together."""
    names = tuple(name for name, own in groups.items() if len(own.labels) > 1)
    yield from combinations(names, 2)
    if len(names) > 2:
        yield names


def intersect(parts: Mapping[str, Groups], count: Floats | None = None) -> Groups:
    """The combinations that occur. A person with any part unknown is unknown."""
    groups = list(parts.values())
    first, inverse = distinct_rows((own.codes for own in groups), len(groups[0].codes))
    cells = np.column_stack([own.codes[first] for own in groups])
    known = (cells != UNKNOWN).all(axis=1)
    codes = np.where(known, np.cumsum(known) - 1, UNKNOWN)[inverse]
    labels = tuple(
        AND.join(own.labels[code] for own, code in zip(groups, cell, strict=True))
        for cell in cells[known].tolist()
    )
    if len(set(labels)) < len(labels):
        raise StudyError(
            f"the groups of {listing(parts)} cannot be told apart once joined "
            f"by {AND!r}. Rename them, or turn intersections off",
            "data.intersections",
        )
    # The reference is all the references together or, if nobody is, the largest combination.
    sizes = np.bincount(inverse, count) * known
    rank = (cells == [own.reference for own in groups]).all(axis=1) * sizes.sum() + sizes
    return Groups(labels, codes, int(rank[known].argmax()) if labels else 0, tuple(parts))
