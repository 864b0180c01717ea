"""What a misspelt query may have meant."""

import re

import numpy as np

from cdc_stream.window.snapshot import Snapshot

MAX_WORDS = 5
LONG_WORD = 7
"""From this length a word may have two slips, and below it one."""


def corrected(query: str, unknown: list[str], window: Snapshot) -> str | None:
    """With the nearest of the window's words for each of these; of equals, the commonest."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract
    from rapidfuzz.utils import default_process

    used, better = np.flatnonzero(window.df), {}
    forms = window.forms[used].tolist()
    for word in re.findall(r"[^\W\d_]{3,}", " ".join(unknown))[:MAX_WORDS]:
        slips = 1 + (len(word) >= LONG_WORD)
        near = extract(
            word,
            forms,
            processor=default_process,
            scorer=OSA.distance,
            score_cutoff=slips,
            limit=None,
        )
        if near:
            distance, _, term = min((own, -window.df[used[at]], used[at]) for _, own, at in near)
            better[word] = window.forms[term] if distance else word
    suggested = re.sub(r"\w+", lambda found: better.get(found[0], found[0]), query)
    return None if suggested == query else suggested
