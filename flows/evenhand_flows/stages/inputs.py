"""The files that a run starts from, and a check that none has changed since."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import file_digest, md5
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand import StudyError
from evenhand_flows.home import PARAMS, PIPELINE, WORK, Home
from evenhand_flows.overrides import Changes

if TYPE_CHECKING:
    from evenhand_flows.dvc_internals import DvcStage


class RunInputs:
    """The parameters, the plugins, and whatever a stage reads that no stage writes."""

    def __init__(self, home: Home, changes: Changes | None = None) -> None:
        self._home = home
        self._sources = [home.folder / PARAMS, home.folder / PIPELINE]
        settings = {PARAMS: digest(home.folder / PARAMS)}
        self._study = home.study(changes)
        self.digests = self._hash() | settings

    def add_sources_of(self, stages: Iterable["DvcStage"]) -> None:
        commands = [stage for stage in stages if stage.commands]
        written = [path for stage in commands for path in stage.writes]
        written.append(self._home.folder / WORK)  # all of it, even in a study with no decisions
        read = {path for stage in commands for path in stage.reads}
        self._sources += [
            path
            for path in sorted(read)
            if not any(path.is_relative_to(out) or out.is_relative_to(path) for out in written)
        ]
        self.digests = self._hash() | self.digests

    def files(self) -> dict[str, Path]:
        sources = (file for source in self._sources for file in files_in(source))
        named = {self._home.name_of(file): file for file in sources}
        return named | self._home.plugin_files(self._study)

    def check_unchanged(self) -> None:
        if edited := sorted(self._hash().items() ^ self.digests.items()):
            raise StudyError(f"{edited[0][0]} changed while the study was running. Run it again")

    def _hash(self) -> dict[str, str]:
        return {name: digest(file) for name, file in self.files().items()}


def files_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]


def digest(file: Path) -> str:
    """The MD5, by which DVC knows a file. It is read again only if it has been touched."""
    status = file.stat()
    return _digest(file, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(file: Path, *status: int) -> str:
    with file.open("rb") as content:
        return file_digest(content, lambda: md5(usedforsecurity=False)).hexdigest()
