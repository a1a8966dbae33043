"""The study as a flow: a task for each DVC stage, then the record and the artifacts."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from prefect import State, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.runtime import flow_run
from prefect.states import Completed
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from evenhand import Results, load_results
from evenhand.host import thread_count
from evenhand_flows.errors import GateError, PrivateError, RunError, TransientError
from evenhand_flows.history.movement import Movement, movement
from evenhand_flows.history.record import record
from evenhand_flows.history.runs import History, RecordedRun
from evenhand_flows.home import Home
from evenhand_flows.locks import locked
from evenhand_flows.orchestration.artifacts import announce, publish_run, with_reason
from evenhand_flows.orchestration.liveness import alive
from evenhand_flows.orchestration.logs import say
from evenhand_flows.orchestration.naming import run_name
from evenhand_flows.orchestration.privacy import set_aside
from evenhand_flows.overrides import Changes, Overrides
from evenhand_flows.stages.launcher import Launcher
from evenhand_flows.stages.pipeline import GATE, Pipeline
from evenhand_flows.stages.workspace import copy_study

SHOWN = 10
NO_WORK = {"Skipped": "up to date", "Cached": "taken from the cache"}
FLOW: dict[str, Any] = {
    "task_runner": ThreadPoolTaskRunner(max_workers=thread_count()),
    "persist_result": False,
    "retries": 0,
    "flow_run_name": run_name,
}


def _is_transient(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), TransientError)


STEP: dict[str, Any] = {
    "cache_policy": NO_CACHE,  # DVC is the only cache
    "persist_result": False,
    "retries": 2,
    "retry_delay_seconds": [1, 5],
    "retry_condition_fn": _is_transient,
}


@flow(name="evenhand-run", **FLOW)
def run_in_place() -> RecordedRun:
    """Bring the study in the working folder up to date, as `dvc repro` does, and record it."""
    home = Home.here()
    with _turn(home) as launcher:
        return _run(History(home), Pipeline(home), launcher, {})


@flow(name="evenhand-isolated-run", **FLOW)
def run_isolated(overrides: Overrides = Overrides()) -> RecordedRun:  # noqa: B008
    """Run a copy of the study on fresh data, and record it. The study's folder is left alone."""
    home, changes = Home.here(), overrides.changes()
    with _turn(home) as launcher:
        try:
            return _run(History(home), copy(home, changes), launcher, changes)
        finally:
            shutil.rmtree(home.scratch("workspace"), ignore_errors=True)


@contextmanager
def _turn(home: Home) -> Iterator[Launcher]:
    """Wait until no other run of this study is active, and provide the launcher of stages."""
    waiting = "Waiting for another run of this study"
    with (
        alive(home),
        closing(Launcher.take()) as launcher,
        locked(home.scratch("run.lock"), lambda: say(waiting)),
    ):
        yield launcher


def _run(history: History, pipeline: Pipeline, launcher: Launcher, changes: Changes) -> RecordedRun:
    with pipeline.running(launcher, say):
        _run_stages(history.home, pipeline)
        results = load_results(pipeline.home.folder)
        run = record(history, pipeline, results, changes, flow_run.id)
    earlier = history.before(run)
    moved = movement(history, earlier, run) if earlier else None
    publish_run(history, run, results, moved)
    announce(history.home, run, results, moved)
    say(_summary(history, run, results, moved))
    failed = [f"{v.gate} ({with_reason(v)})" for v in results.gates if not v.passed]
    failures = [f"these gates did not pass: {', '.join(failed)}"] * bool(failed)
    if pipeline.dvc.has_remote:
        try:
            push(history)
        except TransientError as error:
            failures.append(f"the run is recorded, and the next will push it. It failed in {error}")
    if failures:
        raise (RunError if results.passed else GateError)("; ".join(failures))
    return run


def _run_stages(home: Home, pipeline: Pipeline) -> None:
    """Run every stage. Once all have ended, raise the first failure other than the gate's."""
    futures: dict[str, PrefectFuture[Any]] = {}
    for name, before in pipeline.in_order():
        futures[name] = stage.submit(  # type: ignore[call-overload]
            quote(home), quote(pipeline), name, wait_for=[futures[other] for other in before]
        )
    for future in futures.values():
        future.wait()
    for name, future in futures.items():
        if future.state.is_failed() or future.state.is_crashed():
            error = future.result(raise_on_failure=False)
            if not (name == GATE and isinstance(error, GateError)):
                raise error


@task(**STEP, task_run_name="{name}")
def stage(home: Home, pipeline: Pipeline, name: str) -> State[None]:
    start = time.monotonic()
    try:
        how = pipeline.reproduce(name, lambda line: say(f"{name}: {line}"))
    except PrivateError as error:
        error.args = (f"{error}. {set_aside(home, name, error.reason)}",)
        raise
    took = f"done in {time.monotonic() - start:.1f} s"
    say(f"{name}: {NO_WORK.get(how, took)}")
    return Completed(name=how)


@task(**STEP, task_run_name="copy the study")
def copy(home: Home, changes: Changes) -> Pipeline:
    return copy_study(home, changes)


@task(**STEP, task_run_name="push")
def push(history: History) -> None:
    say(f"Pushed {history.push()} files to the DVC remote")


def _summary(history: History, run: RecordedRun, results: Results, moved: Movement | None) -> str:
    lines = ["", str(results), ""]
    if moved:
        shown = moved.notable[:SHOWN]
        lines += [str(moved), *(f"  {change}" for change in shown)]
        if more := len(moved.notable) - len(shown):
            lines.append(f"  and {more} more: evenhand runs compare {moved.before.id} {run.id}")
    return "\n".join([*lines, f"Recorded as {run.id}", f"Report: {history.report(run)}"])
