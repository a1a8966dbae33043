"""A fingerprint of the code and the files behind a stage, found without importing that code."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.util import resolve_name
from os import fsencode
from pathlib import Path

from evenhand.model.errors import StudyError
from evenhand.plugins.kinds import Plugin
from evenhand.runtime.files import contents
from evenhand.runtime.files import sha256 as file_sha256
from evenhand.study.study import Study

CORE = Path(__file__).parent.parent
PRESENTATION = ("report", "cli", "scaffold")
"""Parts of the core that cannot change a number."""
CODE_SUFFIXES = (".py", ".pyi", ".pyc", ".so")
CORE_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn", "lightgbm", "numba", "pyarrow", "highspy")


def code_fingerprint(study: Study, files: bool = True) -> str:
    """A hash of all the code, and the plugins' files, that can change this study's numbers."""
    plugins = {
        choice_fingerprint(key, plugin) if files else plugin_fingerprint(type(plugin))
        for key, plugin in study.plugins()
    }
    return _digest(part.encode() for part in (core_fingerprint(), *sorted(plugins)))


def fingerprinted_paths(study: Study) -> list[Path]:
    """The files and folders that the study's fingerprints are made from."""
    paths = _core_files(presentation=True)
    for _, plugin in study.plugins():
        paths += _modules(type(plugin))[0].values()
        paths += _package_folders(type(plugin))
        paths += (file.path for file in plugin.input_files())
    return list(dict.fromkeys(paths))


@cache
def core_fingerprint(presentation: bool = False) -> str:
    """A hash of the core's source and of its numerical libraries' versions."""
    sources = (file.read_bytes() for file in _core_files(presentation))
    return _digest([*sources, *map(_version, CORE_LIBRARIES)])


def choice_fingerprint(key: str, plugin: Plugin) -> str:
    """A hash of a chosen plugin's code, and of the files that its options name."""
    parts = [plugin_fingerprint(type(plugin))]
    for file in plugin.input_files():
        if not file.path.exists():
            raise StudyError(f"there is no file {file.name!r}", key)
        parts += [file.name, content_hash(file.path)]
    return _digest(part.encode() for part in parts)


def plugin_fingerprint(plugin: type[Plugin]) -> str:
    """A hash of its module, what that imports from its own package, that package's data files,
    and the versions of other libraries."""
    data = (
        _listing_hash(folder, [f for f in contents(folder) if f.suffix not in CODE_SUFFIXES])
        for folder in _package_folders(plugin)
    )
    return _digest(part.encode() for part in (_source_fingerprint(plugin), *data))


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, or a hash of a folder's contents."""
    return file_sha256(path) if path.exists() else ""


def _listing_hash(folder: Path, files: Iterable[Path]) -> str:
    return _digest(fsencode(f"{f.relative_to(folder)} {file_sha256(f)}") for f in files)


def _core_files(presentation: bool) -> list[Path]:
    return [
        file
        for file in sorted(CORE.rglob("*"))
        if file.suffix in (".py", ".html", ".css", ".svg", ".jinja")
        and (presentation or file.relative_to(CORE).parts[0] not in PRESENTATION)
    ]


@cache
def _source_fingerprint(plugin: type[Plugin]) -> str:
    files, libraries = _modules(plugin)
    return _digest([*(file.read_bytes() for file in files.values()), *map(_version, libraries)])


@cache
def _package_folders(plugin: type[Plugin]) -> list[Path]:
    packages = (sys.modules.get(name) for name in _packages(plugin))
    return [Path(folder) for package in packages for folder in getattr(package, "__path__", ())]


def _packages(plugin: type[Plugin]) -> list[str]:
    bases = (base for base in plugin.__mro__ if issubclass(base, Plugin))
    return sorted({base.__module__.partition(".")[0] for base in bases} - {"evenhand"})


@cache
def _modules(plugin: type[Plugin]) -> tuple[dict[str, Path], list[str]]:
    """The files of its own package that a plugin imports, and the other libraries that they do."""
    files: dict[str, Path] = {}
    libraries, own = set(), _packages(plugin)
    waiting = [base.__module__ for base in plugin.__mro__ if issubclass(base, Plugin)]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in files or top == "evenhand" or top in sys.stdlib_module_names:
            continue
        if top not in own:
            libraries.add(top)
        elif file := _source_file(name):
            files[name] = file
            waiting += _imports(name, file)
    return dict(sorted(files.items())), sorted(libraries)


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
