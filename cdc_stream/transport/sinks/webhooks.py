"""Events as HTTP requests, signed as Standard Webhooks says."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime

import standardwebhooks

from cdc_stream.errors import BadRecordError, CdcError
from cdc_stream.messages import Event
from cdc_stream.settings import Settings
from cdc_stream.transport.http import Server


class Webhook:
    option, at_once, pause = "--events", 1, 0.0

    def __init__(self, settings: Settings) -> None:
        self._server = Server(self.option, settings.events or "")
        secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
        try:
            key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if not key:
            raise CdcError(
                "a webhook needs CDC_WEBHOOK_SECRET, in base64: make one with "
                "`echo whsec_$(openssl rand -base64 32)`"
            )
        self._signer = standardwebhooks.Webhook(key)

    def wants(self, event: Event) -> bool:
        return True

    def post(self, events: Sequence[Event]) -> None:
        (event,), now = events, datetime.now(UTC)
        body = event.model_dump_json()
        headers = {
            "content-type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(event.id, now, body),
        }
        response = self._server.call("POST", content=body.encode(), headers=headers)
        if not response.is_success:
            raise BadRecordError(f"{self.option} answers with status {response.status_code}")
