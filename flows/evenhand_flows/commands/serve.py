"""Run the study in this folder on a schedule, and on request from Prefect's UI.

Each run takes a copy of the study as it is then, updates its DVC imports, is recorded as a git tag,
and is pushed to the DVC remote if there is one. Unless PREFECT_API_URL names a server, this starts
one on 127.0.0.1, with a password.

examples:
  evenhand serve
  evenhand serve --cron "0 2 * * *" --timezone Europe/Paris
  evenhand serve --interval 3600 --port 4300
"""

import re
from argparse import ArgumentParser, Namespace

from evenhand import StudyError
from evenhand_flows.commands.ending import exit_code


def configure(parser: ArgumentParser) -> None:
    when = parser.add_mutually_exclusive_group()
    when.add_argument("--cron", help="when to run, as a cron expression")
    when.add_argument("--interval", type=float, metavar="SECONDS", help="how often to run")
    parser.add_argument("--timezone", default="UTC", help="of the schedule (default: UTC)")
    parser.add_argument(
        "--port", type=int, default=4200, help="of the local server; 0 picks one (default: 4200)"
    )
    parser.add_argument("--name", help="of the deployments (default: this folder's name)")


def run(arguments: Namespace) -> int:
    from evenhand_flows.history.git import Git
    from evenhand_flows.home import Home

    home = Home.here()
    Git(home.folder)
    home.study()
    if (name := arguments.name) and not re.fullmatch(r"[\w-]+", name):
        raise StudyError(f"--name takes letters, digits and dashes, not {name!r}")

    from evenhand_flows.orchestration import schedules, serving

    timing = schedules.timing_of(arguments.cron, arguments.interval, arguments.timezone)
    return exit_code(lambda: serving.serve(home, name, timing, arguments.port))
