"""Run the study in this folder over a grid of seeds, options and slices, on Dask.

It writes one table of every cell's measures, and a chart of accuracy against fairness, to
results/sweeps/NAME. A cell that has finished once is not run again.

examples:
  evenhand sweep --seeds 5
  evenhand sweep --seeds 3 --set decisions.baseline.threshold=0.3,0.4,0.5
  evenhand sweep --discovery pc,ges --slice STATE --cluster tcp://scheduler:8786
  evenhand sweep --seeds 10 --study ../acs --measure proxy_effect --against balanced_accuracy
  evenhand sweep --export c3f9a1c20b7e cell && cd cell && dvc repro

exit codes: 0 done, 1 a cell failed, 2 bad input
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evenhand import StudyError
from evenhand.host import thread_count
from evenhand_flows.commands.ending import exit_code


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the grid").add_argument
    add("--seeds", type=int, metavar="N", help="how many seeds, counting up from the study's own")
    add(
        "--set",
        action="append",
        dest="vary",
        metavar="KEY=A,B",
        help="a parameter and its values; may be repeated",
    )
    add("--discovery", type=lambda text: text.split(","), metavar="A,B", help="discovery methods")
    add("--slice", metavar="COLUMN", help="study each value of this column alone")
    add("--study", action="append", metavar="FOLDER", help="another study too; may be repeated")
    add = parser.add_argument_group("the results").add_argument
    add("--name", help="of the folder under results/sweeps (default: latest)")
    add("--measure", help="of fairness, in the chart (default: impact_ratio)")
    add("--against", metavar="MEASURE", help="the chart's other axis (default: accuracy)")
    add("--attribute", help="in the chart (default: the first protected column)")
    add("--export", nargs=2, metavar=("CELL", "FOLDER"), help="write one cell as a study, and stop")
    add = parser.add_argument_group("the cluster").add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="of a local cluster (default: one for each core)")
    add("--cluster", metavar="ADDRESS", help="the scheduler of a running Dask cluster")


def run(arguments: Namespace) -> int:
    from pydantic import ValidationError

    from evenhand_flows.grid.cell_store import CellStore
    from evenhand_flows.grid.plan import SweepGrid
    from evenhand_flows.home import Home

    home = Home.here()
    if arguments.export:
        cell, folder = arguments.export
        CellStore(home).export(cell, Path(folder))
        print(f"Run `dvc repro` in {folder}")
        return 0
    home.study()
    given = {key: getattr(arguments, key) for key in SweepGrid.model_fields}
    try:
        grid = SweepGrid(**{key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise StudyError(f"--{fault['loc'][0]} {fault['input']}: {fault['msg']}") from None
    if (workers := thread_count() if arguments.workers is None else arguments.workers) < 1:
        raise StudyError(f"--workers should be at least 1, not {workers}")

    from evenhand_flows.orchestration import connection, logs, sweep_flow
    from evenhand_flows.orchestration.liveness import watched

    def work() -> None:
        cluster = sweep_flow.cluster(arguments.cluster, workers)
        with connection.connected(home):
            logs.print_plainly()
            flow = watched(sweep_flow.sweep_with, home).with_options(task_runner=cluster)
            flow(grid, arguments.study or [])

    return exit_code(work)
