"""Batch sizes and the times of reselection, as counts of documents.

For a file nothing else decides them, so its output does not depend on the machine's speed.
"""

from dataclasses import dataclass

from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Pace:
    """How a batch arrived. The defaults are a file's."""

    live: bool = False
    """Time passes for its source."""
    backlog: bool = True
    """More documents are already waiting."""
    may_wait: bool = False
    """More may come, so the first model need not be fitted on very few."""
    continued: bool = False
    """It is a later part of a batch, and a reselection starts only between batches."""


@dataclass(frozen=True)
class Schedule:
    live_first_model: int = 20
    first_model_seconds: float = 2.0
    backlog_seconds: float = 10.0
    """Waiting for more documents gives a better first model, and later first answers. A backlog
    or a feed's first poll is given longer to arrive than a quiet feed."""
    warm_up_bytes: int = 64_000_000
    """More text gives a better first model of long documents, and takes more memory."""
    strangers: int = 10
    """With so many unrecognized, and most of its batch, a refit is worth the wait."""
    slow_feed_seconds: float = 60.0
    """A live feed that keeps up gets a model this often: sooner is fresher, and costs more."""
    min_batch: int = 50
    max_batch: int = 12_500
    """Larger batches cost less a document, and react later to a new subject."""
    grown: int = 10**6
    """A count of documents at which batches have long had their full size."""
    max_call_batch: int = 1000
    """The same for a batch of a program's calls, which may take days to fill."""
    early: int = 10_000
    """Up to here a model is worth waiting for: it is quick to fit, and its parent knew little."""
    late: int = 20_000
    """From here a model's sample has its full size, and a newer one only follows the feed."""
    growths: tuple[float, float, float] = 0.25, 0.6, 1.0
    """A reselection follows this much growth. Less gives fresher models, and takes more time."""
    many_clusters: int = 50
    """Past this the gaps grow, or fitting would take most of the time."""
    fresh: int = 4000
    max_delay: int = 30_000
    """A backlog goes on with the old model until `fresh` documents before the next reselection, or
    for half of a shorter gap. A shorter delay gives newer models, and makes it wait for them."""
    head_start_terms: int = 1_700_000
    """So much of a file is learnt while its first model is fitted, reckoned as a sample is. More
    keeps both cores busy for longer, and has more documents answered by the first model."""
    burst_check: int = 250
    burst_check_seconds: float = 2.0
    """Looking for bursts more often finds a new subject sooner, and slows every batch."""

    def batch_size(self, seen: int, window: int) -> int:
        """For those that follow the warm-up."""
        size = max(self.min_batch, min(seen // 8, 500), seen // 16, (seen - 15_000) // 4)
        return max(1, min(size, self.max_batch, window // 4))

    def warm_up(self, wanted: int, seen: int, window: int) -> int:
        """How many more documents the first model waits for, if they are there."""
        return max(min(wanted, window) - seen, 0)

    def batch_end(self, seen: int, warm_up: int, window: int) -> int:
        """Where the batch that holds the next document ends, of a feed that comes in calls."""
        end, largest = (
            min(warm_up, window),
            min(self.batch_size(self.grown, window), self.max_call_batch),
        )
        while end <= seen:
            size = min(self.batch_size(end, window), largest)
            end += size * (1 + (seen - end) // size if size == largest else 1)
        return end

    def gap(self, seen: int, window: int, clusters: int) -> int:
        """How many documents come between two reselections."""
        growth = seen * self.growths[(seen >= self.early) + (seen >= self.late)]
        growth *= self._slowness(clusters)
        return min(max(int(growth), self.min_batch), _most(window))

    def head_start(self, terms_each: float, window: int, clusters: int) -> int:
        cost = terms_each + TUNING.document_overhead
        return min(int(self.head_start_terms / cost * self._slowness(clusters)), _most(window))

    def burst_gap(self, usual_gap: int) -> int:
        """After a burst: the next must wait this long, as a feed may burst all the time, and a
        cluster that it founded waits no longer to learn more of its words."""
        return max(self.burst_check, usual_gap // 4)

    def delay(self, seen: int, gap: int) -> int:
        """In a backlog, how many documents are answered while a model is fitted."""
        return 0 if seen < self.early else min(gap - min(gap // 2, self.fresh), self.max_delay)

    def _slowness(self, clusters: int) -> float:
        return float(max(clusters / self.many_clusters, 1) ** 0.5)


def _most(window: int) -> int:
    """Between two samples, so that they overlap."""
    return max(window // 2, window - 5000)


SCHEDULE = Schedule()
