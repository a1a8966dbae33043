"""Tell Prefect of flow runs that were killed, which it would show as running for ever.

A flow run locks a file named after it. A file that no one locks is a run that died.
"""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from uuid import UUID

from prefect import get_client
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed

from evenhand_flows.home import Home
from evenhand_flows.locks import is_locked, locked

KILLED = "Its process was killed."


@contextmanager
def alive(home: Home) -> Iterator[None]:
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    report_dead_runs(home)
    mark = home.scratch("running", flow_run.id)
    draft = mark.with_suffix(".draft")
    with locked(draft):
        draft.replace(mark)
        try:
            yield
        finally:
            mark.unlink(missing_ok=True)


def report_dead_runs(home: Home) -> None:
    for mark in home.scratch("running").glob("*"):
        if not mark.suffix and not is_locked(mark):
            with get_client(sync_client=True) as client, suppress(ObjectNotFound):
                state = client.read_flow_run(UUID(mark.name)).state
                if mark.exists() and state and not state.is_final():
                    client.set_flow_run_state(mark.name, Crashed(message=KILLED), force=True)
            mark.unlink(missing_ok=True)


def _exit_with(parent: BaseProcess) -> None:
    """`evenhand serve` starts each flow run as a child, which must not outlive it."""
    parent.join()
    os._exit(1)
