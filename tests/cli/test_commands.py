import json
import os
import pty
import re
import subprocess

import pytest

from cdc_stream.cli.options import value_of
from cdc_stream.settings import Settings
from tests.servers.process import wait_for
from tests.support.command import COMMAND, Service, cdc, environment, refusal
from tests.support.texts import Writer, feed, jsonl, write


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return write(tmp_path_factory.mktemp("source") / "in.jsonl", feed(6000))


def test_a_file_gives_the_same_output_every_time(source, tmp_path):
    first = cdc("run", source, env={"PYTHONHASHSEED": "1"})
    assert [answer["id"] for answer in first.lines] == [d["id"] for d in feed(6000)]
    assert (
        cdc("run", source, "--state", tmp_path / "s", env={"PYTHONHASHSEED": "2"}).out == first.out
    )
    assert first.lines[-1]["cluster"] in first.err


def test_the_demo_shows_a_surge_and_a_story_and_keeps_nothing(tmp_path):
    result = cdc("demo", cwd=tmp_path)
    assert (result.out, list(tmp_path.iterdir())) == ("", [])
    assert "Made-up" in result.err
    assert re.search(r"Rose since .*▲.*strike.*Trending:.*strike", result.err, re.DOTALL)


def test_the_demo_serves_a_users_own_file(tmp_path):
    source = write(tmp_path / "in.jsonl", feed(300))
    with Service("demo", source, "--http", "127.0.0.1:0") as service, service.client() as client:
        assert sum(theme["size"] for theme in client.get("/api/themes").json()) == 300
        assert service.stop() == 0


def test_the_reading_commands(source, tmp_path):
    state, keyword = ["--state", tmp_path / "state.db"], Writer.keywords(2)[0]
    cdc("run", source, *state, "--clusters", 5)
    (clusters,) = cdc("clusters", *state, "--json").lines
    cdc("edit", clusters[0]["id"], "--name", "Mine", "--pin", *state)
    assert "Mine (pinned)" in cdc("clusters", *state).out
    assert f"[{keyword}]" in cdc("search", keyword, *state).out
    assert "entropy" in cdc("search", keyword, "--context", *state).out
    assert cdc("search", feed(1)[0]["text"], "--example", *state).out.splitlines()[3][:5] == "  d0 "
    (stats,) = cdc("stats", *state, "--json").lines
    assert (stats["seen"], stats["clusters"], stats["corpus"]["tokens"]) == (6000, 5, 6000 * 14)
    assert 0.7 < stats["corpus"]["zipf"]["exponent"] < 1.3
    assert str(stats["corpus"]["heaps"]["exponent"]) in cdc("stats", *state).out


def test_the_command_line_beats_variables_which_beat_the_file(tmp_path):
    source, config = write(tmp_path / "in.jsonl", feed(200)), tmp_path / "cdc.toml"
    config.write_bytes(b"\xef\xbb\xbfclusters = 2\r\n")

    def count(*more, **env):
        answers = cdc("batch", source, "--config", config, *more, env=env).lines
        return len({answer["cluster"] for answer in answers} - {None})

    assert [count(), count(CDC_CLUSTERS="3"), count("--clusters", 4, CDC_CLUSTERS="3")] == [2, 3, 4]
    config.write_text("cluster = 2")
    assert "did you mean 'clusters'" in refusal("batch", source, "--config", config)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run - --clusters many", "--clusters: give auto, or a whole number"),
        ("run - --cluster 5", "did you mean --clusters?"),
        ("run - --language klingon", "--language: 'klingon' is not known"),
        ("run - --stop-words absent.txt", "--stop-words: cannot read"),
        ("run - --exactly-once", "one Kafka cluster"),
        ("run - --out absent/out.jsonl", "folder does not exist"),
        ("run - --out tags.xlsx", "name it .csv or .jsonl"),
        ("run absent.csv", "no such file"),
        ("run", "name a SOURCE"),
        ("run kafka://me:hunter2@127.0.0.1/t --state memory", "CDC_KAFKA_PASSWORD"),
        ("run kafka://127.0.0.1/t --state memory --kafka acks=1", "set by cdc-stream"),
        ("run --state memory --http 0.0.0.0:0", "needs a token"),
        ("clusters --state absent.db", "no state at"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, cause, tmp_path):
    line = refusal(*arguments.split(), cwd=tmp_path)
    assert cause in line
    assert "hunter2" not in line


def test_a_bad_line_is_logged_and_fails_the_run_at_its_end():
    stdin = jsonl(feed(2)) + b"{oops\n" + jsonl(feed(2))
    result = cdc("run", "-", "--log-format", "json", stdin=stdin, code=1)
    assert len(result.lines) == 4
    (warning,) = [log for log in map(json.loads, result.err.splitlines()) if log["level"] != "info"]
    assert "line 3: not valid JSON" in warning["message"]


def test_a_live_feed_is_answered_while_warming_up():
    with Service("run", "-") as service:
        service.send(jsonl(feed(1)))
        (first,) = service.await_lines(1)
        assert (first["status"], first["story"][0]) == ("warming_up", "s")
        service.send(jsonl(feed(20, seed=1)))
        wait_for(lambda: len(service.lines) == 21, "the others")
        assert service.lines[-1]["model"] == 1
        assert service.stop() == 0


def test_head_ends_it_quietly(source):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment()}
    with subprocess.Popen([*COMMAND, "run", source], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        said = b"cdc-stream: info: text: text; id: id; time: none\n"
        assert (process.stderr.read(), process.wait()) == (said, 0)


def test_progress_shows_only_on_a_terminal(source):
    reader, terminal = pty.openpty()
    command = [*COMMAND, "run", source, "--out", os.devnull]
    subprocess.run(command, stderr=terminal, env=environment(TERM="xterm"), check=True)
    assert "━".encode() in os.read(reader, 1 << 16)
    assert "━" not in cdc("run", source, "--out", os.devnull).err


def test_only_a_yes_or_no_is_a_switch():
    fields = Settings.model_fields
    switches = {name for name, field in fields.items() if not value_of(field)}
    assert switches == {name for name, field in fields.items() if field.annotation is bool}


def test_the_date_order_and_repeated_stop_words_are_taken_from_the_command_line(tmp_path):
    source, state = tmp_path / "in.csv", tmp_path / "s.db"
    source.write_text("date,text\n05/03/2024,a late parcel\n06/03/2024,a lost parcel\n")
    dropped = "--extra-stop-words", "late", "--extra-stop-words", "parcel"
    answers = cdc("run", source, "--date-order", "mdy", *dropped, "--state", state).lines
    assert [answer["status"] for answer in answers] == ["empty", "assigned"]
    times = [line["time"][:10] for line in cdc("documents", "--state", state).lines]
    assert times == ["2024-05-03", "2024-06-03"]


def test_a_json_log_has_the_closing_summary(tmp_path):
    source = write(tmp_path / "in.jsonl", feed(30))
    logged = cdc("batch", source, "--log-format", "json").err.splitlines()
    assert json.loads(logged[-1])["message"].startswith("30 assigned")
