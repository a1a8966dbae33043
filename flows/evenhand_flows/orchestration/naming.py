"""What a study and its runs are called on a server, which other studies may share."""

import re
import secrets
from datetime import UTC
from hashlib import sha256

from prefect import get_client
from prefect.client.schemas.actions import VariableCreate
from prefect.exceptions import PrefectHTTPStatusError
from prefect.runtime import deployment, flow_run

from evenhand import StudyError
from evenhand.host import write_atomically
from evenhand_flows.home import Home
from evenhand_flows.locks import locked
from evenhand_flows.overrides import Overrides, describe

SCHEDULED = "auto-scheduled"
"""Prefect's tag for a run that a schedule made."""


def study_id(home: Home) -> str:
    """It differs between a study and its copy, and between machines that use the same path."""
    file = home.scratch("id")
    with locked(home.scratch("id.lock")):
        if not file.is_file():
            write_atomically(file, secrets.token_hex())
    return sha256(file.read_bytes() + bytes(home.folder.resolve())).hexdigest()[:12]


def study_name(home: Home) -> str:
    """The folder's name or, if another study has that on this server, the name and the id."""
    return home.name if _claim(home, home.name) else f"{home.name}-{study_id(home)}"


def reserve(home: Home, name: str) -> str:
    if not _claim(home, name):
        raise StudyError(
            f"another study is served as {name!r} on this server. Choose another name or, if that "
            f"study is gone, delete the variable {_variable(name)} in Prefect's UI",
            "--name",
        )
    return name


def run_name() -> str:
    """A run that someone asked of a deployment keeps the name that they gave it."""
    if deployment.id and SCHEDULED not in flow_run.tags:
        return str(flow_run.name)
    overrides = flow_run.parameters.get("overrides")
    changes = Overrides.model_validate(overrides).changes() if overrides else {}
    when = flow_run.scheduled_start_time.astimezone(UTC)
    what_if = f", what if {describe(changes)}" if changes else ""
    return f"{study_name(Home.here())} {when:%Y-%m-%d %H:%M:%S} UTC{what_if}"


def _claim(home: Home, name: str) -> bool:
    """The first study to ask for a name keeps it, as a variable on the server."""
    own = VariableCreate(name=_variable(name), value=study_id(home))
    with get_client(sync_client=True) as client:
        if not (found := client.read_variable_by_name(own.name)):
            try:
                found = client.create_variable(own)
            except PrefectHTTPStatusError as error:
                if not (found := client.read_variable_by_name(own.name)):  # it was no race
                    raise error
        return found.value == own.value


def _variable(name: str) -> str:
    return "evenhand-" + re.sub(r"[^a-z0-9]", "-", name.lower())
