"""Find the columns that a study names in a table's header."""

from collections import defaultdict
from collections.abc import Iterable

from evenhand.model import limits
from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.tables.spelling import NUMBER, as_text, first_line, label_key


def check_columns(header: Iterable[object], named: Iterable[tuple[str, str]]) -> dict[str, int]:
    """The position of each (key, column) in a header. Case and spaces need not agree.

    A name of several lines also answers to its first.
    """
    names = [as_text(name).strip() for name in header]
    alike, for_short = defaultdict(list), defaultdict(list)
    for position, name in enumerate(names):
        alike[label_key(name)].append(position)
        for_short[label_key(first_line(name))].append(position)
    alike = for_short | alike
    owners: dict[int, str] = {}
    named = list(named)
    for key, column in named:
        near = alike[label_key(column)]
        found = [position for position in near if names[position] == column.strip()] or near
        if not found:
            headless = not any(alike[label_key(other)] for _, other in named) and (
                len(named) > 1 or any(map(NUMBER.fullmatch, names))
            )
            raise StudyError(_not_found(column, names, headless), key)
        if len(found) > 1:
            raise StudyError(
                f"the name {column!r} is duplicated, in columns "
                f"{listing(position + 1 for position in found)}. Rename all but one",
                key,
            )
        if (other := owners.setdefault(found[0], column)) != column:
            raise StudyError(f"{column!r} is also written {other!r}. Spell it one way", key)
    limits.COLUMNS.check(len(owners), "data")
    return {column: position for position, column in owners.items()}


def _not_found(column: str, names: list[str], headless: bool) -> str:
    message = unknown("column", column, filter(None, map(first_line, names)))
    numbered = any(names == [str(n + first) for n in range(len(names))] for first in (0, 1))
    if headless and not numbered:
        key = setting("data.header")
        return f"{message} If the file has no header, give its columns' names in {key}."
    return message
