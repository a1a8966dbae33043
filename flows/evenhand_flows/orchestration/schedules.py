"""A deployment's schedules: one from the command line, and any that were added in the UI."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.exceptions import ObjectNotFound
from prefect.states import Scheduled

from evenhand import StudyError
from evenhand_flows.home import Home
from evenhand_flows.orchestration.naming import SCHEDULED

OWN = "command-line"
CLOCK_CHANGE = timedelta(hours=1)
Timing = CronSchedule | IntervalSchedule


def timing_of(cron: str | None, seconds: float | None, timezone: str) -> Timing | None:
    try:
        if cron:
            return CronSchedule(cron=cron, timezone=timezone)
        if seconds is not None:
            return IntervalSchedule(interval=timedelta(seconds=seconds), timezone=timezone)
    except (ValueError, OverflowError) as error:
        reason = error.errors()[0]["msg"] if hasattr(error, "errors") else error
        raise StudyError(f"the schedule is not valid: {reason}") from None
    return None


def existing(home: Home, deployment: str) -> dict[str, Any]:
    """What was set in the UI, which a deployment would lose on being registered again."""
    try:
        with get_client(sync_client=True) as client:
            found = client.read_deployment_by_name(deployment)
    except ObjectNotFound:
        return {"paused": False}
    fields = {"schedule", "active", "slug", "parameters"}
    kept = [DeploymentScheduleCreate(**own.model_dump(include=fields)) for own in found.schedules]
    return {"schedules": kept, "paused": found.paused and _users_pause(home, found.id).exists()}


@contextmanager
def paused_afterwards(home: Home, deployment: UUID) -> Iterator[None]:
    """Pause a deployment once nothing serves it, so that its runs do not pile up."""
    _users_pause(home, deployment).touch()
    try:
        yield
    finally:
        with suppress(ObjectNotFound), get_client(sync_client=True) as client:
            if not client.read_deployment(deployment).paused:
                _users_pause(home, deployment).unlink(missing_ok=True)
                client.pause_deployment(deployment)


def _users_pause(home: Home, deployment: UUID) -> Path:
    """While this file exists, only a user can have paused the deployment."""
    return home.scratch("served", str(deployment))


def set_own(deployment: UUID, timing: Timing | None) -> list[DeploymentSchedule]:
    """Make this the command line's schedule, and give all the schedules.

    One that is already there stays as it is: on or off, and counting from its first start.
    """
    with get_client(sync_client=True) as client:
        found = client.read_deployment_schedules(deployment)
        same = [s for s in found if _terms(s.schedule) == _terms(timing) and not s.parameters]
        for earlier in found:
            if earlier.slug == OWN and earlier not in same:
                client.delete_deployment_schedule(deployment, earlier.id)
        if timing and not same:
            own = DeploymentScheduleCreate(schedule=timing, slug=OWN)
            client.create_deployment_schedules(deployment, [own])
        return client.read_deployment_schedules(deployment)


def make_up_for_missed(deployment: UUID, schedule: DeploymentSchedule) -> None:
    """Ask for one run if an interval's last turn fell while nothing was serving."""
    timing, now = schedule.schedule, datetime.now(UTC)
    if not (schedule.active and isinstance(timing, IntervalSchedule)):
        return
    anchor = datetime.fromtimestamp(timing.anchor_date.timestamp(), UTC)
    if (turns := (now - anchor) // timing.interval) < 1:
        return
    due = anchor + turns * timing.interval
    leeway = min(timing.interval / 2, CLOCK_CHANGE)
    wanted = {
        "deployment_id": {"any_": [deployment]},
        "tags": {"all_": [SCHEDULED]},
        "expected_start_time": {"after_": due - leeway, "before_": due + leeway},
    }
    with get_client(sync_client=True) as client:
        if not client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted)):
            client.create_flow_run_from_deployment(
                deployment,
                parameters=schedule.parameters,
                state=Scheduled(scheduled_time=due),
                tags=[SCHEDULED],
            )


def in_words(schedules: list[DeploymentSchedule]) -> str:
    on, off = ([_words(s) for s in schedules if s.active is active] for active in (True, False))
    when = f"runs {' and '.join(on)}" if on else "runs only when you ask for it in the UI"
    return f"{when} (switched off in the UI: {', '.join(off)})" if off else when


def _words(schedule: DeploymentSchedule) -> str:
    timing = schedule.schedule
    if isinstance(timing, IntervalSchedule):
        return f"every {timing.interval.total_seconds():.12g} s"
    rule = timing.cron if isinstance(timing, CronSchedule) else getattr(timing, "rrule", "")
    return f"at {rule!r} {getattr(timing, 'timezone', None) or 'UTC'}"


def _terms(timing: Any) -> object:
    return timing and timing.model_dump(exclude={"anchor_date"})
