"""The only module that imports DVC, which has no public interface for running stages one by one.

`pyproject.toml` holds DVC to the series that the tests of the flows run on.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import networkx as nx
from dvc.dependency import RepoDependency
from dvc.dvcfile import Lockfile
from dvc.exceptions import DvcException
from dvc.lock import LockError
from dvc.repo import Repo
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.rwlock import RWLOCK_FILE, RWLockFileCorruptedError, rwlock
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import dump_yaml, load_yaml
from dvc_data.hashfile.db.local import LocalHashFileDB
from dvc_data.hashfile.hash_info import HashInfo
from dvc_data.hashfile.transfer import transfer
from dvc_objects.fs import localfs

from evenhand import StudyError
from evenhand_flows.errors import TransientError


@contextmanager
def dvc_errors(kind: type[Exception] = StudyError, doing: str = "DVC") -> Iterator[None]:
    """Turn DVC's errors, which keep their reason in their causes, into ours."""
    try:
        yield
    except (DvcException, OSError) as error:
        reasons = filter(None, (str(error).strip(), str(error.__cause__ or "").strip()))
        raise kind(f"{doing}: {': '.join(reasons)}") from None


class DvcStage:
    """A stage of `dvc.yaml`, or the `.dvc` file of tracked data, which has no commands."""

    def __init__(self, stage: Any) -> None:
        self._stage = stage
        self.file, self.folder = Path(stage.path), Path(stage.wdir)
        command = stage.cmd or []
        self.commands: list[str] = command if isinstance(command, list) else command.splitlines()
        self.name: str = stage.name if command else ""
        self.frozen: bool = stage.frozen
        self.is_import: bool = stage.is_import
        self.reads = [Path(dep.fs_path) for dep in stage.deps if dep.protocol == "local"]
        self.writes = [Path(out.fs_path) for out in stage.outs if out.is_in_repo]

    def listings(self) -> list[str]:
        """The names of the cached objects that list the folders among its outputs."""
        cached = (out for out in self._stage.outs if out.is_in_repo and out.use_cache)
        return [out.hash_info.value for out in cached if out.is_dir_checksum]

    def is_stale(self) -> bool:
        return bool(self._stage.changed())

    def is_behind(self) -> bool:
        """Whether its command or files differ from those of its last run. This needs no lock."""
        if not self.commands or self.frozen:
            return False
        stage = self._stage
        return bool(stage.changed_stage() or any(f.status() for f in (*stage.deps, *stage.outs)))

    def track(self) -> None:
        """Record the present state of tracked data or of a frozen stage, and run no command."""
        self._stage.run()
        if not self.commands:
            self._stage.dump()

    def restore(self) -> bool:
        """Remove the outputs, and say whether DVC's run cache could put them back."""
        self._stage.remove_outs()
        try:
            self._stage.repo.stage_cache.restore(self._stage)
        except RunCacheNotFoundError:
            self._stage.save_deps()
            return False
        return True

    def save(self) -> None:
        """Hash what it read and wrote, and put the outputs in the cache."""
        outs = self._stage.outs
        self._stage.save(run_cache=all(o.use_cache or o.is_metric or o.is_plot for o in outs))
        self._stage.commit()


def update_lock_file(file: Path, stages: Iterable[DvcStage], draft: Path) -> None:
    """Write it in one step. DVC writes over the file, so a kill could leave half of it."""
    old = load_yaml(file).get("stages", {}) if file.is_file() else {}
    new = old | {key: entry for s in stages for key, entry in to_lockfile(s._stage).items()}
    if new != old:
        dump_yaml(draft, {"schema": "2.0", "stages": new})
        draft.replace(file)


def _check_lock_file(file: Path) -> None:
    try:
        if file.is_file():
            Lockfile.validate(load_yaml(file))
    except DvcException:
        raise StudyError(
            f"{file.name} is damaged, as a killed `dvc repro` can leave it. Delete it and run "
            "again: the stages that had finished come from DVC's cache"
        ) from None


