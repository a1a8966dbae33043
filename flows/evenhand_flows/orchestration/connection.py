"""Find a Prefect server, or start one on loopback with a password."""

import logging
import os
import secrets
import socket
import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
from prefect import get_client, settings
from prefect.exceptions import PrefectHTTPStatusError

from evenhand import StudyError
from evenhand.host import write_atomically
from evenhand_flows.errors import RunError
from evenhand_flows.home import Home
from evenhand_flows.locks import is_locked, locked
from evenhand_flows.orchestration import pages
from evenhand_flows.orchestration.naming import study_id
from evenhand_flows.orchestration.prefect_internals import flush

HOST = "127.0.0.1"
START_SECONDS = 600
STOP_SECONDS = 15
log = logging.getLogger("evenhand")


@contextmanager
def connected(home: Home) -> Iterator[None]:
    """Use the configured server, or else this study's `evenhand serve`, or else a temporary one."""
    with ExitStack() as stack:
        if configured():
            check_reachable()
        elif is_locked(home.scratch("address.lock")):
            stack.enter_context(_using(home.scratch("address").read_text()))
        else:
            log.warning("Starting a temporary Prefect server. `evenhand serve` spares the wait")
            stack.enter_context(_using(stack.enter_context(_local_server(0, with_ui=False))))
        yield


@contextmanager
def hosting(home: Home, port: int) -> Iterator[None]:
    """Run a server with its UI, where other commands in this study can find it."""
    with _local_server(port, with_ui=True) as address, _using(address):
        write_atomically(home.scratch("address"), address)
        with locked(home.scratch("address.lock")):
            yield


def configured() -> str | None:
    return settings.get_current_settings().api.url


def check_reachable() -> None:
    try:
        with (
            settings.temporary_settings({settings.PREFECT_CLIENT_MAX_RETRIES: 1}),
            get_client(sync_client=True) as client,
        ):
            client.hello()
    except PrefectHTTPStatusError as error:
        code = error.response.status_code
        advice = ". Set PREFECT_API_AUTH_STRING to its password" if code == 401 else ""
        raise StudyError(f"the Prefect server {configured()} answers {code}{advice}") from None
    except httpx.TransportError as error:
        raise StudyError(
            f"the Prefect server {configured()} does not answer ({error}). "
            "Start it, or unset PREFECT_API_URL"
        ) from None


def page_address(home: Home, file: Path) -> str | None:
    """The path at which the server shows one of `home.pages`. Only Evenhand's own does."""
    api = settings.get_current_settings().api
    if httpx.URL(api.url or "").host not in pages.LOOPBACK or not api.auth_string:
        return None
    with suppress(FileExistsError):
        (_studies() / study_id(home)).symlink_to(home.pages.resolve())
    address = f"{pages.ROOT}/{study_id(home)}/{file.name}"
    basic = b"Basic " + b64encode(api.auth_string.get_secret_value().encode())
    with suppress(httpx.TransportError):
        url = httpx.URL(str(api.url)).join(address)
        answer = httpx.head(url, headers={b"authorization": basic}, timeout=60, trust_env=False)
        return address if pages.MARK in answer.headers else None
    return None


def password_file() -> Path:
    return _own_folder() / "password"


def password() -> str:
    """Prefect's own setting if there is one, or else one that is generated once for this user."""
    if chosen := settings.get_current_settings().server.api.auth_string:
        return chosen.get_secret_value()
    with locked(_own_folder() / "password.lock"):
        if not password_file().is_file():
            write_atomically(password_file(), f"evenhand:{secrets.token_urlsafe(24)}\n")
        password_file().chmod(0o600)
        return password_file().read_text().strip()


def _own_folder() -> Path:
    folder = settings.get_current_settings().home / "evenhand"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _studies() -> Path:
    (folder := _own_folder() / "studies").mkdir(exist_ok=True)
    return folder


@contextmanager
def _using(address: str) -> Iterator[None]:
    # A proxy must not be handed the password.
    bypass = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = f"{bypass},{HOST}" if bypass else HOST
    chosen: dict[Any, str] = {
        settings.PREFECT_API_URL: f"{address}/api",
        settings.PREFECT_API_AUTH_STRING: password(),
        settings.PREFECT_UI_URL: address,
    }
    with settings.temporary_settings(chosen):
        yield


@contextmanager
def _local_server(port: int, *, with_ui: bool) -> Iterator[str]:
    """Start a server on Prefect's usual database. It never outlives this process."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise StudyError(f"port {port} cannot be used ({error}). Give another --port") from None
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    variables = {
        "PREFECT_SERVER_API_AUTH_STRING": password(),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_ENABLED": str(with_ui),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(_own_folder() / "ui"),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": str(with_ui),
    }
    output = _own_folder() / "server.log"
    with ExitStack() as stack:
        # Two servers must not migrate the database at once.
        with locked(_own_folder() / "start.lock"):
            with listener, output.open("ab") as file:
                server = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        f"{__package__}.server",
                        str(listener.fileno()),
                        _studies(),
                    ],
                    stdin=subprocess.PIPE,
                    stdout=file,
                    stderr=file,
                    pass_fds=[listener.fileno()],
                    env=os.environ | variables,
                    start_new_session=True,
                )
            stack.callback(_stop, server)
            try:
                httpx.get(f"{address}/api/health", timeout=START_SECONDS, trust_env=False)
            except httpx.TransportError:
                raise RunError(f"the Prefect server did not start. See {output}") from None
        yield address


def _stop(server: "subprocess.Popen[bytes]") -> None:
    flush(STOP_SECONDS)
    server.terminate()
    with suppress(subprocess.TimeoutExpired):
        server.wait(STOP_SECONDS)
    server.kill()
    server.communicate()
