"""Stop a stage whose files are not those that its spec describes.

DVC watches only the specs. It would keep a result made from an edited file under the old spec, and
serve it once the edit was undone.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from evenhand.model.errors import StudyError
from evenhand.pipeline.fingerprint import content_hash
from evenhand.runtime.files import contents


def hashes(paths: Iterable[Path]) -> dict[str, str]:
    """The hash of each file or folder, by its path from the study if it is inside."""
    here = Path.cwd()
    return {
        str(p.relative_to(here) if p.is_relative_to(here) else p): content_hash(p) for p in paths
    }


def edited(expected: Mapping[str, str], folder: Path = Path()) -> list[str]:
    return [name for name, digest in expected.items() if content_hash(folder / name) != digest]


@contextmanager
def unchanged(expected: Mapping[str, str]) -> Iterator[None]:
    """The files have these hashes, and none is written to meanwhile, even to be put back."""
    before = {name: _last_written(Path(name)) for name in expected}
    _refuse(edited(expected))
    yield
    _refuse(name for name in expected if _last_written(Path(name)) != before[name])


def as_resolved(*lists: Path) -> AbstractContextManager[None]:
    """`unchanged`, for the hashes that `resolve` wrote in these files."""
    return unchanged({k: v for file in lists for k, v in json.loads(file.read_bytes()).items()})


def _last_written(path: Path) -> list[tuple[int, int, int]]:
    return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, contents(path))]


def _refuse(names: Iterable[str]) -> None:
    for name in names:
        raise StudyError(f"{name} changed while the study was running. Run it again")
