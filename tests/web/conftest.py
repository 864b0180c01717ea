from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.servers.browser import chromium
from tests.support.command import Service
from tests.support.runs import run
from tests.support.texts import real_documents

expect.set_options(timeout=30_000)


@pytest.fixture
def service():
    with Service("run", "--state", "memory", "--http", "127.0.0.1:0") as started:
        yield started


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    state = tmp_path_factory.mktemp("filled") / "state.db"
    run(real_documents(), state=str(state))
    with Service("serve", "--state", state, "--http", "127.0.0.1:0") as started:
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    with browser.new_context(locale="en-US") as context:
        opened = context.new_page()
        opened.errors, hosts = [], set()
        opened.on("console", lambda line: line.type == "error" and opened.errors.append(line.text))
        opened.on("pageerror", lambda error: opened.errors.append(str(error)))
        opened.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield opened
    assert [error for error in opened.errors if "Failed to load" not in error] == []
    assert hosts == {"127.0.0.1"}
