"""The study that a command works on, and the places where its runs keep things."""

import os
import re
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from evenhand import InputFile, Registry, StudyError, read_params
from evenhand.host import Study, contents, parse_study
from evenhand_flows.overrides import Changes, overridden

if TYPE_CHECKING:
    from evenhand_flows.dvc_internals import DvcProject

PARAMS = "params.yaml"
PIPELINE = "dvc.yaml"
PLUGINS = "plugins"
RESULTS = "results"
WORK = ".evenhand"
SETUP = (PIPELINE, ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")


def input_files(study: Study) -> list[InputFile]:
    return [file for _, plugin in study.plugins() for file in plugin.input_files()]


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def here(cls) -> Self:
        """The study in the working folder. Runs take no path, so none can be pointed elsewhere."""
        folder = Path.cwd()
        for name in (PARAMS, PIPELINE):
            if not (folder / name).is_file():
                raise StudyError(f"there is no {name} here. Start a study with `evenhand init`")
        home = cls(folder)
        if not (home.project / ".dvc").is_dir():
            raise StudyError("there is no .dvc here or above. Run `dvc init`")
        return home

    @property
    def project(self) -> Path:
        """The root of its DVC project: the study's own folder, unless it joined a larger one."""
        places = (self.folder, *self.folder.parents)
        return next((place for place in places if (place / ".dvc").is_dir()), self.folder)

    @property
    def name(self) -> str:
        """The folder's name, reduced to the characters that Prefect allows in a key."""
        return re.sub(r"[^a-z0-9]+", "-", self.folder.name.lower()).strip("-") or "study"

    def scratch(self, *parts: str) -> Path:
        """A path under `.dvc/tmp`, which both git and DVC ignore. Its folder is created."""
        within = quote(self.folder.relative_to(self.project).as_posix(), safe="")
        path = self.project.joinpath(".dvc", "tmp", "evenhand", within, *parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def pages(self) -> Path:
        """The folder of the runs' reports and charts."""
        return self.scratch("reports", "page").parent

    def params(self) -> dict[str, Any]:
        return read_params(self.folder / PARAMS)

    def study(self, changes: Changes | None = None) -> Study:
        """Check the parameters, with these changes."""
        study = parse_study(overridden(self.params(), changes or {}), self.registry)
        if not study.data.path:
            raise StudyError("this key is required", "data.path")
        return study

    def data_file(self, study: Study) -> Path:
        file = Path(os.path.normpath(self.folder / str(study.data.path)))
        if not file.exists():
            raise StudyError(f"there is no file {study.data.path!r}", "data.path")
        return file

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.folder / PLUGINS)

    def plugin_files(self, *studies: Study) -> dict[str, Path]:
        """All of `plugins/`, and the files that plugins' options name: by default, the study's."""
        named = (file.path for study in studies or [self.study()] for file in input_files(study))
        paths = dict.fromkeys(Path(os.path.normpath(p)) for p in (self.folder / PLUGINS, *named))
        files: dict[str, Path] = {}
        for path in paths:
            for file in contents(path):
                name = Path(self.name_of(path), file.relative_to(path)).as_posix()
                if files.setdefault(name, file) != file:
                    raise StudyError(f"{files[name]} and {file} share a name. Rename one of them")
        return files

    def name_of(self, file: Path) -> str:
        """A file's path within the study. A copy of the study keeps any other in `outside/`."""
        inside = file.is_relative_to(self.folder)
        return file.relative_to(self.folder).as_posix() if inside else f"outside/{file.name}"

    def paths_in_copy(self, study: Study) -> dict[str, str]:
        """Each path that the parameters give, and where a copy of the study has that file."""
        given = (str(study.data.path), *map(str, input_files(study)))
        return {path: self.name_of(Path(os.path.normpath(self.folder / path))) for path in given}

    def check_inputs(self, *studies: Study) -> None:
        """Refuse a table or a model whose stage is out of date, where no stage will be run."""
        if (self.project / ".dvc").is_dir():
            files = [*map(self.data_file, studies), *self.plugin_files(*studies).values()]
            with closing(self.dvc()) as dvc:
                dvc.check_makers({file.absolute() for file in files})

    def dvc(self, config: dict[str, Any] | None = None) -> "DvcProject":
        from evenhand_flows.dvc_internals import DvcProject

        return DvcProject(self.folder, config)
