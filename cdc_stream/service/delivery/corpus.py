"""The settled answer to a whole corpus: fit on all of it, then assign."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

from cdc_stream.entry import Documents
from cdc_stream.service.delivery.intake import Batch, Intake
from cdc_stream.service.delivery.outbox import Outbox, positions_of
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.delivery.reader import file_batches, read_ahead
from cdc_stream.service.delivery.share import Share
from cdc_stream.service.pipeline import pipeline as pipelines
from cdc_stream.service.pipeline.pipeline import UNBOUNDED, Keeping, Learnt, Pipeline
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.pipeline.schedule import SCHEDULE
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.store.manifest import inherited
from cdc_stream.store.store import MEMORY, open_backend
from cdc_stream.transport.records import Claims, Source
from cdc_stream.transport.schemes import find_sources

type Held = tuple[Learnt | Documents, Batch]


def answer_corpus(names: Sequence[str], settings: Settings, status: Status) -> Replica:
    """A state counts no record twice: one that it has from an earlier run is only tagged."""
    sources = find_sources(names, settings, live=False)
    unused = dict.fromkeys(("events", "catalogue", "revisions", "notify"))  # as in a shared config
    outputs = Outputs(settings.model_copy(update=unused), None, sources, status)
    location = settings.state.get_secret_value() if settings.state else MEMORY
    with ExitStack() as stack:
        pipeline: Pipeline[Any]
        if location == MEMORY:
            pipeline, claims = pipelines.corpus_pipeline(settings, status), None
        else:
            backend = stack.enter_context(
                closing(open_backend(location, settings.namespace, create=True))
            )
            settings = inherited(settings, backend)
            pipeline = pipelines.stored_pipeline(
                backend, settings, status, with_texts=bool(settings.namer), for_corpus=True
            )
            claims = Outbox(pipeline.replica.store, pipeline.replica)
            stack.callback(pipeline.close)
        intake = Intake(settings, pipeline.replica, None, Share(), for_csv=outputs.answers.tabular)
        held = _read(sources, claims, intake, pipeline, outputs)
        engine = pipeline.replica.engine
        is_new = any(isinstance(part, Learnt) and part.entry.size for part, _ in held)
        if is_new or not engine.model or engine.model.recipe != engine.recipe:
            pipeline.reselect(settled=True)
        if settings.namer:
            from cdc_stream.service.naming.namer import Namer

            Namer(settings, pipeline.replica).finish()
        status.answers.clear()
        outputs.begin_all()
        for part, batch in held:
            if isinstance(part, Learnt):
                kept = Keeping(positions=positions_of(batch.chunks))
                lines = pipeline.answer(part, kept, passing=batch.passing, settled=True).lines
            else:
                lines = pipeline.tag(part, known=True)
            origins = batch.origins([own.fresh for own in batch.parts])
            outputs.answers.answer(batch.ids, lines, origins)
            outputs.answers.flush()
        outputs.dead_letters.flush()
        outputs.close()
    replica: Replica = pipeline.replica
    return replica


def _read(
    sources: Sequence[Source],
    claims: Claims | None,
    intake: Intake,
    pipeline: Pipeline[Any],
    outputs: Outputs,
) -> list[Held]:
    status, held = pipeline.status, list[Held]()
    for source in sources:
        source.repeats = True
        source.open(claims)
        status.share_read = source.share_read
        batches = file_batches(source, intake.prepare, SCHEDULE.grown, UNBOUNDED)
        for batch in filter(None, read_ahead(batches)):
            if batch.rejected:
                outputs.begin(outputs.dead_letters)
            outputs.dead_letters.reject(batch.rejected)
            status.dead_letters += len(batch.rejected)
            status.unreadable_times += batch.unreadable_times
            if batch.ids:
                documents = batch.documents
                part = documents if batch.chunks[0].repeated else pipeline.learn(documents)
                held.append((part, batch.without_documents()))
                status.answers["read"] += len(batch.ids)
                status.turn(pipeline.replica.engine.seen)
    return held
