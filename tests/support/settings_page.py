"""The settings reference, from the settings model."""

from cdc_stream.cli.options import default_of, group_of, value_of
from cdc_stream.settings import Settings, flag

_OPENING = """# Settings

Each option is also a key in a TOML file (`--config`, or `CDC_CONFIG`) and a variable:
`--text-field`, `text_field` and `CDC_TEXT_FIELD`. The command line beats a variable, which beats
the file. This page is generated from `cdc_stream/settings.py`.
"""


def settings_page():
    groups = {}
    for name, field in Settings.model_fields.items():
        option = f"{flag(name)} {value_of(field)}".strip().replace("|", "\\|")
        row = f"| `{option}` | {default_of(field)} | {field.description} |\n"
        groups.setdefault(group_of(field), []).append(row)
    header = "| Option | Default | Meaning |\n|---|---|---|\n"
    return _OPENING + "".join(f"\n## {g}\n\n{header}{''.join(r)}" for g, r in groups.items())


if __name__ == "__main__":
    print(settings_page(), end="")
