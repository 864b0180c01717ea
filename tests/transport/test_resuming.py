"""Input files that grow, move or change between two runs on one state."""

import os
from pathlib import Path

import pytest
from xxhash import xxh3_64_hexdigest

from cdc_stream import CdcError, StreamClusterer
from cdc_stream.store.backend import Write
from tests.support.command import cdc
from tests.support.forked import crash
from tests.support.runs import run, run_into
from tests.support.state import opened
from tests.support.texts import feed, jsonl, read_rows, write

DOCUMENTS = feed(40)
IDS = [document["id"] for document in DOCUMENTS]
TABLE = "id,Subject,Remark\n1,comet seen,ice and dust\n2,oil rises,crude is dear\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")


def again(source, **options):
    return run(source, state="../state.db", **options)


@pytest.mark.parametrize(
    ("name", "start", "last", "text"),
    [
        ("a.jsonl", jsonl(DOCUMENTS), '{"text": "café comet"}\n', "café comet"),
        ("a.txt", b"oil rises\noil falls\n", "café comet\n", "café comet"),
        ("a.csv", b"id,text\n1,oil\n2,oil up\n", '3,"café\n\nice\ncomet"\n', "café\n\nice\ncomet"),
    ],
    ids=["jsonl", "text", "csv"],
)
def test_a_half_written_last_line_is_all_that_is_read_again(name, start, last, text, caplog):
    path, last = Path(name), last.encode()
    for cut in range(1, len(last) - 1, 3):
        path.write_bytes(start + last[:cut])
        again(path, namespace=f"n{cut}")
        path.write_bytes(start + last)
        caplog.clear()
        assert again(path, namespace=f"n{cut}", keep="text").column("text") == [text]
        assert "half written" in caplog.text
    assert again(path, namespace=f"n{cut}").answers == []


def test_a_file_that_has_changed_is_read_again_with_a_warning(caplog):
    again(write(Path("a.jsonl"), DOCUMENTS[:30]))
    assert again(write(Path("a.jsonl"), DOCUMENTS[1:])).column("id") == IDS[1:]
    assert "a.jsonl has changed" in caplog.text


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("key", ["id", "timestamp", "other"])
def test_a_new_export_counts_only_the_records_that_the_last_lacked(batch, key):
    rows = [
        {key: str(1_700_000_000 + n), "text": d["text"], "status": "open"}
        for n, d in enumerate([*DOCUMENTS, DOCUMENTS[0]])
    ]
    first = again(write(Path("a.jsonl"), rows[:30]), batch=batch)
    newest_first = [row | {"status": "closed"} for row in rows[:4:-1]]
    result = again(write(Path("a.jsonl"), newest_first), batch=batch, keep="text")
    assert result.column("text") == [row["text"] for row in newest_first]
    assert set(result.column("status")) == {"assigned"}
    if key == "id":
        assert None not in result.column("story")
        assert result.column("id")[-25:] == first.column("id")[:4:-1]
    with StreamClusterer("../state.db") as stream:
        assert sum(row["documents"] for row in stream.counts()) == len(stream.documents()) == 41
    assert again("a.jsonl").answers == []


@pytest.mark.parametrize("batch", [False, True])
def test_an_export_in_which_only_a_cell_changed_adds_nothing(batch):
    again(write(Path("a.jsonl"), DOCUMENTS), batch=batch)
    result = again(write(Path("a.jsonl"), [d | {"label": 9} for d in DOCUMENTS]), batch=batch)
    assert (result.column("id"), result.engine.seen) == (IDS, 40)
    assert again("a.jsonl").answers == []


@pytest.mark.parametrize("batch", [False, True])
def test_an_export_that_the_window_cannot_hold_is_refused_unless_it_is_all_new(batch):
    again(write(Path("a.jsonl"), feed(3000)), window=100, batch=batch)
    with pytest.raises(CdcError, match=r"a\.jsonl has changed, and repeats.*window's 100"):
        again(write(Path("a.jsonl"), feed(3010)[1:]), window=100, batch=batch)
    assert again(write(Path("a.jsonl"), feed(50, seed=1)), window=100).engine.seen == 3050


@pytest.mark.parametrize("batch", [False, True])
def test_an_export_is_refused_once_other_input_has_pushed_its_records_out(batch):
    options = {"window": 200, "batch": batch}
    again(write(Path("a.jsonl"), DOCUMENTS[:30]), **options)
    again(write(Path("b.jsonl"), feed(100, seed=1)), **options)
    assert again(write(Path("a.jsonl"), DOCUMENTS[34::-1]), **options).engine.seen == 135
    again(write(Path("c.jsonl"), feed(100, seed=2)), **options)
    with pytest.raises(CdcError, match="would count twice"):
        again(write(Path("a.jsonl"), [d | {"age": 7} for d in DOCUMENTS[::-1]]), **options)


def test_a_log_that_has_the_same_lines_at_other_times_is_no_repeat():
    for day in range(3):
        rows = [
            {"timestamp": 1.7e9 + 86400 * day + n, "text": d["text"]}
            for n, d in enumerate(feed(150))
        ]
        result = again(write(Path("a.jsonl"), rows), window=100)
    assert result.engine.seen == 450


def test_a_rolling_export_goes_on_long_after_its_first_records_have_left():
    documents = feed(600)
    for first in range(0, 501, 50):
        result = again(write(Path("a.jsonl"), documents[first : first + 100]), window=200)
    assert result.engine.seen == 600


