"""The only module that uses parts of Prefect outside its documented interface.

`pyproject.toml` holds Prefect to the series that the tests of the flows run on.
"""

import logging
from typing import Any

import httpx
from prefect.context import SettingsContext, get_run_context
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import Profile, get_current_settings
from prefect.types.entrypoint import EntrypointType
from starlette.types import ASGIApp

BY_MODULE_PATH = EntrypointType.MODULE_PATH
"""A deployment names its flow by module, so that it runs wherever Evenhand is installed."""


def flush(seconds: float) -> None:
    """Wait for the logs and events that Prefect sends in the background."""
    APILogWorker.drain_all(seconds)
    EventsWorker.drain_all(seconds)


def quieten_workers() -> None:
    """The background senders warn when the server is merely slow."""
    logging.getLogger("prefect.task_runner").setLevel(logging.CRITICAL)
    for worker in (EventsWorker, APILogWorker):
        logging.getLogger(worker.__name__).setLevel(logging.ERROR)


def running_task_runner() -> Any:
    """The task runner of the flow run that calls this."""
    return get_run_context().task_runner  # type: ignore[union-attr]


def server_address_only() -> SettingsContext:
    """Tasks submitted within it carry the server's address, in place of all of Prefect's settings.

    A worker takes the rest, such as its credentials, from its own environment.
    """
    settings = get_current_settings()
    address = str(httpx.URL(settings.api.url or "").copy_with(userinfo=b""))

    class AddressOnly(SettingsContext):
        def serialize(self, include_secrets: bool = True) -> dict[str, Any]:
            # A worker on another machine may not reach the server, and can do its work without.
            own = {"api": {"url": address}, "client": {"server_version_check_enabled": False}}
            return {"profile": {"name": "evenhand"}, "settings": own}

    return AddressOnly(profile=Profile(name="evenhand"), settings=settings)


def offline_server() -> ASGIApp:
    """Prefect's server, which asks nothing of any other host."""
    from prefect.server.api.collections import KNOWN_VIEWS
    from prefect.server.api.server import create_app

    # Prefect fetches these from GitHub, with no switch. With no address it reads its own copies.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    return create_app()
