"""A sweep as a flow: a mapped task for each cell, on Dask."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import dask
import distributed
from prefect import flow, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect_dask.task_runners import DaskTaskRunner

from evenhand import StudyError
from evenhand.host import as_csv, parse_study, thread_count, write_atomically
from evenhand_flows.errors import CellError, RunError
from evenhand_flows.grid.cell_store import CellStore
from evenhand_flows.grid.plan import SweepCell, SweepGrid, plan
from evenhand_flows.grid.tables import SweepTables, tabulate
from evenhand_flows.grid.tradeoff import Tradeoff, check_axes
from evenhand_flows.grid.typeset import as_latex, table_rows
from evenhand_flows.grid.work import WorkerInputs, compute
from evenhand_flows.home import PARAMS, RESULTS, Home
from evenhand_flows.locks import locked
from evenhand_flows.orchestration.artifacts import publish_image, publish_table, table
from evenhand_flows.orchestration.connection import HOST
from evenhand_flows.orchestration.liveness import alive
from evenhand_flows.orchestration.logs import say
from evenhand_flows.orchestration.naming import run_name
from evenhand_flows.orchestration.prefect_internals import running_task_runner, server_address_only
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
        "env": {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL", "TQDM_DISABLE": "1"},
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
    return _sweep(grid, ())


@flow(name=sweep.name, persist_result=False, retries=0, flow_run_name=sweep.flow_run_name)
def sweep_with(grid: SweepGrid, folders: list[str]) -> Path:
    """The same, with the studies in other folders too. It takes paths, so it is never deployed."""
    return _sweep(grid, folders)


class PlannedCell(NamedTuple):
    cell: SweepCell
    fault: str
    inputs: WorkerInputs
    store: CellStore


def _sweep(grid: SweepGrid, folders: Sequence[str]) -> Path:
    home = Home.here()
    planned = list(_planned(grid, [".", *folders]))
    with alive(home), locked(home.scratch("sweep.lock"), lambda: say("Waiting for another sweep")):
        for cell, fault, _, store in planned:
            if fault:
                store.write(cell, error=fault)
                say(f"{describe(cell.changes)}: failed: {fault}")
        sound = [own for own in planned if not own.fault]
        waiting = [own for own in sound if not own.store.is_finished(own.cell)]
        say(f"{len(planned)} cells: {len(sound) - len(waiting)} finished, {len(waiting)} to run")
        if waiting:
            with _settings_for_workers():
                _run_cells(waiting)
        return _conclude(home, grid, tabulate([(p.cell, p.store.read(p.cell.id)) for p in planned]))


def _planned(grid: SweepGrid, folders: Sequence[str]) -> Iterator[PlannedCell]:
    """Everything that can be refused is refused here, before any cell runs."""
    places = list(dict.fromkeys(Path(folder).resolve() for folder in folders))
    if len({place.name for place in places}) < len(places):
        raise StudyError("a study is labelled by its folder's name, and two share one", "study")
    decisions = {name for place in places for name in _home(place).study().decisions}
    for place in places:
        home = _home(place)  # anew, since each study's own plugins replace the last one's
        inputs, label = WorkerInputs.of(home), place.name * (len(places) > 1)
        cells = {
            c.id: (c, fault) for c, fault in plan(home, grid, inputs.data_sha256, label, decisions)
        }
        if not (sound := [cell for cell, fault in cells.values() if not fault]):
            raise StudyError(next(iter(cells.values()))[1])
        studies = [parse_study(cell.params, home.registry) for cell in sound]
        check_axes(grid, studies)
        home.check_inputs(*studies)
        named = {name: file.read_bytes() for name, file in home.plugin_files(*studies).items()}
        inputs = replace(inputs, plugins=named)  # a cell's options may name other files
        yield from (PlannedCell(*own, inputs, CellStore(home)) for own in cells.values())


def _home(folder: Path) -> Home:
    if not (folder / PARAMS).is_file():
        raise StudyError(f"there is no {PARAMS} in {folder}", "study")
    return Home(folder)


def _settings_for_workers() -> AbstractContextManager[object]:
    """Another cluster is told where the server is, and none of this machine's secrets."""
    return server_address_only() if running_task_runner().address else nullcontext()


