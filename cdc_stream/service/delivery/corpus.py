"""The settled answer to a whole corpus: fit on all of it, then assign."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cdc_stream.answers import render_entry
from cdc_stream.engine import Engine
from cdc_stream.entry import Entry
from cdc_stream.errors import CdcError
from cdc_stream.service.delivery.inputs import Inputs
from cdc_stream.service.delivery.intake import Intake
from cdc_stream.service.delivery.outputs import Outputs, writes_csv
from cdc_stream.service.delivery.reader import read_ahead
from cdc_stream.service.status import Status
from cdc_stream.settings import Settings
from cdc_stream.text.counts import TermCounts
from cdc_stream.window.sampling import take_sample

UNBOUNDED = 2**62
_LARGE_BATCHES = 10**6


def fit_window(engine: Engine, *, settled: bool) -> None:
    """Reselect with no store. A `settled` fit treats the window as a corpus, not as a stream."""
    recipe, window = engine.recipe, engine.window
    if settled:
        size = engine.method.corpus_sample
        sample = take_sample(window.rows(), window.lexicon, size, stream=False)
        sample = sample and replace(sample, seen=engine.seen, seeds=engine.seeds())
    else:
        sample = engine.sample(None)
    if sample is None:
        return
    engine.model = engine.method.fit(sample, recipe, engine.model)


def answer_corpus(names: Sequence[str], settings: Settings, status: Status) -> Engine:
    if any("://" in name for name in names):
        raise CdcError("batch reads files, folders and standard input; for a live source use run")
    inputs = Inputs(names, settings)
    outputs = Outputs(settings, None, None, uniform=inputs.is_one_table)
    intake = Intake(settings, None, for_csv=writes_csv(settings))
    engine = Engine(settings.text_settings(), settings.recipe(), UNBOUNDED, UNBOUNDED)
    engine.seeds()  # a topic of stop words is refused before the reading
    held: list[tuple[Entry, TermCounts, list[bytes] | None]] = []
    for source in inputs.open(None, False, None):
        status.share_read = source.share_read
        for batch in filter(None, read_ahead(source, intake.prepare, _LARGE_BATCHES, UNBOUNDED)):
            outputs.dead_letters.reject(batch.rejected)
            status.dead_letters += len(batch.rejected)
            if batch.documents.ids:
                held.append((*engine.decide(batch.documents), batch.extras))
                status.answers["read"] += len(batch.documents.ids)
                status.turn(engine.seen)
    fit_window(engine, settled=True)
    status.answers.clear()
    for entry, extras in _judged(engine, held):
        outputs.answers.send(entry.ids, render_entry(entry, extras))
        outputs.answers.flush()
        status.count(entry.assignments)
    outputs.dead_letters.flush()
    outputs.close()
    return engine


def _judged(
    engine: Engine, held: list[tuple[Entry, TermCounts, list[bytes] | None]]
) -> Iterator[tuple[Entry, list[bytes] | None]]:
    end = 0
    for entry, counts, extras in held:
        end += entry.size
        assignments = engine.assign(counts)
        engine.window.retag(assignments, end)
        # A story that was merged later is named by the id that it ended with.
        slots = engine.stories.current(engine.window.story_slots.values[end - entry.size : end])
        yield (
            replace(entry, assignments=assignments, stories=engine.stories.references(slots)),
            extras,
        )
