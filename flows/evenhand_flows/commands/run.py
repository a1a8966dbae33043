"""Run the study in this folder as a Prefect flow, and record it as a git tag.

It does what `dvc repro` does, with independent stages side by side, and with the same cache and
lock file. It reports to the server that PREFECT_API_URL names, or else to this study's
`evenhand serve`, or else to a temporary one.

examples:
  evenhand run
  evenhand run --isolated
  evenhand run --set seed=3 --set causal.discovery.alpha=0.05

exit codes: 0 done, 1 a stage or a push failed, 2 bad input, 3 a gate did not pass
"""

from argparse import ArgumentParser, Namespace

from evenhand_flows.commands.ending import exit_code


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--isolated",
        action="store_true",
        help="as a schedule does: run a copy, update DVC imports, and leave this folder alone",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a parameter for this run, which is then isolated; may be repeated",
    )


def run(arguments: Namespace) -> int:
    return exit_code(lambda: _run(arguments))


def _run(arguments: Namespace) -> None:
    from evenhand_flows.history.git import Git
    from evenhand_flows.home import Home
    from evenhand_flows.overrides import Overrides
    from evenhand_flows.stages.launcher import Launcher

    home, overrides = Home.here(), Overrides(other=arguments.set)
    Git(home.folder)
    home.study(overrides.changes())
    Launcher.start_ahead()

    from evenhand_flows.orchestration import connection, logs, study_flows
    from evenhand_flows.orchestration.liveness import watched

    with connection.connected(home):
        logs.print_plainly()
        if arguments.isolated or arguments.set:
            watched(study_flows.run_isolated, home)(overrides)
        else:
            watched(study_flows.run_in_place, home)()
