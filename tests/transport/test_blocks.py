import io
import itertools

from hypothesis import given
from hypothesis import strategies as st

from cdc_stream.transport.formats.blocks import Waiting
from cdc_stream.transport.formats.lines import read_lines
from cdc_stream.transport.formats.values import text_values

LIMIT = 12


class Pipe(io.BytesIO):
    def __init__(self, data, sizes):
        super().__init__(data)
        self._sizes = itertools.cycle(sizes)

    def read1(self, size):
        return super().read1(next(self._sizes))


@given(
    st.lists(st.text("aé语", max_size=LIMIT), max_size=20),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8-sig", "utf-16"]),
    st.lists(st.integers(1, 50), min_size=1),
    st.integers(1, 8),
    st.integers(1, 40),
)
def test_batches_do_not_depend_on_how_the_bytes_arrive(texts, ending, encoding, sizes, most, room):
    data = ending.join(["a", *texts]).encode(encoding)
    blocks, waiting, batches = (
        read_lines(Pipe(data, sizes), encoding, LIMIT, text_values),
        Waiting(),
        [],
    )
    while not batches or batches[-1]:
        while not waiting.fill(most, room) and (block := next(blocks, None)):
            waiting.add(block)
        lines, _, values, _ = waiting.take(most, room)[0]
        batches.append(
            [(n, v if isinstance(v, str) else None) for n, v in zip(lines, values, strict=True)]
        )

    expected, size = [[]], 0
    for line, text in enumerate(["a", *texts], 1):
        if length := len(text.encode()):
            if len(expected[-1]) == most or size >= room:
                expected, size = [*expected, []], 0
            expected[-1].append((line, text if length <= LIMIT else None))
            size += min(length, LIMIT)
    assert batches[:-1] == expected