def test_a_changed_file_is_still_known_as_such_after_a_crash(tmp_path):
    again(write(Path("a.jsonl"), feed(400)))
    write(Path("a.jsonl"), feed(500)[::-1])
    state = "--state", tmp_path / "state.db"
    crash(tmp_path / "trap", "append", "run", tmp_path / "in/a.jsonl", *state, passes=3)
    result = again("a.jsonl")
    assert 0 < len(result.answers) < 400
    assert result.engine.seen == 500


def test_a_renamed_file_resumes_and_a_copy_is_new():
    again(write(Path("a.jsonl"), DOCUMENTS[:30]))
    os.rename("a.jsonl", "b.jsonl")
    result = cdc("run", "b.jsonl", "--state", "../state.db")
    assert (result.lines, "No new documents (30 were answered before)" in result.err) == ([], True)
    write(Path("saved"), DOCUMENTS).replace("b.jsonl")  # as an editor saves
    assert again("b.jsonl").column("id") == IDS[30:]
    assert again(write(Path("c.jsonl"), DOCUMENTS)).column("id") == IDS


def test_a_rotated_log_is_answered_once():
    again(write(Path("log.jsonl"), DOCUMENTS[:10]).parent)
    write(Path("log.jsonl"), DOCUMENTS[:20]).rename("log.jsonl.1")
    write(Path("log.jsonl"), DOCUMENTS[20:30])
    assert sorted(again(".").column("id")) == sorted(IDS[10:30])
    os.rename("log.jsonl.1", "log.jsonl.2")
    os.rename("log.jsonl", "log.jsonl.1")
    write(Path("log.jsonl"), DOCUMENTS[30:])
    assert again(".").column("id") == IDS[30:]


@pytest.mark.parametrize("change", ["renamed", "rotated", "saved anew"])
def test_a_batch_that_a_crash_left_unanswered_is_learnt_once(change, monkeypatch):
    def fail(*arguments):
        raise CdcError("crashed")

    write(Path("log.jsonl"), DOCUMENTS[:30])
    with monkeypatch.context() as patch, pytest.raises(CdcError, match="crashed"):
        patch.setattr("cdc_stream.service.delivery.worker.deliver", fail)
        again(".")
    if change == "saved anew":
        write(Path("saved"), DOCUMENTS).replace("log.jsonl")
    elif change == "renamed":
        write(Path("log.jsonl"), DOCUMENTS).rename("other.jsonl")
    else:
        os.rename("log.jsonl", "log.jsonl.1")
        write(Path("log.jsonl"), DOCUMENTS[30:] + [{"id": "x", "text": "comet"}] * 30)
        assert again("log.jsonl").column("id")[:10] == IDS[30:]
    result = again(".")
    assert result.column("id") == (IDS[:30] if change == "rotated" else IDS)
    assert result.engine.seen == 40 + 30 * (change == "rotated")
    with opened("../state.db") as backend:
        assert backend.read({"outbox": None})["outbox"] == {}


def test_a_new_file_with_an_old_ones_inode_and_text_is_new():
    Path("a.txt").write_text("thanks")
    again("a.txt")
    os.rename("a.txt", "b.txt")
    os.utime("b.txt", (1, 1))
    assert len(again("b.txt").answers) == 1


def test_a_document_whose_id_is_its_path_is_answered_under_each_id():
    Path("a.txt").write_text("comet")
    again(".")
    os.rename("a.txt", "b.txt")
    assert again(".").column("id") == ["b.txt"]
    os.rename("../in", "../moved")
    assert again(".").answers == []


def test_a_position_of_the_first_release_resumes():
    again([])
    path = write(Path("a.jsonl"), DOCUMENTS)
    position = f"30 {xxh3_64_hexdigest(jsonl(DOCUMENTS[:30]))}".encode()
    with opened("../state.db") as backend:
        backend.write(Write(put={("positions", f"file:{path.resolve()}"): position}))
    assert again(path, text_field="text").column("id") == IDS[30:]


def test_other_fields_are_refused_for_a_file_that_was_learnt():
    Path("a.csv").write_text(TABLE)
    again("a.csv", text_field="Subject")
    with pytest.raises(CdcError, match=r"a\.csv.*text: Subject.*text: Remark.*another --state"):
        again("a.csv", text_field="Remark")
    assert again("a.csv", text_field="subject", id_field="id").answers == []


def test_a_file_that_gave_only_dead_letters_is_read_again():
    write(Path("a.jsonl"), [{"id": "a", "remark": "comet"}])
    for _ in range(2):
        assert len(again(".", text_field="slip").dead_letters) == 1
    assert again(".", text_field="remark").column("id") == ["a"]


def test_what_a_folder_holds_and_is_not_read_is_counted(caplog, monkeypatch):
    for name in ("a.txt", "b.pdf", "c.PDF", "d.png", ".hidden"):
        Path(name).write_text("comet")
    os.symlink("gone.txt", "link.txt")
    os.symlink("..", "loop")
    os.mkdir("locked")
    scandir = os.scandir

    def denying(path):  # permissions do not stop root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", denying)
    status = run_into(".", out="../out", dead_letters="../dead")
    assert (status.documents, status.dead_letters) == (1, 2)
    places = [row["place"] for row in read_rows(Path("../dead"))]
    assert places == ["link.txt, line 1", "locked, line 1"]
    assert "passing over 4 files that cannot be read (.pdf: 2, .png: 1, not a" in caplog.text
