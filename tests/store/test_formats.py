"""A state that a release stored opens, whole, in this one.

Each `N` fixture holds `feed(300)` and a comet's story, with `--clusters 5 --window 250`, a named
topic and a pinned cluster. Each `N-crashed` one is of a worker that was killed in a file of
`half_read()`, between a commit and its answers. The JSON beside each is what its release read.
"""

import gzip
import json

import pytest

from cdc_stream import StreamClusterer
from cdc_stream.store import migration
from cdc_stream.store.backend import Write
from cdc_stream.store.manifest import FORMAT, read_state
from tests.support.command import cdc
from tests.support.fixture import FOLDER
from tests.support.state import logged_ids, opened
from tests.support.texts import feed, write


def half_read():
    documents = feed(500)
    documents[240]["text"] = documents[10]["text"]
    return documents


def imported(name, state, tmp_path):
    saved = tmp_path / "saved.db"
    saved.write_bytes(gzip.decompress((FOLDER / f"{name}.db.gz").read_bytes()))
    cdc("import", saved, "--state", state)
    return json.loads((FOLDER / f"{name}.json").read_text())


def head(state):
    with opened(state) as backend:
        return backend.read({"head": None})["head"]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_state_opens_and_goes_on(version, state, tmp_path):
    expected = imported(version, state, tmp_path)
    with StreamClusterer(state) as stream:
        clusters = [[c.id, c.label, c.size, c.pinned] for c in stream.clusters()]
        assert clusters == expected["clusters"]
        assert [a.cluster for a in stream.tag(expected["texts"])] == expected["tags"]
        assert stream.search('"bright comet"').total == 1
        copy, sequel = stream.learn(["A bright comet passes Jupiter", "Comet passes Jupiter again"])
        assert (copy.duplicate_of, sequel.story) == ("comet", expected["story"])
    cdc("check", "--state", state)


def test_a_half_read_file_resumes_with_the_stored_answers(state, tmp_path):
    expected, source = imported("1-crashed", state, tmp_path), tmp_path / "in.jsonl"
    with opened(state) as backend:  # the file has moved
        cells = backend.read({"positions": None, "outbox": None})
        old = {(name, key): value for name in cells for key, value in cells[name].items()}
        new = {(n, key.replace(expected["path"], str(source))): v for (n, key), v in old.items()}
        backend.write(Write(put=new, delete=list(old)))
    options = ("--state", state, "--clusters", 5, "--window", 1000)
    answers, ids = (
        cdc("run", write(source, half_read()), *options).lines,
        [d["id"] for d in feed(500)],
    )
    assert [answer["id"] for answer in answers] == ids[expected["delivered"] :]
    for answer, stored in zip(answers, expected["unsent"], strict=False):
        assert answer.items() >= stored.items()
    assert logged_ids(state) == ids
    cdc("check", "--state", state)


def test_a_reader_leaves_an_old_state_to_its_old_workers(state, tmp_path):
    expected = imported(1, state, tmp_path)
    before = head(state)
    (clusters,) = cdc("clusters", "--state", state, "--json").lines
    assert {cluster["id"] for cluster in clusters} == {row[0] for row in expected["clusters"]}
    cdc("check", "--state", state)
    cdc("run", "-", "--state", state, "--stemmer", "none", code=2)
    assert head(state) == before


def test_a_migration_fences_old_workers_first_and_survives_a_crash(state, tmp_path, monkeypatch):
    imported("1-crashed", state, tmp_path)
    before = head(state)
    with opened(state) as backend:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(migration, "_model", lambda packed: 1 / 0)
            read_state(backend)
        assert head(state)["epoch"] != before["epoch"]
        assert json.loads(head(state)["manifest"])["format"] == FORMAT
    with StreamClusterer(state) as stream:
        assert len(stream.clusters()) == 5
        window = stream._replica.engine.window
        copy, original = (window.rows().row(index)[0].tolist() for index in (240, 10))
        assert copy == original
    cdc("check", "--state", state)
