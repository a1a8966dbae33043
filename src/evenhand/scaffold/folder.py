"""Lay a study out in a folder, under git and DVC, and overwrite nothing that is there."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evenhand.model.errors import StudyError, listing
from evenhand.pipeline.layout import PARAMS, RESULTS, WORK
from evenhand.runtime.files import contents, write_atomically
from evenhand.scaffold.deployments import deployments
from evenhand.scaffold.repository import Repository, ignore

SCHEMA = "params.schema.json"
IGNORED = (f"/{WORK}/", f"/{RESULTS}/", "/dvc_plots/", "__pycache__/")


@dataclass(frozen=True)
class Draft:
    params: str
    """The text of `params.yaml`."""
    data_path: str
    table: Path | Callable[[], bytes]
    """The file to copy to `data_path`, or how to make it."""
    models: tuple[str, ...] = ()
    """The decisions whose model is a file."""


def create_study(folder: Path, draft: Draft) -> list[str]:
    """Write the study, and give whatever the user should know of its version control."""
    from evenhand.plugins.registry import Registry
    from evenhand.study.schema import json_schema

    folder = folder.resolve()
    target = Path(os.path.normpath(folder / draft.data_path))
    in_place = isinstance(draft.table, Path) and target.exists() and target.samefile(draft.table)
    files = {
        str(PARAMS): f"# yaml-language-server: $schema={SCHEMA}\n{draft.params}",
        "dvc.yaml": _pipeline(draft.models),
        SCHEMA: json.dumps(json_schema(Registry()), indent=1) + "\n",
    }
    if not os.path.lexists(folder / "prefect.yaml"):
        files["prefect.yaml"] = deployments(folder)
    data_files = [] if in_place else [draft.data_path, f"{draft.data_path}.dvc"]
    _refuse_overwriting(folder, [*files, str(RESULTS), *data_files])
    repository = Repository.around(folder)
    written = [folder / name for name in (*files, *data_files, ".gitignore", str(WORK))]
    tracks = not (in_place and repository.keeps(target))
    if tracks:
        written += [target.with_name(".gitignore"), Path(f"{target}.dvc")]
    with _undone_on_failure([*written, *repository.touched()]):
        for name, text in files.items():
            write_atomically(folder / name, text)
        ignore(folder / ".gitignore", IGNORED)
        if isinstance(draft.table, Path):
            holders = [WORK, *([] if in_place else [Path(draft.data_path).parent])]
            holders += [] if repository.dvc_root else [Path(".dvc", "cache")]
            for holder in holders:
                (folder / holder).mkdir(_folder_mode(draft.table), parents=True, exist_ok=True)
            for file in () if in_place else contents(draft.table):  # the table, or each part of it
                _copy(file, target / file.relative_to(draft.table))
        else:
            write_atomically(target, draft.table())
        modes = {file: file.stat().st_mode for file in contents(target)} if tracks else {}
        notes = repository.add_study([*files, ".gitignore"], draft.data_path if tracks else None)
        for file, mode in modes.items():  # `dvc add` writes the file anew, for everyone to read
            file.chmod(mode)
        return notes


def _pipeline(models: tuple[str, ...]) -> str:
    """The first stage depends on the models too, so that DVC runs whatever makes them first."""
    pipeline = Path(__file__).with_name("pipeline.yaml").read_text(encoding="utf-8")
    data = "      - ${data.path}\n"
    files = "".join(f"      - ${{decisions.{name}.model.path}}\n" for name in models)
    return pipeline.replace(data, data + files, 1)


def _folder_mode(table: Path) -> int:
    """For a folder that will hold the table's rows: open only to those who can read the table."""
    readers = table.stat().st_mode & 0o044
    return 0o700 | readers | readers >> 2


def _copy(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.touch(file.stat().st_mode & 0o666 | 0o600)
    shutil.copyfile(file, copy)


@contextmanager
def _undone_on_failure(paths: list[Path]) -> Iterator[None]:
    """Remove those of the paths, and of the folders above them, that are new; restore the rest."""
    above = (place for path in paths for place in (path, *path.parents))
    new = {place for place in above if not os.path.lexists(place)}
    kept = {path: path.read_bytes() for path in paths if path.is_file()}
    try:
        yield
    except BaseException:
        for path in filter(os.path.lexists, new):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path, content in kept.items():
            if path.read_bytes() != content:
                path.write_bytes(content)
        raise


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise StudyError(f"{folder} is a file. Name a folder for the study")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise StudyError(
            f"{folder} already has {listing(taken)}, which a study would overwrite. "
            "Name another folder, or move them away"
        )
