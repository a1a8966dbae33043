"""Prefect's server, for one machine: `connection.py` starts it as a process of its own.

Prefect checks the password but not the origin, so requests from other sites are refused here.
"""

import gc
import os
import socket
import sys
import threading
from pathlib import Path

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from evenhand_flows.orchestration.pages import LOOPBACK, with_pages

POLICY = "connect-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
"""The UI may fetch from this server alone, and no other page may frame it."""


def same_origin_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).setdefault("content-security-policy", POLICY)
            await send(message)

        if scope["type"] == "lifespan" or _is_own(Headers(scope=scope)):
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "http":
            await PlainTextResponse("Another origin is refused", 403)(scope, receive, send)
        else:
            await WebSocketClose()(scope, receive, send)

    return guarded


def _is_own(headers: Headers) -> bool:
    """Whether the host is loopback and the origin is that host. A tunnel may use any port."""
    host = headers.get("host", "")
    own = f"http://{host}"
    return host.partition(":")[0] in LOOPBACK and headers.get("origin", own) == own


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main(descriptor: int, studies: Path) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()
    from evenhand_flows.orchestration.prefect_internals import offline_server

    password = os.environ["PREFECT_SERVER_API_AUTH_STRING"]
    app = same_origin_only(with_pages(offline_server(), studies, password))
    gc.freeze()
    gc.enable()
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
