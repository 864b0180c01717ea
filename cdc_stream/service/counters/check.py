"""Verifying the counters against a recount of the log, and repairing them."""

from dataclasses import dataclass

from cdc_stream.errors import CdcError
from cdc_stream.service.counters.updater import TermSums, read_arrivals
from cdc_stream.store.backend import TermDeltas
from cdc_stream.store.records import Span, Step
from cdc_stream.store.store import Store

ATTEMPTS = 20


@dataclass(frozen=True)
class Recount:
    span: Span
    terms: int
    errors: TermDeltas
    """What each wrong counter lacks."""


def recount(store: Store) -> Recount:
    """Workers may run meanwhile. It starts again if they trim what it has yet to read."""
    for _ in range(ATTEMPTS):
        counters = store.counters()
        span = counters.span
        tickets = store.tickets(span.tail + 1, span.cursor)
        entries = None if tickets is None else read_arrivals(store, tickets)
        if entries is None or (tickets and tickets[-1].is_joined):
            continue
        sums = TermSums()
        for entry in entries:
            sums.add(entry, 1)
        right = sums.deltas()
        df, tf = (dict(zip(right.terms, counts, strict=True)) for counts in (right.df, right.tf))
        lacks = {
            term: (
                df.get(term, 0) - counters.df.get(term, 0),
                tf.get(term, 0) - counters.tf.get(term, 0),
            )
            for term in df.keys() | counters.df.keys() | counters.tf.keys()
        }
        wrong = sorted(term for term, lack in lacks.items() if any(lack))
        errors = TermDeltas(wrong, [lacks[t][0] for t in wrong], [lacks[t][1] for t in wrong])
        return Recount(span, len(df), errors)
    raise CdcError("entries of the log are missing, or are trimmed faster than they can be read")


def repair(store: Store, found: Recount) -> None:
    """Steps add to the counters, so an error stays the same while workers go on."""
    while True:
        span = store.head().span
        if store.count(Step(span, span, found.errors)):
            return
