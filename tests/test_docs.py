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
from tests.servers.web import Receiver
from tests.support.command import ROOT, cdc, environment
from tests.support.settings_page import settings_page
from tests.support.texts import encoded, feed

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
    settings = Settings.of(tomllib.loads(block))
    assert Connection("broker", settings).options or settings.alerts


def test_the_settings_reference_is_current():
    assert (ROOT / "docs/settings.md").read_text() == settings_page()


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def guide(heading, replacements):
    """Its command, with the test's own addresses, run to the end of the backlog."""
    section = (ROOT / "docs/guides.md").read_text().partition(f"## {heading}")[2]
    command = re.search(r"^cdc-stream (.*)", section, re.MULTILINE)[1]
    for old, new in replacements.items():
        command = command.replace(old, new)
    return [*shlex.split(command), "--until-idle"]


def test_the_guide_to_news_feeds(tmp_path):
    class Feeds(Receiver):
        def reply(self, request):
            item = "<item><title>{text}</title><link>https://example.com{0}/{id}</link></item>"
            items = (item.format(request.path, **d) for d in feed(30, seed=len(request.path)))
            return 200, f"<rss version='2.0'><channel>{''.join(items)}</channel></rss>".encode()

    with Feeds() as server:
        hosts = dict.fromkeys(("https://example.com", "https://example.org"), server.url)
        for _ in range(2):
            cdc(*guide("News feeds", hosts | {":8080": ":0"}), cwd=tmp_path)
    documents = cdc("documents", "--state", tmp_path / "news.db").lines
    assert len((tmp_path / "tagged.jsonl").read_text().splitlines()) == len(documents) == 60
    assert all(document["title"] and document["link"] for document in documents)


def test_the_guide_to_a_kafka_topic(kafka, redis, group):
    kafka.produce(kafka.topic(1, f"{group}-docs"), encoded(feed(200)))
    servers = {"localhost:9092/": f"{kafka.address}/{group}-", "redis://localhost:6379": redis.url}
    cdc(*guide("A Kafka topic", servers), "--group", group)
    answers, listed = (kafka.consume(f"{group}-{name}") for name in ("tags", "clusters"))
    assert len(answers) == 200
    given = {dict(r.headers()).get("cdc.cluster") for r in answers} - {None}
    assert given
    assert given <= {r.key() for r in listed}
