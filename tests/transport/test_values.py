from cdc_stream.transport.formats.values import json_value, json_values


def test_a_block_of_json_gives_what_its_records_give_one_by_one():
    raws = [
        *(b'{"a":NaN}', b'{"id":123456789012345678901234567890}', b'{"a":1,"a":2}', b"null"),
        *(b'{"a":1},{"b":2}', b"[1", b"2]", b'"\\ud83d"', b'"\xff"', b"[" * 300 + b"]" * 300, b""),
    ]
    assert repr(json_values(raws)) == repr(list(map(json_value, raws)))
