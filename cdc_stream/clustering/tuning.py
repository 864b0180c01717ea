"""Every number that shapes the clusters, and what it trades off. Kernels get them as arguments."""


class Tuning:
    # The sample
    sample_terms: int = 670_000  # a stream's sample: better models, for slower reselections
    document_overhead: int = 40  # what a document costs in that budget, apart from its terms
    documents_per_cluster: int = 40  # the least for each cluster asked for, however long they are
    recent_documents: int = 1000  # sampled whole: more see slower bursts, and see them later

    # Term weights
    terms_per_document: int = 64  # its heaviest are kept: more cost time and add noise
    context_work: int = 4_000_000  # contexts cost documents × length², so lengths are cut to fit…
    min_context_terms: int = 24  # …but not below this, or contexts would say too little
    narrowness_exponent: float = 2.0  # higher favours words with narrow contexts over common ones
    burstiness_exponent: float = 0.3  # higher favours words that a document repeats
    specificity_exponent: float = 0.5  # higher favours words of few clusters, and locks those in
    first_weight_exponent: float = 0.75  # how much the first two count once the third is known
    specificity_prior: int = 3  # in documents: more distrust a rare word's spread over clusters
    mass_exponent: float = 0.5  # higher lets a vague document shape its cluster less
    outlier_cap: int = 4  # on repeats and masses: higher lets dumps of encoded data name a cluster

    # Sweeps and merges
    settled_share: float = 0.005  # sweeps stop once fewer documents move: higher is quicker
    doubtful_share: float = 0.35  # a partial sweep visits those that led by least: more is slower
    min_visits: int = 1000  # a sample this small is cheap enough to sweep whole
    thorough_documents: int = 25_000  # up to this, auto sweeps a corpus whole: more cost time
    size_weight: float = 0.92  # 1 forces equal sizes; far less gives the largest every doubtful one
    # Parts of the mean size, added to each cluster's. With less, a tiny cluster fills with any
    # document whose words are rare; with more, sweeps keep every tight little conversation apart.
    sweep_size_prior: float = 0.1
    answer_size_prior: float = 0.55
    merge_size_exponent: float = 0.25  # at 0 small clusters merge however unlike; at 1 size is moot

    # The ladder
    first_attractors: int = 128  # more find rarer subjects, and time grows in proportion
    auto_attractors: int = 192  # the same for auto, which may keep over a hundred of them
    later_attractors: int = 64  # the same, once there is an incumbent to build on
    merge_step: float = 2.5  # clusters fall by this factor a rung: larger is quicker and rougher
    auto_steps: tuple[float, float] = 1.4, 1.12  # the same for auto: its search, then its close-up
    rung_sweeps: int = 2  # more settle each rung better, and take longer
    give_up_share: float = 0.9  # of the best score: lower tries coarser rungs, and takes longer
    split_share: float = 0.3  # of a rival cluster, to split an incumbent: lower tries more splits

    # How many clusters, and themes
    linked_documents: int = 2500  # more tell rarer subjects apart, and cost their square
    linked_terms: int = 32  # of each, to find its neighbours: more cost time
    neighbours: float = 0.37  # times the cube root of their number: fewer give smaller clusters
    stay_exponent: float = 1.6  # on the share of links inside clusters: higher gives fewer
    chance_documents: float = 1.0  # a cluster costs so many: more keep a small feed from crumbling
    max_themes: int = 14  # where their ladder starts: more cost time, and are no overview
    theme_exponent: float = 0.48  # on their number: higher gives fewer
    even_start: float = 0.18  # in their cohesion: higher keeps subjects with shared words whole
    lift_share: float = 0.5  # in a theme's cohesion: lower favours two or three halves of a feed
    theme_documents: int = 2500  # to find them, if K is given: more are surer, and cost time
    theme_sweeps: int = 2  # more settle the themes better, and take longer
    theme_own_share: float = 0.8  # of its attractor, against its clusters': more is sharper
    theme_weight: float = 10.0  # in an answer, times what clusters don't know: more blurs them
    terms_per_attractor: int = 200  # for themes from attractors alone: more cost time

    # Meaning
    axes: int = 96  # of the vectors' main directions: more tell finer meanings apart, and cost time
    space_documents: int = 2000  # to find those: more cost time
    meaning_weight: float = 17.0  # for a text of one term: higher lets vectors overrule words
    meaning_exponent: float = 0.65  # on the number of terms: higher leaves long texts to words
    # Agreement is how near texts that share words lie by their vectors, against the nearest.
    full_agreement: float = 0.75  # gives vectors their whole weight: lower trusts them sooner
    foreign_agreement: float = 0.3  # is none outside English: lower trusts an English encoder there
    meaning_size_prior: float = 0.6  # with vectors, for `sweep_size_prior`, as they split readily…
    meaning_merge_exponent: float = 0.4  # …and for `merge_size_exponent`…
    stream_merge_exponent: float = 0.55  # …in a stream: lower lets its small clusters merge away
    meaning_merge_step: float = 1.5  # for `merge_step`: beside an encoder, the time is nothing
    doubt_benefit: float = 2.5  # in English: higher trusts vectors that differ from the words
    least_trust: float = 0.02  # so that vectors still place a text that has no known word
    language_share: float = 0.05  # of a feed, to count as one of its languages: lower takes slips
    meaning_sweep: int = 1000  # documents move between renewals of the sums: fewer cost time
    min_cosine_share: float = 0.6  # of the usual, to place unknown words: lower takes junk
    seed_cosine: float = 0.3  # to a named topic, before a document matches: lower takes strangers

    # Challenges
    challenger_margin: float = 0.005  # the lead that it needs: more is steadier, and learns less
    id_loss_margin: float = 0.07  # the same, times the share of documents that would change id
    restored_documents: int = 12  # to be spared by a challenger: fewer spare chance groups too
    theme_loss_margin: float = 0.1  # the same for themes, which have many groupings as good
    always_challenged: int = 700  # a sample this small is cheap enough to challenge every time
    challenge_after: float = 0.4  # the feed's new part: a challenger costs three times an update
    novel_share: float = 0.15  # of recent documents, on new subjects, to challenge: less is dearer
    challenge_windows: int = 6  # of a long feed, so many count: more challenge it less often
    many_clusters: int = 50  # past this waits grow, as a challenger costs most and helps least
    rival_fineness: int = 3  # times the incumbent's clusters, when crossed: more cost time
    first_challenge_terms: int = 500_000  # a first model is challenged as often as fits in these
    corpus_challenge_terms: int = 1_300_000  # the same for a corpus, which gets no later model
    incumbent_sweeps: int = 2  # before a challenge: more favour the incumbent, and cost time
    final_sweeps: int = 2  # with the sharpened weights: more cost time
    first_model_sweeps: int = 4  # the same for a first model, which may be the only one

    # Bursts
    burst_share: float = 0.014  # of recent documents: lower makes clusters of single conversations
    burst_jump: int = 4  # on top of so many times the earlier rate: lower takes drift for a burst
    burst_share_per_term: float = 0.00016  # longer documents mention more words in passing…
    burst_max_terms: int = 100  # …up to this length
    burst_onset: int = 2000  # documents before the recent ones, left out: it may have begun there
    burst_prior: int = 2  # added to the earlier count, as some words were rare by chance alone
    max_grafts: int = 3  # new clusters a reselection: more answer sooner, and unsettle the rest
    own_cluster_share: float = 0.3  # of a cluster's documents, with the word: higher grafts more

    # Ids
    inherit_share: float = 1 / 3  # of old and new cluster, in common: lower lets a meaning drift
    founders: int = 30  # an id's first documents: more judge it surer, and make the model larger
    founder_terms: int = 64  # of each: more tag it more truly, and make the model larger
    founder_share: float = 0.33  # of them must keep the id: higher holds its meaning, and ends more
    early_founder_share: float = 0.5  # the same in a young feed, where ending an id costs little…
    early: int = 2000  # …up to this many documents
    split_part: float = 0.2  # of a cluster, gone to a new one: lower reports more splits
    defining_share: float = 0.1  # a top keyword this common must go with the id: lower ends more
    faded_presence: float = 0.2  # of its keywords' former documents: higher ends a subject sooner
    strong_presence: float = 0.9  # to renew a signature: lower lets it follow a subject's decline
    dormant_seconds: int = 24 * 3600  # longer brings more subjects back, and holds more attractors
    max_dormant: int = 100  # each costs every answer a little time

    # Named topics and pins
    seed_words_share: float = 0.2  # of a seed row; the documents that match best bring the rest
    stand_in_share: float = 0.7  # of a rare topic's lack: more finds its documents, and strangers
    most_stand_ins: int = 5  # for each of them: more trusts the chance words of a few
    rare_theme_share: float = 0.02  # a named theme matching less takes in no other: lower may err
    seed_weight: float = 0.5  # the row's mass against theirs: more holds tighter and learns less

    # Corrections
    move_weight: float = 0.6  # of its target's mass, for each moved document: more bring more along
    most_move_weight: float = 2.0  # for all from one cluster: more drown the target's own words
    least_examples: int = 5  # moved alike, to show what is like them: fewer may agree by chance
    split_starts: tuple[int, ...] = 2, 2, 3, 4, 6, 8  # pieces in each try: more cost time
    split_documents: int = 3000  # a split learns from so many: more cost time

    # Labels
    keyword_prior: int = 3  # a word in so few documents ranks half as high, or one would name it
    label_outdone: float = 2.0  # by a keyword outside it, to end a label: more is steadier, staler
    phrase_share: float = 0.5  # of each word's documents have the pair: lower gives more, narrower
    phrase_cover: float = 0.4  # against the commonest keyword: lower lets fragments through
    phrase_documents: int = 150  # a cluster, to find them in: more find rarer ones, and cost time
    spoken_for: float = 0.7  # a cluster, by its lead in a theme's label: higher names more of them
    context_documents: tuple[int, int] = 5, 30  # to judge a keyword's context: more cost time

    # Answers
    sharpness: float = 5.0  # higher makes every answer more confident
    crowding_exponent: float = 0.4  # higher doubts a large cluster more: it often has two subjects
    doubt_share: float = 0.11  # of the usual spread of costs: higher doubts a narrow lead more
    # A document is unrecognized below this part of the usual share of known terms. Higher turns
    # real documents away; lower lets chance matches through.
    min_known_share: float = 0.25
    fitting_share: float = 0.25  # of its terms speak for a cluster that fits: higher doubts more
    excused_terms: int = 4  # not counted there: a short text is often new, and seldom a fluke


TUNING = Tuning()
