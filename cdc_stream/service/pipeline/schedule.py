"""Batch sizes and the times of reselection, as counts of documents.

For a file nothing else decides them, so its output does not depend on the machine's speed.
"""

from cdc_stream.clustering.tuning import TUNING

FIRST_MODEL = 200
LIVE_FIRST_MODEL = 20
WARM_UP_SECONDS = 2.0
SLOW_FEED_SECONDS = 60.0

MIN_BATCH, MAX_BATCH = 50, 12_500
GROWTH, LATE_GROWTH = 0.25, 0.6
"""A reselection follows this much growth: less up to UNHURRIED, while each still learns much."""
FRESH, MAX_DELAY = 4000, 20_000
"""A backlog goes on with the old model until FRESH documents before the next reselection, or for
half of a shorter gap. A shorter delay gives newer models, and makes it wait for them."""
BURST_CHECK = 250
UNHURRIED = 2000
"""Up to here a model is worth waiting for: it is quick to fit, and its parent knew little."""


def batch_size(seen: int, window: int) -> int:
    if seen < FIRST_MODEL:
        return FIRST_MODEL - seen
    # Larger batches cost less a document, and react later to a new subject.
    size = max(MIN_BATCH, min(seen // 8, 500), seen // 16, (seen - 15_000) // 4)
    return max(1, min(size, MAX_BATCH, window // 4))


def gap(seen: int, window: int, clusters: int) -> int:
    """How many documents come between two reselections."""
    growth = GROWTH * min(seen, UNHURRIED) + LATE_GROWTH * max(seen - UNHURRIED, 0)
    growth *= max(clusters / TUNING.many_clusters, 1) ** 0.5  # or fitting would take most time
    return min(max(int(growth), MIN_BATCH), max(window // 2, window - 5000))


def burst_gap(usual_gap: int) -> int:
    """After a burst: the next must wait this long, as a feed may burst all the time, and a cluster
    that it founded waits no longer to learn more of its words."""
    return max(BURST_CHECK, usual_gap // 4)


def delay(seen: int, between: int) -> int:
    """In a backlog, how many documents are answered while a model is fitted, given the gap."""
    return 0 if seen < UNHURRIED else min(between - min(between // 2, FRESH), MAX_DELAY)
