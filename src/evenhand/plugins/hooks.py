"""The pluggy hooks. A module implements those it needs, and returns what it offers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

if TYPE_CHECKING:
    from evenhand.plugins.kinds import Check, Discovery, Estimator, Mitigation, Model, Similarity

GROUP = "evenhand"
hookspec = pluggy.HookspecMarker(GROUP)


def hookimpl(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Mark a function as a hook, through which a module offers its plugins.

    Parameters
    ----------
    function : It is named as one of the hooks, such as `evenhand_models`, and returns classes.
    options : Those of pluggy's `HookimplMarker`, such as `specname`.

    Examples
    --------
    >>> from evenhand import hookimpl
    >>> @hookimpl
    ... def evenhand_models():
    ...     return []
    """
    marker = pluggy.HookimplMarker(GROUP)(**options)
    return marker(function) if function else marker


class Command(NamedTuple):
    """A subcommand of `evenhand`, offered through the hook `evenhand_commands`.

    Parameters
    ----------
    name, summary : What the user types, and its line in the list of commands.
    module : It is imported only when chosen, and defines `configure(parser)` and
        `run(arguments) -> int`. Its docstring is the command's help.

    Examples
    --------
    >>> Command("publish", "Upload the report", "my_package.publish").name
    'publish'
    """

    name: str
    summary: str
    module: str


@hookspec
def evenhand_discoveries() -> Iterable[type[Discovery]]:
    """Methods that find a causal graph."""
    return ()


@hookspec
def evenhand_models() -> Iterable[type[Model]]:
    """Models that predict the outcome."""
    return ()


@hookspec
def evenhand_mitigations() -> Iterable[type[Mitigation]]:
    """Ways to make a decision fairer."""
    return ()


@hookspec
def evenhand_similarities() -> Iterable[type[Similarity]]:
    """Ways to say which people are alike."""
    return ()


@hookspec
def evenhand_checks() -> Iterable[type[Check]]:
    """Extra measures of a subject."""
    return ()


@hookspec
def evenhand_estimators() -> Iterable[type[Estimator]]:
    """Ways to estimate the path effects."""
    return ()


@hookspec
def evenhand_commands() -> Iterable[Command]:
    """Subcommands of `evenhand`."""
    return ()


HOOK_OF_KIND = {
    "discovery": "evenhand_discoveries",
    "model": "evenhand_models",
    "mitigation": "evenhand_mitigations",
    "similarity": "evenhand_similarities",
    "check": "evenhand_checks",
    "estimator": "evenhand_estimators",
}
