"""Put a new study under git and DVC: in the user's own repository, if it lies in one."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from evenhand.model.errors import StudyError
from evenhand.runtime.files import write_atomically

DVC_SETTINGS = {"analytics": "false", "check_update": "false"}
STAND_IN = {"user.name": "Evenhand", "user.email": "evenhand@localhost"}
"""The study's author where git knows of nobody, since `dvc exp run` makes commits."""
GATE_READS = (".evenhand/specs/report.json", "results/gates.json", "results/summary.txt")


@dataclass(frozen=True)
class Repository:
    """What lies around a study's folder, which need not exist yet."""

    folder: Path
    git_root: Path | None
    """None too if that repository ignores the folder, which DVC then cannot see."""
    dvc_root: Path | None

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        folder = folder.resolve()
        above = [path for path in (folder, *folder.parents) if path.is_dir()]
        root = None
        if _has_git() and not (found := _git(above[0], "rev-parse", "--show-toplevel")).returncode:
            root = Path(found.stdout.removesuffix("\n")).resolve()
            if _is_ignored(above[0], str(folder / "dvc.yaml")):
                root, above = None, [folder]
        inside = (path for path in above if not root or path.is_relative_to(root))
        projects = (path for path in inside if (path / ".dvc" / "config").is_file())
        return cls(folder, root, next(projects, None))

    def path_to(self, file: Path) -> str:
        """How the study names a file: from its folder, unless it is outside the repository."""
        file = file.parent.resolve() / file.name
        is_inside = file.is_relative_to(self.git_root or self.dvc_root or self.folder)
        return Path(os.path.relpath(file, self.folder) if is_inside else file).as_posix()

    def keeps(self, table: Path) -> bool:
        """Whether the study should read this table where it lies, since a copy would go stale."""
        in_git = self.git_root and table.parent.resolve().is_relative_to(self.git_root)
        return bool(self.dvc_root or in_git)

    def touched(self) -> list[Path]:
        """What `add_study` may create or edit."""
        own = [self.folder / name for name in (".git", ".dvc", ".dvcignore")]
        return [*own, *([self.dvc_root / "dvc.yaml"] if self.dvc_root else [])]

    def add_study(self, files: list[str], table: str | None) -> list[str]:
        """Track a copied table, and give whatever the user should know."""
        folder, notes = self.folder, []
        is_new = _has_git() and not (self.git_root or self.dvc_root)
        if is_new:
            _check(_git(folder, "init", "-q"))
        if not self.dvc_root:
            _start_dvc(folder)
        elif self.dvc_root == folder:
            for key, value in DVC_SETTINGS.items():
                _check(_dvc(folder, "config", "--local", f"core.{key}", value))
        elif not table:  # an example, with its copied table, is no part of their pipeline
            notes.append(self._join(self.dvc_root))
        if table and _has_git() and _is_ignored(folder, f"{table}.dvc"):
            notes.append(f"git ignores {table}.dvc, so DVC does not keep versions of the table.")
        elif table:
            _check(_dvc(folder, "add", table))
            files = [*files, f"{table}.dvc", str(Path(table).with_name(".gitignore"))]
        if is_new:
            files = [name for name in (*files, ".dvc", ".dvcignore") if (folder / name).exists()]
            return notes + _commit(folder, files)
        if self.git_root:
            notes.append("The study is inside your git repository. Commit it when you are ready.")
        elif not _has_git():
            notes.append(
                "git is not installed. `dvc repro` works without it; `dvc exp run` does not."
            )
        return notes

    def _join(self, root: Path) -> str:
        """`dvc repro` runs one dvc.yaml and what that depends on, so the root needs a stage."""
        place = self.folder.relative_to(root)
        name = "-".join(["evenhand", *re.findall(r"[\w-]+", place.as_posix())])
        deps = (word for file in GATE_READS for word in ("--deps", file))
        command = ("stage", "add", "--name", name, f"--wdir={place}", *deps, "evenhand stage gate")
        _check(_dvc(root, *command))
        return f"Added the stage {name} to {root / 'dvc.yaml'}, so `dvc repro` there runs the gate."


def ignore(file: Path, patterns: tuple[str, ...]) -> None:
    """Add to an ignore file, and keep what it has."""
    present = file.read_bytes() if file.exists() else b""
    lines = [line for line in map(str.encode, patterns) if line not in present.splitlines()]
    start = b"\n" if lines and present and not present.endswith(b"\n") else b""
    with file.open("ab") as stream:
        stream.write(start + b"".join(line + b"\n" for line in lines))


def _start_dvc(folder: Path) -> None:
    """What `dvc init` writes, with no start-up to wait for."""
    settings = DVC_SETTINGS | ({} if _has_git() else {"no_scm": "true"})
    lines = "".join(f"    {key} = {value}\n" for key, value in settings.items())
    write_atomically(folder / ".dvc" / "config", f"[core]\n{lines}")
    ignore(folder / ".dvc" / ".gitignore", ("/config.local", "/tmp", "/cache"))
    ignore(folder / ".dvcignore", ("__pycache__/",))


def _has_git() -> bool:
    return shutil.which("git") is not None


def _is_ignored(folder: Path, path: str) -> bool:
    return _git(folder, "check-ignore", "-q", "--", path).returncode == 0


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
        raise StudyError(f"`{' '.join(done.args)}` failed: {done.stderr.strip()}")
