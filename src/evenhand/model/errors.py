"""The errors that users are meant to read, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches

LISTED = 12


class StudyError(ValueError):
    """Bad input: settings, data or files. The command line prints it with no traceback."""


class PluginError(StudyError):
    """A plugin is broken, or broke its contract."""


def listing(values: Iterable[object]) -> str:
    """Quote the first few values for a message."""
    quoted = [repr(value) for value in values]
    more = f" and {len(quoted) - LISTED} more" if len(quoted) > LISTED else ""
    return ", ".join(quoted[:LISTED]) + more


def unknown(what: str, value: object, choices: Iterable[object]) -> str:
    """Say that a value is not among the choices, and name the nearest ones."""
    known = [str(choice) for choice in choices]
    folded = {choice.casefold(): choice for choice in known}
    near = [folded[match] for match in get_close_matches(str(value).casefold(), folded, n=2)]
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    options = f" Choose from {listing(known)}." if known else " There are none to choose from."
    return f"unknown {what} {value!r}.{hint}{options}"
