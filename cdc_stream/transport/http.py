"""Calling a server whose address is a secret: no message or log shows it."""

import logging
from typing import Any

import httpx

from cdc_stream.errors import CdcError, UnavailableError

logging.getLogger("httpx").setLevel(logging.WARNING)


class Server:
    def __init__(self, option: str, url: str, seconds: float = 10, **more: Any) -> None:
        try:
            self.url = httpx.URL(url)
        except httpx.InvalidURL:
            self.url = httpx.URL("")
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise CdcError(f"{option}: give a URL that starts with http:// or https://")
        self._option, self._client = option, httpx.Client(timeout=seconds, **more)

    def call(self, method: str, path: str = "", **more: Any) -> httpx.Response:
        """`path` follows the URL's own. What may pass is an UnavailableError."""
        url = self.url.copy_with(path=self.url.path.rstrip("/") + path) if path else self.url
        try:
            response = self._client.request(method, url, **more)
        except httpx.HTTPError as error:
            is_tls = "CERTIFICATE_VERIFY_FAILED" in str(error)
            why = "its certificate is not trusted" if is_tls else type(error).__name__
            raise UnavailableError(f"cannot reach {self._option}: {why}") from None
        if response.is_server_error or response.status_code in (408, 429):
            raise UnavailableError(f"cannot reach {self._option}: status {response.status_code}")
        return response
