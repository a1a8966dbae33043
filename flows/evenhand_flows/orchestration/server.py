"""Prefect's server, for one machine: `connection.py` starts it as a process of its own.

Prefect checks the password but not the origin, so requests from other sites are refused here.
"""

import gc
import os
import socket
import sys
import threading

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = ("127.0.0.1", "localhost")
POLICY = "connect-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
"""The UI may fetch from this server alone, and no other page may frame it."""


def same_origin_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = POLICY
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


def main(descriptor: int) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()
    from evenhand_flows.orchestration.prefect_internals import offline_server

    app = same_origin_only(offline_server())
    gc.freeze()
    gc.enable()
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]))
