"""Texts for property tests, rich in the signs that a tokenizer treats specially."""

from hypothesis import strategies as st

_TRICKY = st.sampled_from([*"@.:/#+-'’&\n\0 \u0301\u200d东ก😀İß9aZ", "www", "://", "com", "<p>"])
TEXTS = st.text() | st.lists(_TRICKY | st.characters()).map("".join)
