"""What --state names, and what is refused."""

import sqlite3
from pathlib import Path

import pytest

from cdc_stream.errors import CdcError
from cdc_stream.store.store import open_backend
from tests.support.command import refusal


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("create", [True, False])
@pytest.mark.parametrize(
    "location",
    [
        "localhost:6379",
        "localhost:6379/0",
        "localhost",
        "127.0.0.1",
        "[::1]:6379",
        ":memory:",
        "cache:6380,password=hunter2",
        "user:hunter2@host",
        "redis:/user:hunter2@host",
        "redis:user:hunter2@host.db",
        "redis//user:hunter2@host",
        "redis//host",
        "//:hunter2@host",
        " redis://:hunter2@host",
        '"redis://:hunter2@host"',
        "postgres://user:hunter2@host/state.db",
        "redis://user:hunter2",
        "redis:///user:hunter2@127.0.0.1",
        "redis://127.0.0.1:1/hunter2@127.0.0.1",
        "redis://127.0.0.1:1?hunter2@127.0.0.1",
        "redis://127.0.0.1:1#hunter2@127.0.0.1",
        "redis://127.0.0.1:1/first",
        "redis+sentinel://:hunter2@127.0.0.1:1",
    ],
)
def test_a_mistyped_server_makes_no_file_and_is_not_echoed(location, create):
    with pytest.raises(CdcError, match=r"^--state: .*redis://") as refused:
        open_backend(location, "default", create=create)
    assert "hunter2" not in str(refused.value)
    assert not list(Path().iterdir())


def test_the_command_does_not_echo_a_mistyped_server():
    for command in (["run", "-"], ["stats"]):
        assert "hunter2" not in refusal(*command, "--state", "redis:/user:hunter2@host")


@pytest.mark.parametrize("name", ["state", "redis", "10:30.db", "./localhost:6379", "./me@home"])
def test_a_file_may_have_any_name(name):
    open_backend(name, "default", create=True).close()
    open_backend(name.removeprefix("./"), "default", create=False).close()
    assert Path(name).is_file()


def test_an_old_sqlite_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(CdcError, match=r"SQLite 3\.34\.1.*3\.35 or later"):
        open_backend("state.db", "default", create=True)
    assert not list(Path().iterdir())
