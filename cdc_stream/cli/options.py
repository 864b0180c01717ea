"""Settings from a TOML file, then `CDC_` variables, then the command line: the last wins."""

import argparse
import difflib
import functools
import json
import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, cast, get_args, get_origin

from pydantic.fields import FieldInfo

from cdc_stream.errors import CdcError
from cdc_stream.settings import Settings, flag
from cdc_stream.transport.paths import Written

_REPEATABLE = ("text_field", "keep", "facets", "kafka", "extra_stop_words")


def group_of(field: FieldInfo) -> str:
    return cast(dict[str, str], field.json_schema_extra)["group"]


def value_of(field: FieldInfo) -> str:
    """How the option's value is shown; empty for a switch."""
    kinds = field.annotation, *get_args(field.annotation)
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    return cast(dict[str, str], field.json_schema_extra)["value"] or "|".join(choices)


def default_of(field: FieldInfo) -> str:
    return str(field.default) if type(field.default) in (str, int, float) else ""


def add_options(parser: argparse.ArgumentParser, wanted: Collection[str]) -> None:
    """`wanted` names groups of settings, or single ones."""
    parser.add_argument("--config", metavar="FILE", help="A TOML file with any of the settings.")
    group = functools.cache(parser.add_argument_group)
    for name, field in Settings.model_fields.items():
        title = group_of(field)
        if title not in wanted and name not in wanted:
            continue
        default = default_of(field)
        how: dict[str, Any] = {"action": "store_true"}
        if value_of(field):
            action = "append" if name in _REPEATABLE else "store"
            how = {"action": action, "metavar": value_of(field)}
        note = f"{field.description} [{default}]" if default else field.description
        group(title).add_argument(flag(name), default=argparse.SUPPRESS, help=note, **how)


def read_settings(arguments: argparse.Namespace) -> Settings:
    config = arguments.config or os.environ.get("CDC_CONFIG")
    names = Settings.model_fields
    variables = {name: text for name in names if (text := os.environ.get(f"CDC_{name.upper()}"))}
    options = {name: value for name, value in vars(arguments).items() if name in names}
    layers = [_read_config(Path(config)) if config else {}, variables, options]
    values = {name: value for layer in layers for name, value in layer.items()}
    for name in ("topics", "alerts"):
        if isinstance(values.get(name), str):
            try:
                values[name] = json.loads(values[name])
            except ValueError as error:
                raise CdcError(f"--{name} is not valid JSON: {error}") from None
    kafka = [Settings.of({"kafka": layer["kafka"]}).kafka for layer in layers if "kafka" in layer]
    values["kafka"] = {name: value for layer in kafka for name, value in layer.items()}
    settings = Settings.of(values)
    if config and hasattr(arguments, "sources"):
        Written(settings).refuse([config], "--config")
    return settings


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise CdcError(f"--config: cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise CdcError(f"--config: {path} is not valid TOML: {error}") from None
    values = {name.replace("-", "_"): value for name, value in table.items()}
    for name in values.keys() - Settings.model_fields.keys():
        close = difflib.get_close_matches(name, Settings.model_fields, 1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise CdcError(f"--config: '{name}' in {path} is not a setting{hint}")
    return values
