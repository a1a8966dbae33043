"""Write a recorded run into a new folder, checking every file against its hash."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import md5
from pathlib import Path
from tempfile import TemporaryDirectory

from evenhand import StudyError
from evenhand.host import listing, write_atomically
from evenhand_flows.history.runs import RECORDED, History, RecordedRun
from evenhand_flows.history.store import ObjectStore
from evenhand_flows.home import RESULTS

STANDALONE = "[core]\n    no_scm = true\n[cache]\n    dir = cache\n"


def restore(history: History, run: RecordedRun, folder: Path) -> bool:
    """Restore the run. Return whether `.evenhand` came too; `dvc repro` can rebuild it."""
    files, store = run.outputs | run.inputs, history.store
    if outside := [name for name in files if Path(name).is_absolute() or ".." in Path(name).parts]:
        raise StudyError(f"the run {run.id} names files outside its study: {listing(outside)}")
    with new_study(folder) as draft:
        _gather(history, run)
        absent = {name for name, digest in files.items() if not store.has(digest)}
        if lost := [n for n in sorted(absent) if n in run.inputs or n.startswith(f"{RESULTS}/")]:
            raise StudyError(
                f"no intact copy of {listing(lost)} is in this repository or its DVC remote. "
                "Set a remote where the run was recorded, and run `evenhand runs push` there"
            )
        for name in files.keys() - absent:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(store.path(files[name]), draft / name)
        for digest in filter(store.has, {*run.outputs.values(), *run.listings}):
            ObjectStore(draft / ".dvc" / "cache").add(digest, store.path(digest), store)
    return not absent


@contextmanager
def new_study(folder: Path) -> Iterator[Path]:
    """A draft that becomes `folder` once it is filled: a study in which DVC needs no git."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StudyError(f"{folder} is not empty. Name a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
        draft = Path(scratch, "study")
        write_atomically(draft / ".dvc" / "config.local", STANDALONE)
        yield draft
        draft.replace(folder)


def _gather(history: History, run: RecordedRun) -> None:
    """Fill the store of a clone: from git what git has, and the rest from the DVC remote."""
    git, store = history.git, history.store
    in_git = run.inputs | {f"{RECORDED}/{name}": digest for name, digest in run.outputs.items()}
    for name, digest in in_git.items():
        for form in ("blob", "--filters"):
            if not store.has(digest):
                with suppress(StudyError):
                    content = git("cat-file", form, f"{run.ref}:./{name}")
                    if md5(content, usedforsecurity=False).hexdigest() == digest:
                        write_atomically(store.path(digest), content)
    if missing := [digest for digest in run.objects if not store.has(digest)]:
        with closing(history.home.dvc()) as dvc:
            if dvc.has_remote:
                for digest in missing:
                    store.path(digest).unlink(missing_ok=True)  # it may be there, and damaged
                dvc.pull(store.objects, missing)
