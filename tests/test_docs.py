"""The examples in the docs are run."""

import doctest
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from cdc_stream.cli.options import read_settings
from cdc_stream.cli.parser import build_parser
from cdc_stream.settings import Settings
from cdc_stream.transport.kafka.connection import Connection
from tests.support.command import ROOT, environment
from tests.support.settings_page import settings_page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(kind):
    pattern = re.compile(rf"^```{kind}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(block, id=page.stem)
        for page in PAGES
        for block in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize("block", blocks("console"))
def test_a_console_example_prints_what_it_shows(block, tmp_path):
    lines = block.splitlines()
    script = "\n".join(line[2:] for line in lines if line[:2] in ("$ ", "> "))
    env = environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env, text=True)
    assert printed.splitlines() == [line for line in lines if line[:2] not in ("$ ", "> ")]


def test_the_python_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("block", [b for b in blocks("sh") if b.values[0].startswith("cdc-")])
def test_a_command_that_needs_servers_is_accepted(block):
    assert read_settings(build_parser().parse_args(shlex.split(block)[1:])).state


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_settings_file_is_accepted(block):
    assert Connection("broker", Settings.of(tomllib.loads(block))).options


def test_the_settings_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text() == settings_page()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
