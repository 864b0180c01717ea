"""Who may call, and how much they may send. It runs before any route."""

import base64
import binascii
import hmac
import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 10_000_000
_TOO_LARGE = f"a request's body has at most {MAX_BODY_BYTES:,} bytes"
_OPEN_PATHS = ("/healthz", "/readyz")
_PAGES = ("/", "/index.html", "/docs")
_SIGN_IN = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Sign in · cdc-stream</title><h1>This dashboard needs its token</h1>
<p>Give any user name, and as the password the token that the service was started with
(<code>CDC_TOKEN</code>).</p><p><a href="">Sign in</a></p></html>"""
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["path"] in _OPEN_PATHS else self._refusal(scope)
        await (refusal or self._app)(scope, receive_limited, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        # Another site's name can be made to resolve to this machine.
        if self._token is None and not is_loopback(re.sub(r":\d*$", "", host.lower()).strip("[]")):
            return _refuse(403, "without --token, only localhost and loopback addresses are served")
        if site := headers.get("sec-fetch-site"):
            foreign = site not in ("same-origin", "none")
        else:
            foreign = origin is not None and origin.partition("://")[2] != host
        is_link = scope["method"] == "GET" and scope["path"] in _PAGES
        if foreign and not is_link:
            return _refuse(403, "a page from another site may not call this API")
        if self._token is not None and not hmac.compare_digest(
            _secret(headers.get("authorization", "")), self._token.encode()
        ):
            response = _refuse(401, "send the token as `Authorization: Bearer TOKEN`")
            if "text/html" in headers.get("accept", ""):
                response = HTMLResponse(_SIGN_IN, 401)
            response.headers["WWW-Authenticate"] = 'Basic realm="The password is the token"'
            return response
        length = headers.get("content-length", "")
        return _refuse(413, _TOO_LARGE) if length and int(length) > MAX_BODY_BYTES else None


def _secret(authorization: str) -> bytes:
    """A bearer token, or the password that a browser asked its user for."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.strip().encode("latin-1")
    try:
        return base64.b64decode(value.encode("latin-1")).partition(b":")[2]
    except binascii.Error:
        return b""


def _refuse(code: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, code)
