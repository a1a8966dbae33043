"""Find plugins in installed packages and in a study's own `plugins/` folder."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import invalidate_caches, metadata
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from evenhand.model.errors import PluginError, unknown
from evenhand.plugins import hooks

if TYPE_CHECKING:
    from evenhand.plugins.kinds import Plugin

LOCAL_PACKAGE = "study_plugins"


class Offer(NamedTuple):
    plugin: type[Plugin]
    source: str


class Registry:
    """Every plugin on offer. A source that fails is listed in `broken`, and stops no other.

    Parameters
    ----------
    folder : A study's `plugins/` folder, whose files are loaded beside the installed packages.

    Examples
    --------
    >>> from evenhand import Estimator
    >>> Registry().find(Estimator, "robust").name
    'robust'
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.study_folder = folder.parent if folder else Path()
        self.broken: dict[str, str] = {}
        self._offers: dict[str, list[Offer]] = {}
        self._manager = pluggy.PluginManager(hooks.GROUP)
        self._manager.add_hookspecs(hooks)
        for source, load in (*_installed(), *_local(folder)):
            try:
                module = load()
                if not self._manager.is_registered(module):
                    self._manager.register(module, source)
            except (Exception, SystemExit) as error:
                self.broken[source] = _explain(error)
        self._report_misspelt_hooks()

    @classmethod
    def here(cls) -> Registry:
        """The installed plugins and, if the working folder is a study, its own."""
        return cls(Path("plugins") if Path("params.yaml").is_file() else None)

    def offers(self, kind: type[Plugin]) -> list[Offer]:
        if kind.kind not in self._offers:
            offers = []
            for plugin, source in self._collect(hooks.HOOK_OF_KIND[kind.kind]):
                if fault := _fault(plugin, kind):
                    self.broken[source] = fault
                else:
                    offers.append(Offer(plugin, source))
            self._offers[kind.kind] = sorted(offers, key=lambda o: (o.plugin.name, o.source))
        return self._offers[kind.kind]

    def commands(self) -> list[hooks.Command]:
        return [command for command, _ in self._collect("evenhand_commands")]

    def find(self, kind: type[Plugin], name: object) -> type[Plugin]:
        """The one plugin of this kind and name, ready to use."""
        offers = self.offers(kind)
        matches = {offer.plugin: offer.source for offer in offers if offer.plugin.name == name}
        if not matches:
            failures = "".join(
                f"\n  It may be in {source}, which is broken: {reason}"
                for source, reason in self.broken.items()
            )
            raise PluginError(unknown(kind.kind, name, (o.plugin.name for o in offers)) + failures)
        if len(matches) > 1:
            raise PluginError(
                f"the {kind.kind} {name!r} is defined by both {' and '.join(matches.values())}. "
                "Rename or remove one."
            )
        (plugin,) = matches
        if missing := missing_requirements(plugin):
            raise PluginError(
                f"the {kind.kind} {name!r} needs a package that is not installed. "
                f"Run: pip install {' '.join(missing)}"
            )
        return plugin

    def _collect(self, hook: str) -> Iterator[tuple[Any, str]]:
        """Call each implementation by itself, to know what came from where and contain faults."""
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            source = implementation.plugin_name
            try:
                yield from [(item, source) for item in implementation.function() or ()]
            except Exception as error:
                self.broken[source] = _explain(error)

    def _report_misspelt_hooks(self) -> None:
        known = [name for name in vars(hooks) if name.startswith("evenhand_")]
        for name, caller in vars(self._manager.hook).items():
            if name not in known:
                for implementation in caller.get_hookimpls():
                    self.broken[implementation.plugin_name] = unknown("hook", name, known)


def missing_requirements(plugin: type[Plugin]) -> list[str]:
    """A module counts whichever distribution brought it, as `xgboost-cpu` brings `xgboost`."""
    absent = (name for name in plugin.requires if not find_spec(name.partition(".")[0]))
    return [name for name in absent if not any(metadata.distributions(name=name))]


def _installed() -> Iterator[tuple[str, Callable[[], object]]]:
    for entry in sorted(metadata.entry_points(group=hooks.GROUP), key=lambda entry: entry.value):
        yield f"{entry.dist.name if entry.dist else entry.name} ({entry.value})", entry.load


def _local(folder: Path | None) -> Iterator[tuple[str, Callable[[], object]]]:
    files = sorted(folder.glob("[!_.]*.py")) if folder else []
    if not folder or not files:
        return
    import cloudpickle

    for name in list(sys.modules):
        if name.partition(".")[0] == LOCAL_PACKAGE:
            del sys.modules[name]
    invalidate_caches()
    package = sys.modules[LOCAL_PACKAGE] = ModuleType(LOCAL_PACKAGE)
    package.__path__ = [str(folder.resolve())]
    # A saved policy carries this code with it, so that it loads outside the study's folder.
    cloudpickle.register_pickle_by_value(package)
    for file in files:
        yield f"{folder.name}/{file.name}", partial(_run_file, file.resolve())


def _run_file(file: Path) -> ModuleType:
    """Load from source: cached bytecode misses an edit made within the same second."""
    name = f"{LOCAL_PACKAGE}.{file.stem}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__package__ = str(file), LOCAL_PACKAGE
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return sys.modules[name]


def _fault(plugin: object, kind: type[Plugin]) -> str:
    if not (isinstance(plugin, type) and issubclass(plugin, kind)):
        return (
            f"{plugin!r} is offered as {kind.indefinite()}, but is no subclass of {kind.__name__}"
        )
    if not isinstance(getattr(plugin, "name", None), str):
        return f"{plugin.__name__} has no name: give it one, as in name = 'my-{kind.kind}'"
    if inspect.isabstract(plugin):
        return f"{plugin.name!r} lacks the method {', '.join(plugin.__abstractmethods__)}"
    return ""


def _explain(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"{error}. Install it, probably with: pip install {error.name.partition('.')[0]}"
    return f"{type(error).__name__}: {error}"
