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

from evenhand.host import BAD_INPUT, GATE_FAILED, check_dependencies, thread_count
from evenhand_flows.dvc_internals import DvcStage, dvc_errors, update_lock_file
from evenhand_flows.errors import (
    GateError,
    RunError,
    StageCrashError,
    StageInputError,
    TransientError,
)
from evenhand_flows.home import PIPELINE, SETUP, Home
from evenhand_flows.overrides import Changes
from evenhand_flows.stages.inputs import RunInputs, files_in
from evenhand_flows.stages.launcher import Launcher

GATE = "gate"
ERROR_STARTS = ("error: ", "Traceback (most recent call last)")
StageState = Literal["Skipped", "Cached", "Completed"]
Log = Callable[[str], object]


class Pipeline:
    """The stages of one study, as DVC reads them."""

    def __init__(
        self, home: Home, config: dict[str, Any] | None = None, changes: Changes | None = None
    ) -> None:
        """With `changes`, the inputs include the files that those overrides name."""
        self.home = home
        home.study()  # first, because DVC puts each decision's name into a command
        self.inputs = RunInputs(home, changes)
        self.dvc = home.dvc(config)
        plan, graph = self.dvc.plan(home.folder / PIPELINE)
        self.inputs.add_sources_of(plan)
        self.stages = {self._name(stage): stage for stage in plan}
        self._graph = nx.transitive_reduction(nx.relabel_nodes(graph, self._name))
        waves = nx.topological_generations(self._graph.reverse())
        self._waves = [[name for name in self.stages if name in wave] for wave in waves]
        self._threads = cache(self._share_of_cores)
        self._finished: set[str] = set()
        self._mutex = threading.Lock()

    def check_upstream(self) -> None:
        """The stages of a larger project are not run, so what they made must be up to date."""
        check_dependencies(self.home.folder, self.home.params(), self.home.study())
        self.dvc.check_upstream(self.home.folder / PIPELINE)

    def in_order(self) -> Iterator[tuple[str, list[str]]]:
        """Each stage's name, with those it waits for."""
        return ((name, list(self._graph[name])) for wave in self._waves for name in wave)

    def setup_files(self) -> dict[str, Path]:
        """What DVC needs besides the inputs: its settings, and the files that point to data."""
        pointers = [stage.file for stage in self.stages.values()]
        files = [*(self.home.folder / name for name in SETUP), *pointers, *self._lock_files()]
        return {self.home.name_of(file): file for file in files if file.is_file()}

    def output_files(self) -> dict[str, Path]:
        paths = (path for stage in self.stages.values() for path in stage.writes)
        return {self.home.name_of(file): file for path in paths for file in files_in(path)}

    @contextmanager
    def running(self, launcher: Launcher, say: Log) -> Iterator[None]:
        """Hold DVC's lock. However the run ends, `dvc.lock` then has the stages that finished."""
        self._launcher = launcher
        with ExitStack() as stack:
            if not self.dvc.try_lock():
                say("Waiting for a DVC command that is running in this study")
                while not self.dvc.try_lock():
                    time.sleep(1)
            stack.callback(self.dvc.close)
            stack.callback(self.dvc.unlock)
            stack.callback(self.write_lock_file)
            stack.callback(launcher.close)
            self.check_upstream()
            yield

    def reproduce(self, name: str, say: Log) -> StageState:
        stage = self.stages[name]
        with self._dvc():
            if not stage.is_stale():
                return "Skipped"
            if not stage.commands or stage.frozen:
                stage.track()
                self._finished.add(name)
                return "Completed"
            threads = self._threads(next(i for i, wave in enumerate(self._waves) if name in wave))
            if stage.restore():
                self._save(name)
                return "Cached"
        variables = {"EVENHAND_THREADS": str(threads), "DVC_STAGE": name}
        for command in stage.commands:
            self._execute(name, command, variables | {"DVC_ROOT": str(self.dvc.root)}, say)
        with self._dvc():
            self._save(name)
        return "Completed"

    def write_lock_file(self) -> None:
        """Enter in `dvc.lock` the stages that have finished since it was last written."""
        with self._mutex:
            finished = [s for n, s in self.stages.items() if n in self._finished and s.commands]
            self._finished.clear()
            for file in {stage.file for stage in finished}:
                own = [stage for stage in finished if stage.file == file]
                update_lock_file(
                    file.with_suffix(".lock"), own, self.home.scratch("dvc.lock.draft")
                )

    def _execute(self, name: str, command: str, variables: dict[str, str], say: Log) -> None:
        error_lines: list[str] = []

        def relay(line: str) -> None:
            if error_lines or line.startswith(ERROR_STARTS):
                error_lines.append(line)
            elif name != GATE:  # it prints the summary, which a run gives at its end in any case
                say(line)

        code = self._launcher.run(command, self.stages[name].folder, variables, relay)
        if code == GATE_FAILED and name == GATE:
            raise GateError("a gate did not pass")
        if code in (-9, 128 + 9):
            raise TransientError(f"stage {name} was killed, perhaps for lack of memory")
        if code and not error_lines:
            raise RunError(f"stage {name} failed with exit code {code}")
        if code:
            error = (
                StageInputError(f"stage {name} refused its input")
                if code == BAD_INPUT
                else StageCrashError(f"stage {name} failed with exit code {code}")
            )
            error.reason = "\n".join(error_lines).removeprefix("error: ")
            raise error

    def _save(self, name: str) -> None:
        """DVC hashes a stage's inputs only now, so none may have changed since the run began."""
        self.inputs.check_unchanged()
        self.stages[name].save()
        self._finished.add(name)

    def _share_of_cores(self, wave: int) -> int:
        """Stages of one wave run side by side, so those that have work divide the cores."""
        stale = sum(self.stages[name].is_stale() for name in self._waves[wave])
        return max(1, thread_count() // max(1, stale))

    @contextmanager
    def _dvc(self) -> Iterator[None]:
        """Use DVC from one thread, in the study's folder, as its run cache requires."""
        with self._mutex, chdir(self.home.folder), dvc_errors():
            if not self.dvc.is_locked:
                raise RunError("the run was stopped")
            yield

    def _lock_files(self) -> set[Path]:
        return {s.file.with_suffix(".lock") for s in self.stages.values() if s.commands}

    def _name(self, stage: DvcStage) -> str:
        file = self.home.name_of(stage.file)
        if not stage.commands:
            return file
        return stage.name if file == PIPELINE else f"{file}:{stage.name}"
