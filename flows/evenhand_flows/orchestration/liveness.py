"""End, on the server, the flow runs and task runs that died, which it would show as under way.

A process lists its flow runs in a file, which it locks until it ends. A file that no one locks
lists runs that are over, whatever the server says.
"""

import multiprocessing
import os
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from uuid import UUID, uuid4

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Cancelled, Crashed

from evenhand_flows.home import Home
from evenhand_flows.locks import is_locked, locked

KILLED = "Its process was killed."
UNDER_WAY = ["PENDING", "RUNNING", "CANCELLING"]
REPORTING = timedelta(minutes=1)
"""How long the tasks of a run that ended by itself may take to be reported."""
_UNTIL_EXIT = ExitStack()
P = ParamSpec("P")
R = TypeVar("R")


def watched(flow: Flow[P, R], home: Home) -> Flow[P, R]:
    """The flow, with this process's list as its version, so a run is found before it is listed."""
    return flow.with_options(version=_own_list(home).stem)


@contextmanager
def alive(home: Home) -> Iterator[None]:
    with _own_list(home).open("a") as runs:
        runs.write(f"{flow_run.id}\n")
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    if flow_run.run_count > 1:
        _clear_earlier_attempt(UUID(flow_run.id))
    end_dead_runs(home)
    yield


def end_dead_runs(home: Home, deployments: Collection[UUID] = ()) -> None:
    """`deployments` are served by no process now. Their runs may have died unlisted."""
    lists = {file: file.read_text().split() for file in home.scratch("running").glob("*.runs")}
    dead = [file for file in lists if not is_locked(file)]
    living = {run for file in lists.keys() - dead for run in lists[file]}
    with get_client(sync_client=True) as client:
        versions = [file.stem for file in dead]
        for field, values in (("deployment_id", list(deployments)), ("flow_version", versions)):
            wanted = FlowRunFilter.model_validate({field: {"any_": values}, "state": _under_way()})
            for run in client.read_flow_runs(flow_run_filter=wanted) if values else ():
                if str(run.id) not in living:
                    _end(client, run)
        for file in dead:
            settled = []
            for run_id in set(lists[file]) - living:
                with suppress(ObjectNotFound):
                    run = client.read_flow_run(UUID(run_id))
                    if run.state_type != "PENDING":  # it had begun, so that is a retry
                        settled.append(_end(client, run))
            if all(settled):
                file.unlink(missing_ok=True)


def _end(client: SyncPrefectClient, run: FlowRun) -> bool:
    """Put a run and its tasks in final states. Give False if it is too soon for the tasks."""
    assert run.state
    if run.state.type.value in UNDER_WAY:
        final = Cancelled if run.state.is_cancelling() else Crashed
        client.set_flow_run_state(run.id, final(message=KILLED), force=True)
    elif run.state.type.value in ("COMPLETED", "FAILED") and _is_recent(run.state.timestamp):
        return False
    _end_tasks(client, run.id)
    return True


def _is_recent(time: datetime) -> bool:
    return datetime.now(UTC) - time < REPORTING


def _end_tasks(client: SyncPrefectClient, run_id: UUID) -> None:
    state = _under_way("SCHEDULED")  # a task that awaits its retry
    wanted = TaskRunFilter.model_validate({"flow_run_id": {"any_": [run_id]}, "state": state})
    while tasks := client.read_task_runs(task_run_filter=wanted):
        for task in tasks:
            final, why = (Crashed, KILLED) if task.start_time else (Cancelled, "It never began.")
            client.set_task_run_state(task.id, final(message=why), force=True)


def _clear_earlier_attempt(run_id: UUID) -> None:
    """A retry is the same flow run, which would show both attempts' artifacts."""
    wanted = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run_id]}})
    with get_client(sync_client=True) as client:
        _end_tasks(client, run_id)
        for artifact in client.read_artifacts(artifact_filter=wanted):
            if artifact.type:  # the one with none is Prefect's record of the failure
                client.delete_artifact(artifact.id)


def _under_way(*others: str) -> dict[str, Any]:
    return {"type": {"any_": [*UNDER_WAY, *others]}}


@cache
def _own_list(home: Home) -> Path:
    draft = home.scratch("running", uuid4().hex)
    _UNTIL_EXIT.enter_context(locked(draft))
    return draft.replace(draft.with_suffix(".runs"))


def _exit_with(parent: BaseProcess) -> None:
    """`evenhand serve` starts each flow run as a child, which must not outlive it."""
    parent.join()
    os._exit(1)
