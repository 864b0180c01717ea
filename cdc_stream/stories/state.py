"""The arrays that hold the stories, and a batch on its way through the kernels."""

from typing import Any, NamedTuple

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.arrays.lanes import WIDTH
from cdc_stream.stories.tuning import Tuning

STORY_TERMS = 64
POSTINGS = WIDTH
NOMINEES = 4
"""Larger values of these three miss fewer matches, and cost time on every document."""
DOCUMENT_TERMS = 32
LABEL_WORDS = 4

NONE = -1
"""As an instruction: find the document's story. As an answer: it has none."""

STORY = np.dtype(
    [
        ("id", np.uint64),
        ("born", np.int64),
        ("last", np.int64),  # the number of its newest document
        ("clock", np.float64),  # when its masses and sizes were last decayed
        ("id_tail", np.uint32),
        ("merged_into", np.int32),
        ("length", np.int32),
        ("mass", np.float32),
        ("size", np.float32),
        ("live", np.bool_),
    ],
    align=True,
)


WORDING = np.dtype(
    [
        ("era", np.int32),  # in which the term was last used
        ("share", np.float32),  # of the feed, as that era began
        ("habit", np.float32),  # the same, an era before
        ("weight", np.float32),  # in a match: near 0 for wording that the feed shares
    ]
)


class State(NamedTuple):
    tuning: Tuning
    stories: Any
    terms: Ints
    masses: Floats
    posted: Ints
    strengths: Floats
    """√p of the term in the posted story, times the story's size bonus, when it was posted."""
    wording: Any
    sameness: Floats
    """One cell: the mean habit of the terms that have lately come."""
    probe: Floats
    """Scratch by term; zero between uses."""
    votes: Floats
    """Scratch by story; zero between uses."""
    touched: Ints
    nominees: Ints
    shared: Ints
    scratch: Floats
    """Two rows, each wider than `touched`."""


class Batch(NamedTuple):
    rows: Rows
    df: Floats
    """For each cell, as of its document."""
    documents: int
    """In the window before the batch."""
    clocks: Floats
    first_number: int
    slots: Ints
    """In: a story's slot, NONE, or −2−d for the story of the batch's document d. Out: the slot."""
    hints: Ints
    """Empty, or likewise the story that each document joins if its words match none."""
    free: Ints
    given_merges: Ints
    """In: (document, slot, slot) for each merge that was decided elsewhere, in order."""
    founders: Ints
    merges: Ints
    """Out, for each document: the slot that was merged into its story, or NONE."""
