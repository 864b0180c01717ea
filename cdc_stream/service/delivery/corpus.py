"""The settled answer to a whole corpus: fit on all of it, then assign."""

from collections.abc import Sequence

from cdc_stream.service.delivery.intake import Intake
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader import read_ahead
from cdc_stream.service.pipeline.pipeline import UNBOUNDED, Learnt, corpus_pipeline
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.transport.schemes import find_sources

_LARGE_BATCHES = 10**6


def answer_corpus(names: Sequence[str], settings: Settings, status: Status) -> Replica:
    sources = find_sources(names, settings, live=False)
    outputs = Outputs(settings, None, sources)
    intake = Intake(settings, None, for_csv=outputs.answers.tabular)
    pipeline, held = corpus_pipeline(settings, status), list[Learnt]()
    engine = pipeline.replica.engine
    for source in sources:
        source.open(None)
        status.share_read = source.share_read
        for batch in filter(None, read_ahead(source, intake.prepare, _LARGE_BATCHES, UNBOUNDED)):
            if batch.rejected:
                outputs.begin(outputs.dead_letters)
            outputs.dead_letters.reject(batch.rejected)
            status.dead_letters += len(batch.rejected)
            status.unreadable_times += batch.unreadable_times
            if batch.documents.ids:
                held.append(pipeline.learn(batch.documents))
                status.answers["read"] += len(batch.documents.ids)
                status.turn(engine.seen)
    pipeline.reselect(settled=True)
    status.answers.clear()
    outputs.begin_all()
    for learnt in held:
        outputs.answers.send(learnt.entry.ids, pipeline.answer(learnt, settled=True).lines)
        outputs.answers.flush()
    outputs.dead_letters.flush()
    outputs.close()
    return pipeline.replica
