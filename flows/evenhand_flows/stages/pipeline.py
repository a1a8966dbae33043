"""What `dvc repro` does for each stage, with the commands themselves free to run side by side.

DVC decides what is stale, restores from its run cache and saves the outputs, one thread at a time.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import networkx as nx
from dvc.lock import LockError
from dvc.repo.reproduce import get_active_graph, plan_repro
from dvc.rwlock import RWLOCK_FILE, RWLockFileCorruptedError, rwlock
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.serialize import to_lockfile
from dvc.utils.serialize import dump_yaml, load_yaml

from evenhand import StudyError
from evenhand.host import BAD_INPUT, GATE_FAILED, thread_count
from evenhand_flows.errors import GateError, RunError, TransientError, dvc_errors
from evenhand_flows.home import PIPELINE, SETUP, Home
from evenhand_flows.stages.inputs import Inputs, files_in
from evenhand_flows.stages.launcher import Launcher

GATE = "gate"
How = Literal["Skipped", "Cached", "Completed"]
Say = Callable[[str], object]


class Pipeline:
    """The stages of one study, as DVC reads them."""

    def __init__(self, home: Home, config: dict[str, Any] | None = None) -> None:
        self.home = home
        self.inputs = Inputs(home)
        home.study()  # first, because DVC puts each decision's name into a command
        self.repo = home.dvc(config)
        with dvc_errors():
            whole = get_active_graph(self.repo.index.graph)
            plan = plan_repro(whole, self.repo.stage.collect(str(home.folder / PIPELINE)))
        self.inputs.add_sources_of(plan)
        self.stages: dict[str, Any] = {self._name(stage): stage for stage in plan}
        self._graph = nx.transitive_reduction(nx.relabel_nodes(whole.subgraph(plan), self._name))
        waves = nx.topological_generations(self._graph.reverse())
        self._waves = [[name for name in self.stages if name in wave] for wave in waves]
        self._threads = cache(self._share_of_cores)
        self._finished: set[str] = set()
        self._mutex = threading.Lock()

    def in_order(self) -> Iterator[tuple[str, list[str]]]:
        """Each stage's name, with those it waits for."""
        return ((name, list(self._graph[name])) for wave in self._waves for name in wave)

    def setup_files(self) -> dict[str, Path]:
        """What DVC needs besides the inputs: its settings, and the files that point to data."""
        pointers = [Path(stage.path) for stage in self.stages.values()]
        files = [*(self.home.folder / name for name in SETUP), *pointers, *self._lock_files()]
        return {self.home.name_of(file): file for file in files if file.is_file()}

    def outputs(self) -> list[Any]:
        return [out for stage in self.stages.values() for out in stage.outs if out.is_in_repo]

    def output_files(self) -> dict[str, Path]:
        files = (file for out in self.outputs() for file in files_in(Path(out.fs_path)))
        return {self.home.name_of(file): file for file in files}

    @contextmanager
    def running(self, launcher: Launcher, say: Say) -> Iterator[None]:
        """Hold DVC's lock. However the run ends, `dvc.lock` then has the stages that finished."""
        self._launcher = launcher
        with ExitStack() as stack:
            if not self._take_lock():
                say("Waiting for a DVC command that is running in this study")
                while not self._take_lock():
                    time.sleep(1)
            stack.callback(self.repo.close)
            stack.callback(self.repo.lock.unlock)
            stack.callback(self.write_lock_file)
            stack.callback(launcher.close)
            yield

    def reproduce(self, name: str, say: Say) -> How:
        stage = self.stages[name]
        with self._dvc():
            if not stage.changed():
                return "Skipped"
            if not stage.cmd or stage.frozen:  # tracked data, of which DVC only takes note
                stage.run()
                return self._finish(name, "Completed")
            threads = self._threads(next(i for i, wave in enumerate(self._waves) if name in wave))
            stage.remove_outs()
            try:
                self.repo.stage_cache.restore(stage)
            except RunCacheNotFoundError:
                stage.save_deps()
            else:
                return self._save(name, "Cached")
        variables = {"EVENHAND_THREADS": str(threads), "DVC_STAGE": name}
        for command in stage.cmd if isinstance(stage.cmd, list) else stage.cmd.splitlines():
            self._execute(name, command, variables | {"DVC_ROOT": self.repo.root_dir}, say)
        with self._dvc():
            return self._save(name, "Completed")

    def write_lock_file(self) -> None:
        """Write it in one step. DVC writes over the file, so a kill could leave half of it."""
        with self._mutex:
            finished = [stage for name, stage in self.stages.items() if name in self._finished]
            self._finished.clear()
            for file in self._lock_files():
                own = [s for s in finished if Path(s.path).with_suffix(".lock") == file]
                old = load_yaml(file).get("stages", {}) if own and file.is_file() else {}
                new = old | {key: entry for s in own for key, entry in to_lockfile(s).items()}
                if new != old:
                    draft = self.home.scratch("dvc.lock.draft")
                    dump_yaml(draft, {"schema": "2.0", "stages": new})
                    draft.replace(file)

    def _execute(self, name: str, command: str, variables: dict[str, str], say: Say) -> None:
        complaint: list[str] = []

        def hear(line: str) -> None:
            if complaint or line.startswith("error: "):
                complaint.append(line)
            if name != GATE:  # it prints the summary, which a run gives at its end in any case
                say(line)

        code = self._launcher.run(command, Path(self.stages[name].wdir), variables, hear)
        if code == GATE_FAILED and name == GATE:
            raise GateError("a gate did not pass")
        if code == BAD_INPUT and complaint:
            raise StudyError("\n".join(complaint).removeprefix("error: "))
        if code in (-9, 128 + 9):
            raise TransientError(f"stage {name} was killed, perhaps for lack of memory")
        if code:
            raise RunError(f"stage {name} failed with exit code {code}")

    def _save(self, name: str, how: How) -> How:
        """DVC hashes what a stage read only now, so it must be what the stage did read."""
        stage = self.stages[name]
        self.inputs.check_unchanged()
        stage.save(run_cache=all(o.use_cache or o.is_metric or o.is_plot for o in stage.outs))
        stage.commit()
        return self._finish(name, how)

    def _finish(self, name: str, how: How) -> How:
        if self.stages[name].cmd:
            self._finished.add(name)
        else:
            self.stages[name].dump()
        return how

    def _share_of_cores(self, wave: int) -> int:
        """Stages of one wave run side by side, so those that have work divide the cores."""
        stale = sum(self.stages[name].changed() for name in self._waves[wave])
        return max(1, thread_count() // max(1, stale))

    def _take_lock(self) -> bool:
        """While `dvc repro` waits for a command, it holds its paths and not the main lock."""
        try:
            self.repo.lock.lock()
        except LockError:
            return False
        try:
            with rwlock(self.repo.tmp_dir, self.repo.fs, "run", [], [self.repo.root_dir], False):
                return True
        except RWLockFileCorruptedError:  # its last writer was killed
            Path(self.repo.tmp_dir, RWLOCK_FILE).unlink()
            return True
        except LockError:
            self.repo.lock.unlock()
            return False

    @contextmanager
    def _dvc(self) -> Iterator[None]:
        """DVC's run cache takes the working folder for the study's."""
        with self._mutex, chdir(self.home.folder), dvc_errors():
            if not self.repo.lock.is_locked:
                raise RunError("the run was stopped")
            yield

    def _lock_files(self) -> set[Path]:
        return {Path(s.path).with_suffix(".lock") for s in self.stages.values() if s.cmd}

    def _name(self, stage: Any) -> str:
        file = self.home.name_of(Path(stage.path))
        if not stage.cmd:
            return file
        return str(stage.name) if file == PIPELINE else f"{file}:{stage.name}"
