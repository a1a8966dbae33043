"""A fingerprint of the code behind a stage, found without importing that code."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from evenhand.plugins.kinds import Plugin
from evenhand.study.study import Study

CORE = Path(__file__).parent.parent
PRESENTATION = ("report", "cli", "scaffold")
"""Parts of the core that cannot change a number."""
CORE_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn", "lightgbm", "numba", "pyarrow", "highspy")


def code_fingerprint(study: Study) -> str:
    """A hash of all the code that can change one of this study's numbers."""
    plugins = sorted({plugin_fingerprint(type(plugin)) for _, plugin in study.plugins()})
    return _digest(part.encode() for part in (core_fingerprint(), *plugins))


@cache
def core_fingerprint(presentation: bool = False) -> str:
    """A hash of the core's source and of its numerical libraries' versions."""
    files = [
        file
        for file in sorted(CORE.rglob("*"))
        if file.suffix in (".py", ".html", ".css", ".svg", ".jinja")
        and (presentation or file.relative_to(CORE).parts[0] not in PRESENTATION)
    ]
    return _digest([*(file.read_bytes() for file in files), *map(_version, CORE_LIBRARIES)])


@cache
def plugin_fingerprint(plugin: type[Plugin]) -> str:
    """A hash of its module, what that imports from its own package, and libraries' versions."""
    sources: dict[str, bytes] = {}
    waiting = [base.__module__ for base in plugin.__mro__ if issubclass(base, Plugin)]
    own = {name.partition(".")[0] for name in waiting}
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in sources or top == "evenhand" or top in sys.stdlib_module_names:
            continue
        if top not in own:
            sources[top] = _version(top)
        elif file := _source_file(name):
            sources[name] = file.read_bytes()
            waiting += _imports(name, file)
    return _digest(sources[name] for name in sorted(sources))


def _imports(module: str, file: Path) -> Iterator[str]:
    """The modules that a file imports, wherever in it the statement stands."""
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in _import_statements(file.read_bytes()):
        names = [alias.name for alias in node.names]
        if isinstance(node, ast.Import):
            yield from names
            continue
        with suppress(ImportError):  # a relative import that leaves its package reads nothing
            origin = resolve_name("." * node.level + (node.module or ""), package)
            # `from package import module` reads that module, and not all that the package loads.
            yield from (f"{origin}.{n}" if _source_file(f"{origin}.{n}") else origin for n in names)


@cache
def _import_statements(source: bytes) -> list[ast.Import | ast.ImportFrom]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the stage that imports it reports this
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    loaded = sys.modules.get(top)
    if not hasattr(loaded, "__path__"):
        file = getattr(loaded, "__file__", None)
        return Path(file) if file and not rest else None
    places = (Path(root, *rest) for root in getattr(loaded, "__path__", ()))
    files = (file for place in places for file in (place / "__init__.py", Path(f"{place}.py")))
    return next((file for file in files if file.is_file()), None)


@cache
def _version(library: str) -> bytes:
    """The versions of the installed distributions that provide this top-level module."""
    names = _providers().get(library, [library])  # an editable install may list no modules
    found = {record.version for name in names for record in metadata.distributions(name=name)}
    return " ".join(sorted(found)).encode()


_providers = cache(metadata.packages_distributions)


def _digest(parts: Iterable[bytes]) -> str:
    return sha256(b"\0".join(parts)).hexdigest()[:16]
