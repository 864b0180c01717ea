"""A record for each cluster and theme whenever it changes."""

from dataclasses import dataclass
from typing import Any

from xxhash import xxh3_64_intdigest

from cdc_stream.clustering.model import Model
from cdc_stream.messages import Listing
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.downstream.ledger import Ledger
from cdc_stream.service.pipeline.stored import StoredReplica

KEYWORDS = 10
_IN_DOUBT = 0


@dataclass(frozen=True)
class _Said:
    change: int
    digests: dict[str, int]


class CatalogueFeed:
    hastens = False

    def __init__(self, replica: StoredReplica, outputs: Outputs, target: str) -> None:
        self._replica, self._outputs, self._done = replica, outputs, 0
        self._ledger = Ledger(replica.store, "catalogue", target, _Said, _Said(0, {}))

    def do(self) -> None:
        parent = self._replica.parent()
        if parent.model is None or parent.change == self._done:
            return
        old, records = self._ledger.read(), listings(parent.model, parent.change)
        digests = {key: _digest(record) for key, record in records.items()}
        changed = [key for key, digest in digests.items() if old.digests.get(key) != digest]

        def send() -> None:
            assert self._outputs.catalogue
            lines = [records[key].model_dump_json().encode() for key in changed]
            self._outputs.publish(self._outputs.catalogue, changed, lines)

        def doubted(said: _Said) -> _Said:
            return _Said(
                max(said.change, parent.change), said.digests | dict.fromkeys(changed, _IN_DOUBT)
            )

        new = _Said(parent.change, digests)
        if old.change <= parent.change and (
            not changed or self._ledger.tell(send, doubted, old, new)
        ):
            self._done = parent.change

    def finish(self) -> None:
        self._replica.sync()
        self.do()


def listings(model: Model, change: int) -> dict[str, Listing]:
    catalogue, fields = model.catalogue, dict[str, dict[str, Any]]()
    labels = {event.subject: event.label for event in catalogue.history}
    for key, successor in catalogue.retired.items():
        fields[key] = {"label": labels.get(key), "retired": True, "successor": successor}
    for subject in (*catalogue.themes, *catalogue.clusters):
        words = [keyword.word for keyword in subject.keywords[:KEYWORDS]]
        fields[subject.id] = {"label": subject.label, "keywords": words, "name": subject.name}
        fields[subject.id]["dormant"] = subject.dormant
    for cluster in catalogue.clusters:
        theme = {"theme": cluster.theme, "theme_label": catalogue.theme_of(cluster).label}
        fields[cluster.id] |= theme | {"pinned": cluster.pinned, "ignored": cluster.ignored}
    return {
        key: Listing(
            id=key,
            level="theme" if key[0] == "t" else "cluster",
            model=model.version,
            change=change,
            **own,
        )
        for key, own in fields.items()
    }


def _digest(record: Listing) -> int:
    """A retired id's label is forgotten in time, which is no news."""
    left_out = {"model", "change", *["label"] * record.retired}
    return xxh3_64_intdigest(record.model_dump_json(exclude=left_out).encode())
