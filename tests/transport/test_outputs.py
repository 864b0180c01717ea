"""Output files that collide, are replaced or resumed, fill up, or lose their reader."""

import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from cdc_stream import CdcError
from tests.support.command import COMMAND, environment, refusal
from tests.support.exports import rows_of
from tests.support.runs import run, run_into
from tests.support.state import logged_ids
from tests.support.texts import feed, jsonl, write

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment()}


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(Path("in.jsonl"), feed(30))


def ids_in(path):
    return [json.loads(line)["id"] for line in Path(path).read_bytes().splitlines()]


def ids(count):
    return [document["id"] for document in feed(count)]


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize("option", ["out", "events", "dead_letters"])
@pytest.mark.parametrize("victim", ["in.jsonl", "state.db", "stop.txt"])
def test_no_output_is_a_file_that_the_run_needs(source, victim, option, link):
    Path("stop.txt").write_text("the\n")
    options = {"state": "state.db", "stop_words": "stop.txt"}
    run(source, **options)
    before = Path(victim).read_bytes()
    if link:
        link(victim, "link")
    with pytest.raises(CdcError, match="is both"):
        run(source, overwrite=True, **options, **{option: "link" if link else f"./{victim}"})
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize("name", ["new.db", "new.db-wal", "dangling"])
def test_nor_a_state_that_is_yet_to_be_made(source, name):
    os.symlink("new.db", "dangling")
    with pytest.raises(CdcError, match="both the state and --out"):
        run(source, state="new.db", out=name, overwrite=True)
    assert not Path("new.db").exists()


def test_nor_another_output(source):
    Path("a").touch()
    os.link("a", "b")
    with pytest.raises(CdcError, match="both --out and --events"):
        run(source, out="a", events="b")
    with pytest.raises(CdcError, match="CSV"):
        run(source, out="-", events="-", out_format="csv")
    run_into(source, out=os.devnull, events=os.devnull)


def test_nor_what_the_shell_redirects_nor_the_settings(source):
    before = source.read_bytes()
    with source.open("ab") as appending, source.open("rb") as reading:
        for arguments, streams in [
            ([source], {"stdout": appending}),
            (["-", "--out", source, "--overwrite"], {"stdin": reading}),
        ]:
            done = subprocess.run([*COMMAND, "run", *arguments], **PIPES | streams, timeout=60)
            assert (done.returncode, b"both the input and --out" in done.stderr) == (2, True)
    assert source.read_bytes() == before
    Path("cdc.toml").write_text("overwrite = true\n")
    assert "both --config" in refusal("run", source, "--config", "cdc.toml", "--out", "cdc.toml")


def test_in_a_folder_the_outputs_and_the_state_are_passed_over_and_no_input_is_replaced(source):
    with pytest.raises(CdcError, match="both the input and --out"):
        run_into(".", out="in.jsonl", overwrite=True)
    assert ids_in(source) == ids(30)
    Path("bad.jsonl").write_text("{oops\n")
    names = {"out": "out.csv", "events": "events.jsonl", "dead_letters": "dead.jsonl"}
    for state in ("first", "second"):
        status = run_into(".", state=state, overwrite=True, **names)
        assert (status.documents, status.dead_letters) == (30, 1)
        Path(state).unlink()


def test_a_file_is_replaced_only_once_there_is_an_answer_for_it(source):
    run(source, state="state.db")
    for name in ("out", "events"):
        Path(name).write_text("precious\n")
    options = {"state": "state.db", "out": "out", "events": "events", "overwrite": True}
    with pytest.raises(CdcError, match=r"out was left as it is.*another --state"):
        run_into(source, **options)
    assert Path("out").read_text() == Path("events").read_text() == "precious\n"
    for count in (31, 32, 32):
        run_into(write(source, feed(count)), **options)
    assert ids_in("out") == ["d30", "d31"]
    assert "precious" not in Path("events").read_text()


def test_a_run_that_is_refused_replaces_nothing(source):
    Path("out").write_text("precious\n")
    Path("in.csv").write_text("id,text\n1,comet\n")
    with pytest.raises(CdcError, match="slip"):
        run_into("in.csv", state="state.db", out="out", overwrite=True, text_field="slip")
    assert Path("out").read_text() == "precious\n"


@pytest.mark.parametrize("errors", [subprocess.PIPE, subprocess.STDOUT])
def test_the_answers_go_on_when_the_reader_of_events_leaves(source, errors):
    source.write_bytes(jsonl(feed(600)) + b"{oops\n")
    command = [*COMMAND, "run", source, "--out", "out", "--events", "-", "--dead-letters", "-"]
    with subprocess.Popen(command, **PIPES | {"stderr": errors}) as process:
        process.stdout.close()
        if process.stderr:
            log = process.stderr.read().decode()
            assert "--events" in log
            assert "line 601: not valid JSON" in log
    assert (process.returncode, ids_in("out")) == (1, ids(600))


