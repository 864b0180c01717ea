"""What can be tuned about stories. Kernels take it as an argument, so a change compiles nothing."""

from typing import NamedTuple


class Tuning(NamedTuple):
    join_score: float = 0.31  # lower makes fewer, looser stories
    min_similarity: float = 0.1  # at any size; higher keeps large stories pure, and splits them
    min_similarity_per_term: float = 0.001  # added, as longer texts share more by chance
    size_bonus: float = 0.8  # score = similarity × (1 + this·ln(1 + size)); more favours the large
    slow_size_share: float = 0.02  # in that size; more lets a story outlast a lull, and snowball
    merge_similarity: float = 0.25  # of two stories that suit one document; lower joins neighbours
    half_life: float = 450.0  # of a story's size, in ticks; longer is steadier, and slower to cool
    slow_half_life: float = 5000.0  # of its words and usual level; longer resists drift and change
    min_half_life_seconds: float = 60.0  # on a fast live feed; longer makes its stories larger
    trend_size: float = 8.0  # a story trends at this size plus `trend_jump` times its usual one;
    trend_jump: float = 4.0  # lower values announce sooner, and announce chance
    word_span: int = 500  # the documents in which a word emerges; more find slower rises, later
    word_documents: int = 8  # of those, so many have the word, and `word_surplus` of them come…
    word_surplus: int = 5  # …on top of a jump from its earlier rate; lower is sooner, and chancier
    word_jump_per_term: float = 1 / 3  # longer documents share more words in passing…
    word_jump_limits: tuple[float, float] = (2.5, 10.0)  # …so the jump rises with their length


TUNING = Tuning()
