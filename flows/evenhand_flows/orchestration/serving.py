"""Register the study's deployments, and start their runs until told to stop."""

import asyncio
import sys
from contextlib import ExitStack
from functools import partial

from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.settings import get_current_settings

from evenhand import StudyError
from evenhand_flows.home import Home
from evenhand_flows.locks import is_locked, locked
from evenhand_flows.orchestration import connection
from evenhand_flows.orchestration.liveness import report_dead_runs
from evenhand_flows.orchestration.prefect_internals import BY_MODULE_PATH
from evenhand_flows.orchestration.study_flows import run_isolated
from evenhand_flows.orchestration.sweep_flow import sweep

POLL_SECONDS = 3


def schedule_of(cron: str | None, seconds: float | None, timezone: str) -> Schedule | None:
    try:
        if cron:
            schedule = Cron(cron, timezone=timezone)
        elif seconds is not None:
            schedule = Interval(seconds, timezone=timezone)
        else:
            return None
        run_isolated.to_deployment("check", schedule=schedule)
    except (ValueError, OverflowError) as error:
        reason = error.errors()[0]["msg"] if hasattr(error, "errors") else error
        raise StudyError(f"the schedule is not valid: {reason}") from None
    return schedule


def serve(home: Home, name: str, schedule: Schedule | None, port: int) -> None:
    if is_locked(home.scratch("serve.lock")):
        raise StudyError("`evenhand serve` is already running in this study")
    with locked(home.scratch("serve.lock")), ExitStack() as stack:
        if connection.configured():
            connection.check_reachable()
            lines = []
        else:
            print("Starting a Prefect server", flush=True)
            stack.enter_context(connection.hosting(home, port))
            lines = [_password_line()]
        report_dead_runs(home)
        asyncio.run(_serve(name, schedule, lines))


async def _serve(name: str, schedule: Schedule | None, lines: list[str]) -> None:
    runner = Runner(name, query_seconds=POLL_SECONDS, prefetch_seconds=0, limit=2)
    # Stopping pauses the deployments, and an earlier schedule must not stay.
    add = partial(runner.aadd_flow, paused=False, entrypoint_type=BY_MODULE_PATH)
    await add(run_isolated, name, schedules=[schedule] if schedule else [])
    await add(sweep, name)
    when = "on its schedule" if schedule else "when you ask for it in the UI"
    print(
        f"Prefect: {get_current_settings().ui_url}",
        *lines,
        f"Serving {run_isolated.name}/{name}, which runs {when}, and {sweep.name}/{name}.",
        "Stop with Ctrl-C.",
        sep="\n",
        flush=True,
    )
    await runner.start()


def _password_line() -> str:
    """Say where the password is kept. Only on a terminal, show it too."""
    if get_current_settings().server.api.auth_string:
        return "Password: as in PREFECT_SERVER_API_AUTH_STRING"
    shown = f"{connection.password()}, kept " if sys.stdout.isatty() else ""
    return f"Password: {shown}in {connection.password_file()}"