def test_a_named_pipe_that_loses_its_reader_is_an_error(source):
    os.mkfifo("pipe")
    with subprocess.Popen(["head", "-c1", "pipe"], stdout=subprocess.DEVNULL):
        assert "cannot write pipe" in refusal("run", write(source, feed(1000)), "--out", "pipe")


@pytest.mark.parametrize("arguments", [["run", "in.jsonl", "--out", "/dev/full"], ["stats"]])
def test_a_full_device_is_one_line_of_error(source, arguments):
    run(source, state="state.db")
    write(source, feed(40))
    with open("/dev/full", "wb") as full:
        command = [*COMMAND, *arguments, "--state", "state.db"]
        done = subprocess.run(command, **PIPES | {"stdout": full})
    (line,) = [line for line in done.stderr.decode().splitlines() if ": info: " not in line]
    assert (done.returncode, "No space left on device" in line) == (2, True)


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_after_a_full_disk_the_next_run_gives_each_answer_once(source, redis, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    command = [*COMMAND, "run", write(source, feed(800)), "--out", out, "--state", redis.url]
    done = subprocess.run(command, **PIPES, preexec_fn=limit)
    assert (done.returncode, f"cannot write {out}".encode() in done.stderr) == (2, True)
    run_into(source, out=out, state=redis.url)
    written = [row["id"] for row in rows_of(Path(out))] if "csv" in out else ids_in(out)
    assert written == logged_ids(redis.url) == ids(800)


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize(("cut", "lost"), [(1, []), (0, []), (30, ["d29"])])
def test_resuming_keeps_a_whole_last_row_and_drops_a_torn_one(source, out, cut, lost):
    path = Path(out)
    run_into(source, out=out, state="state.db")
    whole = path.read_bytes()
    path.write_bytes(whole[:-cut] if cut else whole.rstrip())
    run_into(write(source, feed(32)), out=out, state="state.db")
    written = [row["id"] for row in rows_of(path)] if "csv" in out else ids_in(out)
    assert written == [name for name in ids(32) if name not in lost]


def resumed_rows(*files, **options):
    for name, content in files:
        Path(name).write_text(content)
        run_into(name, out="out.csv", state="state.db", **options)
    return rows_of(Path("out.csv"))


def test_a_resumed_csv_gains_the_columns_that_its_first_rows_lacked():
    first, second, third = resumed_rows(
        ("a.csv", 'text,=sum\n"comet\nice",1\n'),
        ("b.csv", "status,id,text,=sum,city\nopen,7,comet dust,2,Oslo\n"),
        ("c.jsonl", '{"id": "x", "text": "comet tail", "status": "shut", "by": "me"}\n'),
    )
    shown = ("text", "'=sum", "status", "city", "by", "cdc_status")
    assert [[row[name] for name in shown] for row in (first, second, third)] == [
        ["comet\nice", "1", "", "", "", "assigned"],
        ["comet dust", "2", "open", "Oslo", "", "assigned"],
        ["comet tail", "", "shut", "", "me", "assigned"],
    ]
    assert (first["id"][0], second["id"], third["id"]) == ("d", "7", "x")
    assert not list(Path().glob(".*"))


def test_every_row_of_a_resumed_csv_has_its_id():
    rows = resumed_rows(("a.csv", "id,text\n1,comet\n"), ("b.csv", "text\ncomet ice\n"))
    assert [row["id"] for row in rows] == logged_ids("state.db")
    rows = resumed_rows(("c.csv", "id,key,text\n2,k,comet dust\n"), id_field="key")
    assert [row["cdc_id"] for row in rows] == logged_ids("state.db")
    assert rows[2]["id"] == "2"


def test_a_resumed_csv_may_have_been_edited_but_not_swapped():
    resumed_rows(("a.csv", "id,text\n1,comet\n"))
    header, row = Path("out.csv").read_text().splitlines()
    Path("out.csv").write_text(f"{header},note\n{row},mine")
    rows = resumed_rows(("b.csv", "id,text,city\n2,comet ice,Oslo\n"))
    assert [(r["note"], r["city"], r["model"]) for r in rows] == [
        ("mine", "", "1"),
        ("", "Oslo", "1"),
    ]
    Path("out.csv").write_text("name,age\nx,1")
    with pytest.raises(CdcError, match="header"):
        resumed_rows(("c.csv", "id,text\n3,comet dust\n"))
    assert Path("out.csv").read_text() == "name,age\nx,1"
