"""What can be tuned about stories. Kernels take it as an argument, so a change compiles nothing."""

from typing import NamedTuple


class Tuning(NamedTuple):
    join_score: float = 0.3  # lower makes fewer, looser stories
    min_similarity: float = 0.09  # at any size; higher keeps large stories pure, and splits them
    min_similarity_per_term: float = 0.001  # added, as longer texts share more by chance
    min_cover: float = 0.4  # shared words, against the story's heaviest; lower lets its fringe grow
    size_bonus: float = 0.8  # score = similarity × (1 + this·ln(1 + size)); more favours the large
    likeness: float = 0.3  # added to that factor to choose a story; more favours the most alike
    merge_similarity: float = 0.24  # of two stories that suit one document; lower joins neighbours
    merge_caution: float = 0.03  # times ln(the smaller's size) is added, or merges would chain

    paraphrase_cosine: float = 0.7  # to join a story by vectors alone; lower lets it snowball
    paraphrase_span: int = 1000  # so many recent documents are compared; more cost time

    # A word's habit is its share of the feed an era or two ago, and the feed's sameness their mean.
    shared_wording: float = 8e-4  # at this habit × sameness it counts half; higher lets it snowball
    least_weight: float = 0.2  # for a word to nominate stories; higher is quicker, and misses some
    era: int = 2000  # in documents; longer lets an event go on for longer, and a snowball too
    first_era: float = 30.0  # eras grow from about this; longer lets a feed's first story snowball
    unseen_documents: int = 450  # added to the window's; fewer take a first event for a habit
    sameness_terms: float = 1000.0  # in that mean; more is steadier, and slower to learn a feed

    half_life: float = 350.0  # of a story's size, in ticks; longer is steadier, and slower to cool
    slow_half_life: float = 5000.0  # of its words; longer resists drift, and change
    min_half_life_seconds: float = 60.0  # on a fast live feed; longer makes its stories larger

    # Surges. Evidence is a log-likelihood ratio: less of it announces sooner, and announces chance.
    span: int = 500  # the most documents that a surge takes; more find slower rises, later
    history: int = 1500  # holds a story's past; a story is announced once in so many documents
    least_past: int = 200  # before this nothing is a surge; less announces a feed's first subjects
    late_share: float = 0.25  # if more documents come late than this, the whole window is searched
    surge_documents: int = 6  # the least that make a trend; fewer announce small events too
    story_documents: int = 4  # an event may lie in several stories: the one that trends has these…
    story_part: float = 0.3  # …and this share of its documents
    story_jump: float = 3.0  # times its earlier share; lower announces swells
    story_evidence: float = 8.0  # that the story rose
    story_words: float = 10.0  # that a word of it rose too: this is what keeps chance out
    word_cover: float = 0.4  # of a surge's documents have a word that speaks for it
    bridging_share: float = 0.15  # of its words' documents have a trend's too: less is a new event
    rare_share: float = 0.01  # of the feed, for a word to bridge; higher joins two events by chance
    word_documents: int = 8  # of a span, so many have the word, and `word_surplus` of them come…
    word_surplus: int = 5  # …on top of a jump from its earlier rate; lower is sooner, and chancier
    word_jump_per_term: float = 1 / 3  # longer documents share more words in passing…
    word_jump_limits: tuple[float, float] = (2.5, 10.0)  # …so the jump rises with their length
    word_evidence: float = 12.0  # more than a story's word needs, as every word is tried
    told_share: float = 1 / 3  # of a word's documents with an announced word make it the same news


TUNING = Tuning()