@task(cache_policy=NO_CACHE, persist_result=False)
def ship(inputs: WorkerInputs) -> WorkerInputs:
    """Dask hands this task's result to each worker once, and again to one that is restarted."""
    return inputs


@task(name="cell", task_run_name="{cell.id}", cache_policy=NO_CACHE, persist_result=False)
def run_cell(cell: SweepCell, inputs: WorkerInputs) -> dict[str, Any]:
    worker, start = distributed.get_worker(), time.monotonic()
    try:
        result = compute(cell, inputs, worker.local_directory, worker.state.nthreads)
    except Exception as error:
        failure = CellError("the reason is in cells.csv")
        failure.reason = str(error) if isinstance(error, StudyError) else repr(error)
        raise failure from None
    return result | {"seconds": time.monotonic() - start}


def _run_cells(cells: Sequence[PlannedCell]) -> None:
    logging.getLogger("distributed").setLevel(logging.ERROR)
    progress: Any = create_progress_artifact(0, description="Cells")
    shown = 0
    for count, ((cell, _, _, store), outcome) in enumerate(_outcomes(cells), 1):
        if isinstance(outcome, BaseException):
            error = str(outcome) if isinstance(outcome, RunError) else repr(outcome)
            store.write(cell, error=outcome.reason if isinstance(outcome, CellError) else error)
            ending = f"failed: {error}"
        else:
            store.write(cell, outcome)
            ending = f"done in {outcome['seconds']:.1f} s"
        say(f"[{count}/{len(cells)}] {describe(cell.changes)}: {ending}")
        if (percent := 10 * (10 * count // len(cells))) > shown:
            update_progress_artifact(progress, shown := percent)


def _outcomes(cells: Sequence[PlannedCell]) -> Iterator[tuple[PlannedCell, Any]]:
    """Each cell with its result or its error, as it ends.

    A cell that keeps killing its worker takes down those queued behind it. Dask cannot tell which
    was to blame, so each of them is then run alone.
    """
    try:
        with dask.config.set(DASK):  # a local cluster starts here, and its workers inherit this
            studies = {own.store.home: own.inputs for own in cells}
            shipped: Any = {home: ship.submit(inputs) for home, inputs in studies.items()}
    except (OSError, ValueError) as error:
        raise StudyError(f"the Dask cluster cannot be reached: {error}") from None
    batches = [cells]
    while batches:
        batch = batches.pop()
        futures: Any = run_cell.map([p.cell for p in batch], [shipped[p.store.home] for p in batch])
        waiting = {f.wrapped_future: (c, f) for c, f in zip(batch, futures, strict=True)}
        loop = next(iter(waiting)).client.loop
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


def _conclude(home: Home, grid: SweepGrid, found: SweepTables) -> Path:
    """An earlier sweep's files stay until all of this one's are ready."""
    folder = home.folder / RESULTS / "sweeps" / grid.name
    files, rows = {"cells.csv": as_csv(found.cells), "measures.csv": as_csv(found.measures)}, []
    if not found.measures.empty:
        tradeoff = Tradeoff.of(found, grid)
        files["tradeoff.csv"] = as_csv(tradeoff.points)
        if rows := table_rows(tradeoff):
            files["tradeoff.md"] = table(rows, len(rows)) + "\n"
            files |= {"tradeoff.tex": as_latex(rows), "tradeoff.svg": tradeoff.chart()}
    for kind in ("csv", "md", "tex", "svg"):
        (folder / f"tradeoff.{kind}").unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)
    say(f"Table: {folder / 'measures.csv'}")
    cells = found.cells.drop(columns="error")  # an error may quote the table
    publish_table(home, "sweep-cells", "Cells", cells.to_dict("records"))
    if rows:
        title = f"{tradeoff.y} against {tradeoff.x}"
        publish_table(home, "sweep-table", title, rows)
        publish_image(home, "sweep-chart", title, files["tradeoff.svg"])
        say(f"Chart: {folder / 'tradeoff.svg'}")
    if failed := len(found.failed):
        raise RunError(
            f"{failed} of {len(found.cells)} cells failed, for reasons given in "
            f"{folder / 'cells.csv'}. The same command runs only those again"
        )
    return folder
