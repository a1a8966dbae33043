"""Prefect flows over a study: recorded runs, schedules and sweeps.

commands/       `evenhand run`, `serve`, `sweep` and `runs`
orchestration/  the flows, their artifacts and the local server; only this imports Prefect
stages/         run DVC's stages side by side, in the study or in a copy of it
history/        runs as git tags: record, compare, push and restore
grid/           a sweep's cells and tables
dvc_internals   the only module that imports DVC

Every Evenhand process imports this file, so it stays light.
"""

from evenhand import Command, hookimpl

SUMMARIES = {
    "run": "run the study as a Prefect flow, and record it",
    "serve": "run the study on a schedule, with Prefect's UI",
    "sweep": "run a grid of seeds, options and slices on Dask",
    "runs": "list, compare, plot and restore recorded runs",
}


@hookimpl
def evenhand_commands() -> list[Command]:
    return [Command(name, text, f"{__name__}.commands.{name}") for name, text in SUMMARIES.items()]
