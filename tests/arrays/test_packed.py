from hypothesis import given
from hypothesis import strategies as st

from cdc_stream.arrays.packed import GrowingTexts, PackedBytes

TEXTS = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n")), min_size=1)


@given(TEXTS, TEXTS, st.lists(st.integers(0, 1000)))
def test_pieces_are_picked_as_from_a_list(one, other, numbers):
    both, growing = one + other, GrowingTexts()
    growing.append(PackedBytes.of_texts(one))
    growing.append(PackedBytes.of_texts(other))
    places = [number % len(both) for number in numbers]
    stacked = PackedBytes.stack([PackedBytes.of_texts(one), PackedBytes.of_texts(other)])
    assert stacked.texts(places) == growing.take(places).texts() == [both[p] for p in places]
    assert stacked.cut(len(one), len(both)).lines() == [text.encode() for text in other]