class DvcProject:
    """A folder with `.dvc` in it. `config` is laid over the folder's own."""

    def __init__(self, folder: Path, config: dict[str, Any] | None = None) -> None:
        logging.getLogger("dvc").setLevel(logging.CRITICAL)
        with dvc_errors():
            self._repo = Repo(str(folder), config=config)
        self.root = Path(self._repo.root_dir)
        self.cache = Path(self._repo.cache.local_cache_dir)
        self.has_remote = bool(self._repo.config["core"].get("remote"))

    def close(self) -> None:
        self._repo.close()

    def plan(self, file: Path) -> tuple[list[DvcStage], nx.DiGraph]:
        """The stages that `dvc repro` would consider, and edges to those that each waits for.

        Those of a larger project around the study are left to that project: see `check_upstream`.
        """
        _check_lock_file(file.with_suffix(".lock"))
        with dvc_errors():
            graph, planned = self._planned(file)
            stages = {s: DvcStage(s) for s in planned if Path(s.path).is_relative_to(file.parent)}
        return list(stages.values()), nx.relabel_nodes(graph.subgraph(stages), stages)

    def check_upstream(self, file: Path) -> None:
        """Refuse if `dvc repro` would first run a stage of the project around the study."""
        with dvc_errors():
            planned = self._planned(file)[1]
            self._refuse_behind(s for s in planned if not Path(s.path).is_relative_to(file.parent))

    def check_makers(self, files: Collection[Path]) -> None:
        """Refuse if `dvc repro` would make any of these files again."""
        with dvc_errors():
            graph = get_active_graph(self._repo.index.graph)
            makers = [
                stage
                for stage in graph
                for out in DvcStage(stage).writes
                if any(file.is_relative_to(out) or out.is_relative_to(file) for file in files)
            ]
            self._refuse_behind(plan_repro(graph, makers) if makers else ())

    def _refuse_behind(self, stages: Iterable[Any]) -> None:
        for stage in stages:
            if DvcStage(stage).is_behind():
                name = f"{stage.path_in_repo}:{stage.name}"
                raise StudyError(
                    f"the study depends on the stage {name}, which is out of date. "
                    f"Run `dvc repro {name}` in {self.root}, and then run this again"
                )

    def _planned(self, file: Path) -> tuple[nx.DiGraph, list[Any]]:
        graph = get_active_graph(self._repo.index.graph)
        return graph, plan_repro(graph, self._repo.stage.collect(str(file)))

    def config_for_copy(self, scratch: Path) -> dict[str, Any]:
        """The settings with which a copy that has no git shares this cache and these remotes."""
        own = self._repo.config
        return {
            "core": {**own["core"], "no_scm": True, "site_cache_dir": str(scratch)},
            "cache": {**own["cache"], "dir": str(self.cache)},
            "remote": own["remote"],
            "db": own["db"],
        }

    def update_import(self, pointer: Path, original: DvcStage) -> None:
        """As `dvc update` does, with a relative source read from where the original is."""
        with self._repo.lock:
            stage = self._repo.stage.load_one(str(pointer))
            if not isinstance(stage.deps[0], RepoDependency):
                stage.deps[0].fs_path = original._stage.deps[0].fs_path
            stage.update()
            stage.dump()

    @property
    def is_locked(self) -> bool:
        return bool(self._repo.lock.is_locked)

    def try_lock(self) -> bool:
        """Take both of DVC's locks: while `dvc repro` runs a command, it holds only the second."""
        repo = self._repo
        try:
            repo.lock.lock()
        except LockError:
            return False
        try:
            with rwlock(repo.tmp_dir, repo.fs, "run", [], [repo.root_dir], False):
                return True
        except RWLockFileCorruptedError:  # its last writer was killed
            Path(repo.tmp_dir, RWLOCK_FILE).unlink()
            return True
        except LockError:
            self.unlock()
            return False

    def unlock(self) -> None:
        self._repo.lock.unlock()

    def push(self, objects: Path, names: Collection[str]) -> int:
        """Send the remote those of a folder's objects that it lacks, and count them."""
        with dvc_errors(TransientError, "pushing to the DVC remote"):
            local = LocalHashFileDB(localfs, str(objects))
            return _transfer(local, self._repo.cloud.get_remote_odb(), names)

    def pull(self, objects: Path, names: Collection[str]) -> None:
        with dvc_errors(doing="pulling from the DVC remote"):
            local = LocalHashFileDB(localfs, str(objects))
            _transfer(self._repo.cloud.get_remote_odb(), local, names)


def _transfer(source: Any, target: Any, names: Collection[str]) -> int:
    result = transfer(source, target, {HashInfo("md5", name) for name in names})
    if result.failed:
        raise OSError(f"{len(result.failed)} files could not be copied to {target.path}")
    return len(result.transferred)
