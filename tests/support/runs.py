"""The worker on a file, inside the test's own process."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sklearn.metrics import normalized_mutual_info_score

from cdc_stream.engine import Engine
from cdc_stream.entry import Documents
from cdc_stream.service.delivery.corpus import answer_corpus
from cdc_stream.service.delivery.runner import Runner
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.encoding import decode_entry, encode_entry
from cdc_stream.store.manifest import Manifest
from cdc_stream.text.scan import scan
from tests.support.texts import read_rows, write


@dataclass
class Run:
    answers: list
    events: list
    dead_letters: list
    engine: Engine

    def column(self, field):
        return [answer[field] for answer in self.answers]

    def events_of(self, *types):
        return [event for event in self.events if event["type"] in types]

    @property
    def clusters(self):
        return self.engine.model.catalogue.clusters

    @property
    def themes(self):
        return self.engine.model.catalogue.themes


def run(source, *, batch=False, **options):
    """`source` is a path, or a list of documents. By default it reads ahead as a stream could."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(source, list):
            source = write(Path(folder, "in.jsonl"), source)
        targets = {name: f"{folder}/{name}" for name in ("out", "events", "dead_letters")}
        settings = Settings.of(targets | {"warm_up": 200} | options)
        if batch:
            engine = answer_corpus([str(source)], settings, Status()).engine
        else:
            with Runner([str(source)], settings, Status()) as runner:
                runner.run()
            engine = runner.pipeline.replica.engine
        Path(targets["events"]).touch()  # a batch has none
        return Run(*map(read_rows, targets.values()), engine)


def run_into(*sources, **options):
    """With the outputs that the options name, and no others. Returns the status."""
    status = Status()
    with Runner(list(map(str, sources)), Settings.of(options), status) as runner:
        runner.run()
    return status


def nmi(documents, answers, field="cluster"):
    """Over the documents that have a label."""
    pairs = [
        (str(document["label"]), str(answer[field]))
        for document, answer in zip(documents, answers, strict=True)
        if "label" in document
    ]
    return normalized_mutual_info_score(*zip(*pairs, strict=True))


def commonest_labels(pairs):
    """For each cluster, given each document's cluster and label."""
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def new_engine(**options):
    return Manifest.of(Settings.of(options)).new_engine()


def logged(engine, ids, texts, times):
    """What the engine decides, as it comes back from the log."""
    return decode_entry(encode_entry(engine.decide(Documents(ids, scan(texts), times))))


def terms(text, **options):
    counts = new_engine(**options).count(scan([text]))
    return counts.vocabulary.terms.texts(counts.rows.terms)
