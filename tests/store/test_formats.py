"""A state that a release stored opens, whole, in this one.

Each fixture holds `feed(300)` and a comet's story, with `--clusters 5 --window 250`, a named topic
and a pinned cluster. The JSON beside it is what its release read from it.
"""

import gzip
import json
from pathlib import Path

import pytest

from cdc_stream import StreamClusterer
from cdc_stream.store.manifest import FORMAT
from tests.support.command import cdc

FOLDER = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_state_opens_and_goes_on(version, state, tmp_path):
    saved = tmp_path / "saved.db"
    saved.write_bytes(gzip.decompress((FOLDER / f"{version}.db.gz").read_bytes()))
    expected = json.loads((FOLDER / f"{version}.json").read_text())
    cdc("import", saved, "--state", state)
    with StreamClusterer(state) as stream:
        clusters = [[c.id, c.label, c.size, c.pinned] for c in stream.clusters()]
        assert clusters == expected["clusters"]
        assert [a.cluster for a in stream.tag(expected["texts"])] == expected["tags"]
        assert stream.search('"bright comet"').total == 1
        copy, sequel = stream.learn(["A bright comet passes Jupiter", "Comet passes Jupiter again"])
        assert (copy.duplicate_of, sequel.story) == ("comet", expected["story"])
    cdc("check", "--state", state)
