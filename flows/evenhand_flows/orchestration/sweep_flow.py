"""A sweep as a flow: a mapped task for each cell, on Dask."""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import dask
import distributed
from prefect import flow, task, unmapped
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.settings import PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED, temporary_settings
from prefect_dask.task_runners import DaskTaskRunner

from evenhand import StudyError
from evenhand.host import thread_count, write_atomically
from evenhand_flows.errors import RunError
from evenhand_flows.grid import tables
from evenhand_flows.grid.cell_store import CellStore
from evenhand_flows.grid.plan import SweepCell, SweepGrid, plan
from evenhand_flows.grid.work import WorkerInputs, compute
from evenhand_flows.home import RESULTS, Home
from evenhand_flows.locks import locked
from evenhand_flows.orchestration.artifacts import publish_image, publish_table
from evenhand_flows.orchestration.connection import HOST
from evenhand_flows.orchestration.liveness import alive
from evenhand_flows.orchestration.logs import say
from evenhand_flows.orchestration.naming import run_name
from evenhand_flows.overrides import describe

DASK = {
    "distributed.admin.large-graph-warning-threshold": "1TB",
    # These feed only the dashboard, and take the GIL from a cell 150 times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}


def cluster(address: str | None, workers: int) -> DaskTaskRunner:
    """The cluster at `address`, or a local one. That uses TLS, since its ports can run code."""
    if address:
        return DaskTaskRunner(address=address)
    options = {
        "n_workers": workers,
        "threads_per_worker": 1,
        "memory_limit": 0,
        "host": HOST,
        "security": True,
        "dashboard_address": None,
        "silence_logs": logging.CRITICAL,
        "env": {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"},
        "preload": ["import gc\ngc.set_threshold(200_000)"],  # as the `evenhand` command does
    }
    return DaskTaskRunner(cluster_kwargs=options)


@flow(
    name="evenhand-sweep",
    task_runner=cluster(None, thread_count()),
    persist_result=False,
    retries=0,
    flow_run_name=run_name,
)
def sweep(grid: SweepGrid = SweepGrid()) -> Path:  # noqa: B008
    """Run the study in the working folder for each cell of a grid that is not yet finished."""
    home = Home.here()
    store, inputs = CellStore(home), WorkerInputs.of(home)
    faults = {cell.id: (cell, fault) for cell, fault in plan(home, grid, inputs.data_sha256)}
    if all(fault for _, fault in faults.values()):
        raise StudyError(next(iter(faults.values()))[1])
    with alive(home), locked(home.scratch("sweep.lock"), lambda: say("Waiting for another sweep")):
        for cell, fault in faults.values():
            if fault:
                store.write(cell, error=fault)
                say(f"{describe(cell.changes)}: failed: {fault}")
        sound = [cell for cell, fault in faults.values() if not fault]
        waiting = [cell for cell in sound if not store.is_finished(cell)]
        say(f"{len(faults)} cells: {len(sound) - len(waiting)} finished, {len(waiting)} to run")
        if waiting:
            # A worker on another machine may not reach the server, and can do its work without.
            with temporary_settings({PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False}):
                _run_cells(waiting, inputs, store)
        return _conclude(home, grid, tables.tabulate(store, [c for c, _ in faults.values()]))


@task(cache_policy=NO_CACHE, persist_result=False)
def ship(inputs: WorkerInputs) -> WorkerInputs:
    """Dask hands this task's result to each worker once, and again to one that is restarted."""
    return inputs


@task(name="cell", task_run_name="{cell.id}", cache_policy=NO_CACHE, persist_result=False)
def run_cell(cell: SweepCell, inputs: WorkerInputs) -> dict[str, Any]:
    worker, start = distributed.get_worker(), time.monotonic()
    try:
        result = compute(cell, inputs, worker.local_directory, worker.state.nthreads)
    except StudyError as error:
        raise RunError(str(error)) from None
    return result | {"seconds": time.monotonic() - start}


def _run_cells(cells: Sequence[SweepCell], inputs: WorkerInputs, store: CellStore) -> None:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    progress: Any = create_progress_artifact(0, description="Cells")
    shown = 0
    for count, (cell, outcome) in enumerate(_outcomes(cells, inputs), 1):
        if isinstance(outcome, BaseException):
            error = str(outcome) if isinstance(outcome, RunError) else repr(outcome)
            store.write(cell, error=error)
            ending = f"failed: {error}"
        else:
            store.write(cell, outcome)
            ending = f"done in {outcome['seconds']:.1f} s"
        say(f"[{count}/{len(cells)}] {describe(cell.changes)}: {ending}")
        if (percent := 10 * (10 * count // len(cells))) > shown:
            update_progress_artifact(progress, shown := percent)


def _outcomes(cells: Sequence[SweepCell], inputs: WorkerInputs) -> Iterator[tuple[SweepCell, Any]]:
    """Each cell with its result or its error, as it ends.

    A cell that keeps killing its worker takes down those queued behind it. Dask cannot tell which
    was to blame, so each of them is then run alone.
    """
    try:
        with dask.config.set(DASK):  # a local cluster starts here, and its workers inherit this
            shipped: Any = ship.submit(inputs)
    except (OSError, ValueError) as error:
        raise StudyError(f"the Dask cluster cannot be reached: {error}") from None
    batches = [cells]
    while batches:
        batch = batches.pop()
        futures: Any = run_cell.map(batch, unmapped(shipped))
        waiting = {f.wrapped_future: (c, f) for c, f in zip(batch, futures, strict=True)}
        loop = shipped.wrapped_future.client.loop
        for ended in distributed.as_completed(list(waiting), loop):  # type: ignore[no-untyped-call]
            cell, future = waiting.pop(ended)
            try:
                outcome = future.result(raise_on_failure=False)
            except distributed.KilledWorker:
                if len(batch) > 1:
                    batches.append([cell])
                    continue
                outcome = RunError("its worker died each time, perhaps for lack of memory")
            except Exception as error:
                outcome = error
            yield cell, outcome


def _conclude(home: Home, grid: SweepGrid, found: tables.SweepTables) -> Path:
    folder = home.folder / RESULTS / "sweeps" / grid.name
    for stale in folder.glob("tradeoff.*"):
        stale.unlink()
    tables.save(folder, cells=found.cells, measures=found.measures)
    say(f"Table: {folder / 'measures.csv'}")
    publish_table(home, "sweep-cells", "Cells", found.cells.to_dict("records"))
    if not found.measures.empty:
        attribute = grid.attribute or next(iter(home.study().data.protected))
        points = tables.tradeoff(found, grid.measure, attribute)
        tables.save(folder, tradeoff=points)
        title = "Accuracy against fairness"
        publish_table(home, "sweep-table", title, points.round(3).to_dict("records"))
        if not points.empty:
            svg = tables.chart(found, points, grid.measure, attribute)
            write_atomically(folder / "tradeoff.svg", svg)
            publish_image(home, "sweep-chart", title, svg)
            say(f"Chart: {folder / 'tradeoff.svg'}")
    if failed := len(found.failed):
        raise RunError(
            f"{failed} of {len(found.cells)} cells failed, for reasons given in "
            f"{folder / 'cells.csv'}. The same command runs only those again"
        )
    return folder
