"""Writes this format's fixture: `python -m tests.support.fixture`. Never a released one."""

import gzip
import json
import tempfile
from pathlib import Path

from cdc_stream import StreamClusterer
from cdc_stream.store.manifest import FORMAT
from tests.support.command import cdc
from tests.support.texts import feed

FOLDER = Path(__file__).parents[1] / "store" / "formats"


def main(folder):
    state, documents = folder / "state.db", feed(300)
    topics = [{"name": "Named", "examples": [documents[0]["text"]]}]
    texts = [document["text"] for document in feed(8, seed=1)]
    with StreamClusterer(state, clusters=5, window=250, topics=topics) as stream:
        stream.learn(documents)
        story = stream.learn([{"id": "comet", "text": "A bright comet passes Jupiter"}])[0].story
        free = [cluster.id for cluster in stream.clusters() if cluster.label != "Named"]
        stream.edit(free[0], name="Mine", pinned=True, take=documents[-1]["id"])
        stream.edit(free[1], merge=free[2])
    with StreamClusterer(state) as stream:
        clusters = [[c.id, c.label, c.size, c.pinned] for c in stream.clusters()]
        tags = [answer.cluster for answer in stream.tag(texts)]
    cdc("export", folder / "saved.db", "--state", state)
    packed = gzip.compress((folder / "saved.db").read_bytes(), mtime=0)
    (FOLDER / f"{FORMAT}.db.gz").write_bytes(packed)
    read = {"clusters": clusters, "texts": texts, "tags": tags, "story": story}
    (FOLDER / f"{FORMAT}.json").write_text(json.dumps(read, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
