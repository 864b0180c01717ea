"""A record whenever the current model tags a document otherwise than was last said."""

from dataclasses import dataclass

import numpy as np
from pydantic_core import from_json, to_json

from cdc_stream.arrays import Flags, Hashes, Ints, Numbering, hashes_of
from cdc_stream.messages import Revision
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.downstream.ledger import Ledger
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.service.views.state import StateView
from cdc_stream.store.store import ERASED_IDS
from cdc_stream.window.snapshot import Snapshot
from cdc_stream.window.tags import cluster_key

_IN_DOUBT = 1
"""In place of a theme, so that the tag differs from any."""


@dataclass(frozen=True)
class _Said:
    """Of the documents whose last record differs from their answer."""

    model: int
    documents: Hashes
    clusters: Hashes
    themes: Hashes


class RevisionFeed:
    hastens = False

    def __init__(self, replica: StoredReplica, outputs: Outputs, target: str) -> None:
        none = np.empty(0, np.uint64)
        self._replica, self._outputs = replica, outputs
        self._ledger = Ledger(replica.store, "revisions", target, _Said, _Said(0, none, none, none))
        self._version = self._seen = 0
        replica.store.swap(ERASED_IDS, None, b"{}")

    def do(self) -> None:
        engine = self._replica.engine
        if engine.model is None:
            return
        # Another worker may have answered with an older model.
        newest = engine.window.answered.values[max(self._seen - engine.window.first, 0) :]
        if engine.model.version == self._version and (newest["model"] >= self._version).all():
            self._seen = engine.seen
            return
        old = self._ledger.read()
        self._replica.sync()  # only now, so that the window has every document of the ledger
        view = StateView(self._replica)
        assert view.model
        self._send_erasures()
        if old.model <= view.model.version and self._revise(view, view.model.version, old):
            self._version, self._seen = view.model.version, view.window.first + view.window.size

    def finish(self) -> None:
        self._replica.sync()
        self.do()

    def _revise(self, view: StateView, version: int, old: _Said) -> bool:
        positions, keys = _latest(view.window)
        answered, owners = view.window.answered[positions], view.owners[positions]
        said, at = np.stack([answered["cluster"], answered["theme"]]), _find(old.documents, keys)
        said[:, at >= 0] = np.stack([old.clusters, old.themes])[:, at[at >= 0]]
        pairs = [(cluster_key(c.id), cluster_key(c.theme)) for c in view.catalogue.clusters]
        now = np.array([*pairs, (0, 0)], np.uint64)[owners].T
        changed = (now != said).any(axis=0) & (answered["model"] <= version)
        if not changed.any():
            return True

        def send() -> None:
            ids = view.window.ids[positions[changed]].tolist()
            self._send(ids, _lines(view, version, ids, owners[changed], said[0, changed]))

        def doubted(other: _Said) -> _Said:
            kept: Flags = _find(keys[changed], other.documents) < 0
            return _Said(
                max(other.model, version),
                np.append(other.documents[kept], keys[changed]),
                np.append(other.clusters[kept], said[0, changed]),
                np.append(other.themes[kept], np.full(changed.sum(), _IN_DOUBT, np.uint64)),
            )

        told = np.where(changed, now, said)
        differs = (told[0] != answered["cluster"]) | (told[1] != answered["theme"])
        return self._ledger.tell(
            send, doubted, old, _Said(version, keys[differs], *told[:, differs])
        )

    def _send_erasures(self) -> None:
        store, blank = self._replica.store, dict.fromkeys(Revision.model_fields)
        while erased := from_json(packed := store.position(ERASED_IDS) or b"{}"):
            records = (blank | {"id": n, "model": m, "erased": True} for n, m in erased.items())
            self._send(list(erased), list(map(to_json, records)))
            store.swap(ERASED_IDS, packed, b"{}")
            store.backend.purge()

    def _send(self, ids: list[str], lines: list[bytes]) -> None:
        assert self._outputs.revisions
        self._outputs.publish(self._outputs.revisions, ids, lines)


def _latest(window: Snapshot) -> tuple[Ints, Hashes]:
    """The last document of each id, and a key for it that is the same on every worker."""
    hashes = hashes_of(window.ids.tolist())
    positions = np.sort(window.size - 1 - np.unique(hashes[::-1], return_index=True)[1])
    positions = positions[window.ids[positions] != ""]
    return positions, (hashes ^ window.fingerprints ^ window.times.view(np.uint64))[positions]


def _find(among: Hashes, keys: Hashes) -> Ints:
    numbers = Numbering()
    numbers.claim(among)
    return numbers.find(keys)


def _lines(
    view: StateView, version: int, ids: list[str], owners: Ints, before: Hashes
) -> list[bytes]:
    """In the shape of `Revision`."""
    names = "cluster", "label", "theme", "theme_label"
    middles = [to_json(dict(zip(names, own, strict=True)))[1:-1] for own in view.cluster_fields()]
    line = b'{"id":%b,%b,"previous":%b,"model":%d,"erased":false}'
    return [
        line % (to_json(name), middles[owner], b'"c%016x"' % key if key else b"null", version)
        for name, owner, key in zip(ids, owners.tolist(), before.tolist(), strict=True)
    ]
