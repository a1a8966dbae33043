"""List, compare, plot and restore the recorded runs of the study in this folder.

A RUN is `latest`, `previous`, or the start or the end of an id. None of this needs a server.

examples:
  evenhand runs
  evenhand runs compare previous latest
  evenhand runs plot disparate_impact --out impact.svg
  evenhand runs restore latest ../restored
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand import StudyError
from evenhand.host import printable, write_atomically
from evenhand_flows.commands.ending import exit_code

if TYPE_CHECKING:
    from evenhand_flows.history.runs import History

SIGNATURE = "\n<!-- evenhand runs plot -->\n"


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(action=list_runs)
    actions = parser.add_subparsers(metavar="ACTION")

    def action(name: str, function: Callable[[History, Namespace], None]) -> ArgumentParser:
        added = actions.add_parser(name, help=function.__doc__, description=function.__doc__)
        added.set_defaults(action=function)
        return added

    action("list", list_runs)
    add = action("compare", compare).add_argument
    add("first", nargs="?", metavar="RUN", help="default: the run before the second")
    add("second", nargs="?", default="latest", metavar="RUN", help="default: latest")
    add("--all", action="store_true", help="also show what changed within its noise")
    add = action("plot", plot).add_argument
    add("measure", metavar="MEASURE")
    for column in ("subject", "attribute", "group"):
        add(f"--{column}", help=f"only this {column}")
    add("--out", type=Path, default=Path("results", "runs.svg"), help="default: %(default)s")
    add("--force", action="store_true", help="overwrite a file that is no earlier chart")
    add = action("restore", restore).add_argument
    add("name", metavar="RUN")
    add("folder", type=Path, metavar="FOLDER")
    action("push", push)
    action("forget", forget).add_argument("name", metavar="RUN")


def run(arguments: Namespace) -> int:
    from evenhand_flows.history.runs import History
    from evenhand_flows.home import Home

    return exit_code(lambda: arguments.action(History(Home(Path.cwd())), arguments))


def list_runs(history: History, arguments: Namespace) -> None:
    """list the runs, oldest first (the default)"""
    from evenhand_flows.overrides import describe

    if not history.runs:
        return print("No run is recorded yet. Make one with `evenhand run`.")
    rows = [
        {
            "run": run.id,
            "time (UTC)": f"{run.time:%Y-%m-%d %H:%M}",
            "people": f"{run.people:,}",
            "data": run.data_sha256[:8],
            "code": run.code[:8],
            "failed gates": ", ".join(run.failed_gates) or "none",
            "overrides": describe(run.overrides),
        }
        for run in history.runs
    ]
    return _print_table(rows)


def compare(history: History, arguments: Namespace) -> None:
    """say which measures moved beyond their noise between two runs"""
    from evenhand_flows.history.movement import movement

    second = history.find(arguments.second)
    first = history.find(arguments.first) if arguments.first else history.require_before(second)
    moved = movement(history, first, second)
    print(moved)
    _print_table([c.as_row() for c in (moved.changes if arguments.all else moved.notable)])


def plot(history: History, arguments: Namespace) -> None:
    """draw a measure over the runs that have no overrides, as SVG"""
    from evenhand_flows.history.trend import trend_svg

    wanted = {key: getattr(arguments, key) for key in ("measure", "subject", "attribute", "group")}
    out = arguments.out
    if out.is_dir():
        raise StudyError(f"{out} is a folder. Name a file", "--out")
    if out.exists() and not (arguments.force or out.read_bytes().endswith(SIGNATURE.encode())):
        raise StudyError(
            f"{out} is not an earlier chart. Name another file, or add --force", "--out"
        )
    write_atomically(out, trend_svg(history, wanted) + SIGNATURE)
    print(f"Chart: {arguments.out}")


def restore(history: History, arguments: Namespace) -> None:
    """write a run's data, parameters and results into a new folder, byte for byte"""
    from evenhand_flows.history.restore import restore

    chosen = history.find(arguments.name)
    whole = restore(history, chosen, arguments.folder)
    print(f"Restored {chosen.id} in {arguments.folder}")
    if not whole:
        print("The stages' own files are not in this clone. `dvc repro` there makes them again.")


def push(history: History, arguments: Namespace) -> None:
    """send the DVC remote what it lacks of every run"""
    print(f"Pushed {history.push()} files to the DVC remote")


def forget(history: History, arguments: Namespace) -> None:
    """delete a run from this repository, with the stored files that no other run has"""
    from evenhand_flows.locks import locked

    with locked(history.home.scratch("run.lock"), lambda: print("Waiting for a run to end")):
        chosen = history.find(arguments.name)
        history.forget(chosen)
    print(f"Forgot {chosen.id}")


def _print_table(rows: Sequence[Mapping[str, str]]) -> None:
    lines = [list(rows[0]), *([printable(c) for c in row.values()] for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(c.ljust(width) for c, width in zip(line, widths, strict=True)).rstrip())
