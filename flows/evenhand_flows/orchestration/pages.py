"""Reports, charts and errors stay in the study, and the local server shows them from there.

A browser sends no password when it follows a link or loads a picture. So the UI's requests, which
carry one, are answered with a cookie that opens these pages and nothing else.
"""

import re
import secrets
from base64 import b64encode
from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost")
ROOT = "/evenhand"
PAGE = re.compile(rf"{ROOT}/(\w+/\w[\w-]*\.(?:html|svg|txt))")
MARK = "x-evenhand-page"
HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    MARK: "1",
}
SIGN_IN = '<!doctype html><title>Sign in</title><a href="/">Sign in</a>, then open this page again.'


def with_pages(app: ASGIApp, studies: Path, password: str) -> ASGIApp:
    """`studies` has a link to each study's folder of pages, under the study's id."""
    basic, token = b"Basic " + b64encode(password.encode()), secrets.token_urlsafe()

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope)
        cookie = f"evenhand-{request.url.port}"  # one host's ports share their cookies
        signed_in = secrets.compare_digest(request.headers.get("authorization", "").encode(), basic)
        known = secrets.compare_digest(request.cookies.get(cookie, "").encode(), token.encode())

        async def send_with_cookie(message: Message) -> None:
            if signed_in and message["type"] == "http.response.start":
                value = f"{cookie}={token}; Path={ROOT}/; HttpOnly; SameSite=Strict"
                MutableHeaders(scope=message).append("set-cookie", value)
            await send(message)

        if not scope["path"].startswith(f"{ROOT}/"):
            return await app(scope, receive, send_with_cookie)
        answer = _page(studies, scope["path"]) if signed_in or known else HTMLResponse(SIGN_IN, 401)
        return await answer(scope, receive, send)

    return serve


def _page(studies: Path, path: str) -> Response:
    if (named := PAGE.fullmatch(path)) and (file := studies / named[1]).is_file():
        return FileResponse(file, headers=HEADERS)
    return PlainTextResponse("There is no such page. Its run may have been forgotten.", 404)
