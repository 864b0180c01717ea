"""Serving the application on a thread beside the worker."""

import socket
import threading

import uvicorn

from cdc_stream.errors import CdcError
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.transport.sources.submissions import Submissions
from cdc_stream.web.app import make_app
from cdc_stream.web.guard import Guard, is_loopback

GRACE_SECONDS = 2


class Server:
    def __init__(self, address: str, settings: Settings) -> None:
        """Takes the port now, so that a bad address is refused before any work is done."""
        self._settings = settings
        self._token = (settings.token.get_secret_value() or None) if settings.token else None
        shown, _, port = address.rpartition(":")
        shown = shown or "127.0.0.1"
        host = shown.strip("[]")
        if not port.isdecimal() or int(port) > 65535 or "/" in host:
            raise CdcError("--http: write it as HOST:PORT, such as 127.0.0.1:8080")
        if self._token is None and not is_loopback(host):
            raise CdcError(f"--http: listening on {host} needs a token: set CDC_TOKEN or --token")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, int(port)), family=family)
        except OSError as error:
            raise CdcError(f"--http: cannot listen on {address}: {error.strerror}") from None
        # Accepted sockets inherit this; asyncio sets it only on sockets that it made itself.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{shown}:{self._socket.getsockname()[1]}/"

    def start(
        self, replica: StoredReplica, status: Status, submissions: Submissions | None
    ) -> None:
        config = uvicorn.Config(
            Guard(make_app(replica, status, self._settings, submissions), self._token),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Replies to what was committed still go out."""
        self._server.should_exit = True
        self._thread.join(GRACE_SECONDS + 1)
