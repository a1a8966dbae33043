"""The errors that users are meant to read, and the wording that they share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

LISTED = 12
_FLAG_OF: ContextVar[Callable[[str], str | None]] = ContextVar("flag_of", default=lambda key: None)


class StudyError(ValueError):
    """Bad input: settings, data or files. The command line prints it with no traceback.

    Parameters
    ----------
    message : What is wrong, and how to mend it.
    key : The setting at fault, as its path in `params.yaml`, if there is one.

    Examples
    --------
    >>> print(StudyError("it should be under 1", "data.holdout"))
    data.holdout: it should be under 1
    """

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(f"{_FLAG_OF.get()(key) or key}: {message}" if key else message)
        self.message, self.key = message, key


class PluginError(StudyError):
    """A plugin is broken, or broke its contract. The message names the plugin.

    Parameters
    ----------
    message, key : As for `StudyError`, which also catches it.

    Examples
    --------
    >>> isinstance(PluginError("the model 'mine' gave NaN"), StudyError)
    True
    """


def setting(key: str) -> str:
    """A setting's name for a message: its key or, for someone who typed flags, its flag."""
    return _FLAG_OF.get()(key) or f"`{key}`"


@contextmanager
def naming_flags(flag_of: Callable[[str], str | None]) -> Iterator[None]:
    """Within this, errors and notes call each setting by the flag that stands for it."""
    token = _FLAG_OF.set(flag_of)
    try:
        yield
    finally:
        _FLAG_OF.reset(token)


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
