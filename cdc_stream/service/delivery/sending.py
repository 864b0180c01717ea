"""Sending a batch's answers, dead letters and events to where each belongs."""

from collections.abc import Iterable

from cdc_stream.arrays import PackedBytes
from cdc_stream.service.delivery.intake import Batch
from cdc_stream.service.delivery.outputs import Outputs
from cdc_stream.service.pipeline.pipeline import Answers
from cdc_stream.service.status import Status


def deliver(batch: Batch, answered: Answers, outputs: Outputs, status: Status) -> None:
    """Returns once the sinks have made them safe."""
    keys, lines, replies, first = [], [], [], 0
    indexes: list[Iterable[int]] = [part.fresh for part in batch.parts]
    for number, part in enumerate(batch.parts):
        end = first + len(part.fresh)
        own_keys, own_lines = batch.ids[first:end], answered.lines.cut(first, end)
        first = end
        if part.chunk.reply:
            answers = zip(part.fresh.tolist(), own_lines.lines(), strict=True)
            results = dict[int, bytes | str](answers) | part.reasons
            places = map(part.chunk.location, part.reasons)
            status.reject(zip(places, part.reasons.values(), strict=True), refused=True)
            replies.append((part.chunk.reply, [results[i] for i in sorted(results)]))
        elif part.stored:
            fresh = zip(own_keys, own_lines.lines(), strict=True)
            both = dict(zip(part.fresh.tolist(), fresh, strict=True)) | part.stored
            indexes[number] = [index for index in sorted(both) if both[index][1]]  # or erased
            sent = [both[index] for index in indexes[number]]
            own_keys = [key for key, _ in sent]
            own_lines = PackedBytes.of_lines([line for _, line in sent])
            status.repeats += len(part.stored)
        keys += own_keys
        lines.append(own_lines)
    rejected = batch.rejected
    if keys:
        status.retry("store", outputs.begin_all)
    elif rejected:
        status.retry("store", lambda: outputs.begin(outputs.dead_letters))
    outputs.answers.answer(keys, PackedBytes.stack(lines), batch.origins(indexes))
    outputs.dead_letters.reject(rejected)
    status.retry("sink", outputs.answers.flush)
    status.retry("sink", outputs.dead_letters.flush)
    status.reject((item.location, item.reason) for item in rejected)
    status.unreadable_times += batch.unreadable_times
    outputs.announce([*batch.stored_events, *answered.events])
    for reply, results_in_order in replies:
        reply(results_in_order)
