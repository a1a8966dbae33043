"""Register the study's deployments, and start their runs until told to stop."""

import asyncio
import sys
from contextlib import ExitStack

from prefect.runner import Runner
from prefect.settings import get_current_settings

from evenhand import StudyError
from evenhand_flows.home import Home
from evenhand_flows.locks import is_locked, locked
from evenhand_flows.orchestration import connection, schedules
from evenhand_flows.orchestration.liveness import end_dead_runs
from evenhand_flows.orchestration.naming import reserve, study_name
from evenhand_flows.orchestration.prefect_internals import BY_MODULE_PATH
from evenhand_flows.orchestration.study_flows import run_isolated
from evenhand_flows.orchestration.sweep_flow import sweep

POLL_SECONDS = 3


def serve(home: Home, name: str | None, timing: schedules.Timing | None, port: int) -> None:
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
        name = reserve(home, name) if name else study_name(home)
        asyncio.run(_serve(home, name, timing, lines, stack))


async def _serve(
    home: Home, name: str, timing: schedules.Timing | None, lines: list[str], stack: ExitStack
) -> None:
    runner = Runner(
        name, query_seconds=POLL_SECONDS, prefetch_seconds=0, limit=2, pause_on_shutdown=False
    )
    ids = []
    for flow, own in ((run_isolated, timing), (sweep, None)):
        kept = schedules.existing(home, f"{flow.name}/{name}")
        ids.append(await runner.aadd_flow(flow, name, entrypoint_type=BY_MODULE_PATH, **kept))
        stack.enter_context(schedules.paused_afterwards(home, ids[-1]))
        found = schedules.set_own(ids[-1], own)
        for schedule in () if kept["paused"] else found:
            schedules.make_up_for_missed(ids[-1], schedule)
        when = "is paused: resume it in the UI" if kept["paused"] else schedules.in_words(found)
        lines.append(f"Serving {flow.name}/{name}, which {when}.")
    end_dead_runs(home, ids)
    print(
        f"Prefect: {get_current_settings().ui_url}",
        *lines,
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
