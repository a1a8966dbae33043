"""Lay a study out in a folder, under git and DVC, and overwrite nothing that is there."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from evenhand.model.errors import StudyError, listing
from evenhand.pipeline.layout import PARAMS, RESULTS, WORK
from evenhand.runtime.files import contents, write_atomically
from evenhand.scaffold.deployments import deployments

SCHEMA = "params.schema.json"
IGNORED = (f"/{WORK}/", f"/{RESULTS}/", "/dvc_plots/", "__pycache__/")
DVC_SETTINGS = {"analytics": "false", "check_update": "false"}
STAND_IN = {"user.name": "Evenhand", "user.email": "evenhand@localhost"}
"""The study's author where git knows of nobody, since `dvc exp run` makes commits."""


@dataclass(frozen=True)
class Draft:
    params: str
    """The text of `params.yaml`."""
    data_path: str
    table: Path | Callable[[], bytes]
    """The file to copy to `data_path`, or how to make it."""


def create_study(folder: Path, draft: Draft) -> list[str]:
    """Write the study, and give whatever the user should know of its version control."""
    from evenhand.plugins.registry import Registry
    from evenhand.study.schema import json_schema

    target = folder / draft.data_path
    in_place = isinstance(draft.table, Path) and target.exists() and target.samefile(draft.table)
    files = {
        str(PARAMS): f"# yaml-language-server: $schema={SCHEMA}\n{draft.params}",
        "dvc.yaml": Path(__file__).with_name("pipeline.yaml").read_text(encoding="utf-8"),
        SCHEMA: json.dumps(json_schema(Registry()), indent=1) + "\n",
    }
    if not os.path.lexists(folder / "prefect.yaml"):
        files["prefect.yaml"] = deployments(folder)
    data_files = [] if in_place else [draft.data_path, f"{draft.data_path}.dvc"]
    _refuse_overwriting(folder, [*files, str(RESULTS), *data_files])
    if not isinstance(draft.table, Path):
        write_atomically(target, draft.table())
    elif not in_place:
        for file in contents(draft.table):  # the table, or each part of it
            (copy := target / file.relative_to(draft.table)).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copyfile(file, copy)
    for name, text in files.items():
        write_atomically(folder / name, text)
    _ignore(folder / ".gitignore", IGNORED)
    return _put_under_version_control(folder, draft.data_path, [*files, ".gitignore"])


def _refuse_overwriting(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise StudyError(f"{folder} is a file. Name a folder for the study")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise StudyError(
            f"{folder} already has {listing(taken)}, which a study would overwrite. "
            "Name another folder, or move them away"
        )


def _ignore(file: Path, patterns: tuple[str, ...]) -> None:
    """Add to an ignore file, and keep what it has."""
    present = file.read_bytes() if file.exists() else b""
    lines = [line for line in map(str.encode, patterns) if line not in present.splitlines()]
    start = b"\n" if lines and present and not present.endswith(b"\n") else b""
    with file.open("ab") as stream:
        stream.write(start + b"".join(line + b"\n" for line in lines))


def _put_under_version_control(folder: Path, data_path: str, files: list[str]) -> list[str]:
    has_git = shutil.which("git") is not None
    # check-ignore gives 1 only inside a repository that would track the study.
    is_new = has_git and _git(folder, "check-ignore", "-q", "dvc.yaml").returncode != 1
    if is_new:
        _check(_git(folder, "init", "-q"))
    _set_up_dvc(folder, has_git)
    if has_git and _git(folder, "ls-files", "--", data_path).stdout:
        notes = [f"{data_path} stays under git, which already tracks it."]
    else:
        _check(_dvc(folder, "add", data_path))
        notes = []
    if not has_git:
        return ["git is not installed. `dvc repro` works without it; `dvc exp run` does not."]
    if not is_new:
        return [*notes, "The study is inside your git repository. Commit it when you are ready."]
    tracked = [
        f"{data_path}.dvc",
        str(Path(data_path).with_name(".gitignore")),
        ".dvc",
        ".dvcignore",
    ]
    return _commit(folder, [name for name in (*files, *tracked) if (folder / name).exists()])


def _set_up_dvc(folder: Path, has_git: bool) -> None:
    """What `dvc init` writes, with no start-up to wait for; a DVC project keeps its own config."""
    if (folder / ".dvc").is_dir():
        for key, value in DVC_SETTINGS.items():
            _check(_dvc(folder, "config", "--local", f"core.{key}", value))
        return
    settings = DVC_SETTINGS | ({} if has_git else {"no_scm": "true"})
    lines = "".join(f"    {key} = {value}\n" for key, value in settings.items())
    write_atomically(folder / ".dvc" / "config", f"[core]\n{lines}")
    _ignore(folder / ".dvc" / ".gitignore", ("/config.local", "/tmp", "/cache"))
    _ignore(folder / ".dvcignore", ("__pycache__/",))


def _commit(folder: Path, files: list[str]) -> list[str]:
    notes = []
    for key, value in STAND_IN.items():
        if _git(folder, "config", key).returncode:
            _git(folder, "config", "--local", key, value)
            notes.append(f"git has no {key}, so it is {value!r} until you run `git config {key}`.")
    _git(folder, "add", "--", *files)
    if (done := _git(folder, "commit", "-qm", "Start the study")).returncode:
        notes.append(f"The first commit failed, and `dvc exp run` needs one: {done.stderr.strip()}")
    return notes


def _git(folder: Path, *words: str) -> "subprocess.CompletedProcess[str]":
    return _run(folder, "git", *words)


def _dvc(folder: Path, *words: str) -> "subprocess.CompletedProcess[str]":
    return _run(folder, sys.executable, "-P", "-m", "dvc", *words)


def _run(folder: Path, *command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")


def _check(done: "subprocess.CompletedProcess[str]") -> None:
    if done.returncode:
        raise StudyError(
            f"the study's files are written, but `{' '.join(done.args)}` failed: "
            f"{done.stderr.strip()}"
        )
