"""News for people, through Apprise: Slack, Teams, mail and many more."""

import logging
import re
from collections.abc import Sequence

from cdc_stream.errors import CdcError, UnavailableError
from cdc_stream.messages import Event
from cdc_stream.settings import Settings

SHOWN = 10
_HEADINGS = {"alert": "Alert", "story_trending": "Trending", "cluster_created": "New cluster"}
_MARKUP = "@#<>&*_~`[]|\\{}"
_INERT = {ord(sign): ord(sign) + 0xFEE0 for sign in _MARKUP}
"""Their full-width twins, which no service reads as a mention or as markup."""


class People:
    option, at_once, pause = "--notify", 10_000, 60.0

    def __init__(self, settings: Settings) -> None:
        try:
            import apprise
        except ImportError:
            raise CdcError("--notify needs an extra: pip install 'cdc-stream[notify]'") from None
        logging.getLogger("apprise").disabled = True  # it would show the URL
        self._apprise = apprise.Apprise()
        if not self._apprise.add(settings.notify.get_secret_value() if settings.notify else ""):
            raise CdcError("--notify: Apprise knows no such URL; its docs list them by service")

    def wants(self, event: Event) -> bool:
        return event.type in _HEADINGS and event.level != "theme"

    def post(self, events: Sequence[Event]) -> None:
        """One message for all that have waited."""
        ordered = sorted(events, key=lambda event: list(_HEADINGS).index(event.type))
        lines = []
        for event in ordered[:SHOWN]:
            count = f" ({event.count:,} documents)" if (event.count or 0) > 1 else ""
            lines.append(f"{_HEADINGS[event.type]}: {inert(event.label)}{count}")
            lines += [f"  “{inert(example.text)}”" for example in event.examples or ()]
            lines += [f"  {event.link}"] if event.link else []
        lines += [f"…and {len(events) - SHOWN:,} more"] * (len(events) > SHOWN)
        if not self._apprise.notify("\n".join(lines), "cdc-stream", body_format="text"):
            raise UnavailableError(f"cannot reach {self.option}")


def inert(text: str) -> str:
    """On one line, with no mention, markup or link."""
    plain = "".join(filter(str.isprintable, " ".join(text.split()))).translate(_INERT)
    return re.sub(r"(?<=\w)\.(?=[^\W\d]{2})", "․", plain.replace("://", "：//"))
