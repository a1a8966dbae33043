"""Read a typed column as numbers, or as favourable and unfavourable results."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.tables.bands import in_order
from evenhand.tables.numerals import PLAIN
from evenhand.tables.spelling import NUMBER, as_text, label_key, matching

NOT_AVAILABLE = "na"
"""As a result this is no result, although as a group it may be a place."""
MANY_CODES = 50
"""More numbers than this are a score, and one of them is no favourable label."""
SAME_ANSWER = ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"})


def numbers(column: "pd.Series[Any]", key: str) -> Floats:
    """The numbers in a typed column; an error about `key` if it holds text."""
    if column.dtype == float:
        return column.to_numpy()
    text = column[column.notna() & ~column.str.fullmatch(PLAIN).astype(bool)]
    if text.empty:
        raise StudyError(
            f"{column.name!r} should hold numbers, but as a protected or categorical "
            "column it holds labels",
            key,
        )
    raise StudyError(
        f"{column.name!r} should hold numbers, but row {text.index[0]} has {text.iloc[0]!r}", key
    )


def extent(low: float, high: float, is_summed: bool) -> str:
    """A column's range in words. Of a summed column only some amounts are known."""
    return "lies all on one side" if is_summed else f"runs from {low:g} to {high:g}"


def is_favorable(
    column: "pd.Series[Any]", favorable: Iterable[str], key: str, must_occur: bool = True
) -> Floats:
    """1 where a typed column has a favourable value, 0 where it has another, NaN where blank."""
    positions, labels = _results(column)
    verdicts = _verdicts(labels, favorable := tuple(favorable))
    chances: Floats = np.array([*verdicts.values(), np.nan])[positions]
    if must_occur:
        _check_labels(column.name, verdicts, favorable, key)
        if np.isnan(chances).any() and not (chances == 0).any():
            raise StudyError(
                f"{column.name!r} has only {listing(favorable)} and blanks, and blanks are "
                f"left out, so every rate would be 100%. If a blank means no, "
                f"say so in {setting('data.fill')}",
                key,
            )
    return chances


def favorable_notes(column: "pd.Series[Any]", favorable: Iterable[str]) -> tuple[str, ...]:
    """Say how the labels were counted, unless there are only the obvious two."""
    verdicts = _verdicts(_results(column)[1], tuple(favorable))
    if 0 not in verdicts.values():
        return (f"Every value in {column.name!r} is favourable, so there can be no gap.",)
    if len(verdicts) <= 2:
        return ()
    sides = {
        "favourable": [label for label, verdict in verdicts.items() if verdict == 1],
        "unfavourable": [label for label, verdict in verdicts.items() if verdict == 0],
        "blank": [label for label, verdict in verdicts.items() if np.isnan(verdict)],
    }
    counted = [f"as {side}: {listing(in_order(own))}" for side, own in sides.items() if own]
    return (f"In {column.name!r}, counted {'; '.join(counted)}.",)


def result_labels(column: "pd.Series[Any]") -> tuple[str, ...]:
    """The labels in a typed column that are results, favourable or not."""
    return tuple(label for label in _results(column)[1] if label_key(label) != NOT_AVAILABLE)


def _results(column: "pd.Series[Any]") -> tuple[Any, list[str]]:
    """Each row's position among the labels that occur, or -1; and those labels."""
    positions, values = pd.factorize(column, sort=True)
    return positions, [as_text(value) for value in values]


def _verdicts(labels: list[str], favorable: tuple[str, ...]) -> dict[str, float]:
    chosen = {matching(value, labels) for value in favorable}
    return {
        label: 1.0 if label in chosen else np.nan if label_key(label) == NOT_AVAILABLE else 0.0
        for label in labels
    }


def _check_labels(
    name: object, verdicts: dict[str, float], favorable: tuple[str, ...], key: str
) -> None:
    figures = [label for label in verdicts if NUMBER.fullmatch(label)]
    fractions = [label for label in figures if "." in label]
    if len(favorable) == 1 and len(figures) > (2 if fractions else MANY_CODES):
        raise StudyError(
            f"{name!r} holds numbers such as {(fractions or figures)[0]}, not labels. "
            f"For a decision use {setting('score')} or {setting('probability')}; "
            f"for an outcome, {setting('at_least')}",
            key,
        )
    for value in favorable:
        if matching(value, verdicts) is None:
            raise StudyError(f"in {name!r}, {unknown('value', value, verdicts)}", key)
    if len(figures) > 2:
        return  # on a scale, 0 and 1 are not answers
    for words in SAME_ANSWER:
        twins = [label for label in verdicts if label_key(label) in words]
        if len({verdicts[label] for label in twins}) > 1:
            raise StudyError(
                f"{name!r} has {listing(twins)}, which look like one answer, but not all "
                "are listed as favourable. List them all, or spell them one way in the table",
                key,
            )
