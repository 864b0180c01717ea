"""A report as HTML or as Markdown. In both, users' text stays text."""

import re
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from cdc_stream.service.report.content import Report

Kind = Literal["html", "md"]

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&#$@!]|(?<=\w):(?=\S)|(?<=www)\.")
"""Markup; and what would make a link, a mention or an emoji of plain words."""


def render(report: Report, kind: Kind) -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "."),
        autoescape=kind == "html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"number": "{:,}".format, "text": _markdown_text}
    return environment.get_template(f"report.{kind}").render(vars(report))


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))
