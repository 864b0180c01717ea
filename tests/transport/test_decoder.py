import pytest

from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.decoder import Decoded, Decoder
from cdc_stream.transport.sources.submissions import chunk_of

USUAL = [{"id": f"d{n}", "text": f"<p>my card {n}</p>", "time": 1e9 + n} for n in range(30)]
ODD = [{"id": 7}, {"id": ""}, {"id": "x" * 5000}, {"text": None}, {"text": ["a"]}, {"title": "b"}]


def decoded(*chunks):
    decoder, into, rejected = Decoder(Settings()), Decoded(), 0
    decoder.decode(chunk_of(USUAL), (), 2e9, Decoded())
    for values in chunks:
        rejected += len(decoder.decode(chunk_of(values), (), 2e9, into))
    return into, rejected


@pytest.mark.parametrize("change", ODD)
def test_records_read_alike_a_column_at_a_time_and_beside_an_odd_one(change):
    odd = {**USUAL[0], **change}
    together, apart = decoded([odd, *USUAL]), decoded([odd], USUAL)
    assert together == apart
    assert together[0].texts[-1].strip() == "my card 29"
    assert together[0].times[-1] == 1e9 + 29
