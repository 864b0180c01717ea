"""Figures about the whole feed: its counts, Zipf's and Heaps' laws, and entropy against df."""

import time

import numpy as np

from cdc_stream.arrays import Ints, hashes_of
from cdc_stream.clustering.information.bands import Bands
from cdc_stream.clustering.information.contexts import context_entropies
from cdc_stream.clustering.sample import evenly
from cdc_stream.service.pipeline.replica import Replica
from cdc_stream.service.status import Status
from cdc_stream.service.views.shapes import CorpusHealth, Health, Law, Rejection, Stats, WordPoint
from cdc_stream.service.views.state import StateView
from cdc_stream.store.store import Store

CURVE_POINTS = 60
PLOTTED_WORDS = 1200
SAMPLE_CELLS = 1_000_000
LEAST_LAG, LAG_SECONDS = 1000, 60
"""A backlog is a concern from this size, if it would take this long at the present rate."""
RECENT_SECONDS = 900


def stats(replica: Replica, status: Status) -> Stats:
    view = StateView(replica, stories=True)
    window, model, stories = view.window, view.model, view.stories.state.stories
    return Stats(
        phase="running" if model else "warming_up" if window.size else "empty",
        seen=window.first + window.size + replica.passed,
        window=window.size,
        terms=int(np.count_nonzero(window.df)),
        model=model.version if model else None,
        method=replica.engine.recipe.method,
        clusters=sum(not cluster.dormant for cluster in view.catalogue.clusters),
        stories=int(np.count_nonzero(stories["live"] & (stories["merged_into"] < 0))),
        rate=round(status.rate, 1),
        lag=status.lag,
        dead_letters=status.dead_letters,
        problems=list(status.problems.values()),
        latest=window.times.max() if window.size else None,
        corrections=len(model.steps) if model else 0,
    )


def service_health(status: Status) -> Health:
    rejections = [
        Rejection(time=at, kind="refused" if told else "dead_letter", place=place, reason=reason)
        for at, told, place, reason in reversed(list(status.rejections))
    ]
    concerns, answers = list(status.problems.values()), status.answers
    for name, problem in list(status.undelivered.items()):
        concerns.append(f"{problem}; {status.backlogs.get(name, 0):,} events are waiting")
    if (status.lag or 0) > max(LEAST_LAG, LAG_SECONDS * status.rate):
        concerns.append(f"{status.lag:,} records are waiting in Kafka")
    if any(r.kind == "dead_letter" and r.time > time.time() - RECENT_SECONDS for r in rejections):
        concerns.append(f"records were unreadable in the last {RECENT_SECONDS // 60} minutes")
    if answers["unrecognized"] > max(answers["assigned"], LEAST_LAG):
        concerns.append("most documents have no cluster: are the right fields read as the text?")
    return Health(well=not concerns, concerns=concerns, rejections=rejections)


def corpus_health(replica: Replica, store: Store) -> CorpusHealth:
    view, counters = StateView(replica), store.counters()
    tf = -np.sort(-np.fromiter(counters.tf.values(), np.int64, len(counters.tf)))
    ranks = _log_spaced(len(tf))
    recipe = replica.engine.recipe
    sampled, words = _entropies(view)
    return CorpusHealth(
        documents=counters.span.documents,
        terms=len(tf),
        tokens=int(tf.sum()),
        zipf=_law(ranks, tf[ranks - 1], -1),
        heaps=_heaps(view),
        sampled_documents=sampled,
        bands=Bands(recipe.df_min, recipe.alpha, recipe.bands).edges.tolist(),
        words=words,
    )


def _log_spaced(count: int) -> Ints:
    return np.unique(np.geomspace(1, max(count, 1), CURVE_POINTS).round().astype(int))[:count]


def _law(x: Ints, y: Ints, sign: int) -> Law:
    """A power law, by least squares on points that are evenly spaced on the log axis."""
    points = list(zip(x.tolist(), y.tolist(), strict=True))
    if len(np.unique(x)) < 3:
        return Law(exponent=None, constant=None, points=points)
    slope, intercept = np.polyfit(np.log(x), np.log(np.maximum(y, 1)), 1)
    return Law(exponent=round(sign * slope, 3), constant=np.exp(intercept), points=points)


def _heaps(view: StateView) -> Law:
    rows = view.window.rows.emptied(view.window.unlearnt)
    first_cell = np.full(len(view.window.df), len(rows.terms))
    np.minimum.at(first_cell, rows.terms, np.arange(len(rows.terms)))
    ends = _log_spaced(rows.size)
    tokens = np.cumsum(rows.sums())[ends - 1].astype(np.int64)
    terms = np.searchsorted(np.sort(first_cell), rows.starts[ends])
    return _law(tokens[tokens > 0], terms[tokens > 0], 1)


def _entropies(view: StateView) -> tuple[int, list[WordPoint]]:
    window = view.window
    size = max(int(window.size * SAMPLE_CELLS / max(len(window.rows.terms), 1)), 1)
    sampled = evenly(window.size, size)
    rows = window.rows.take(sampled).emptied(window.unlearnt[sampled])
    postings = rows.transposed(len(window.df))
    df = postings.lengths
    clusters = view.catalogue.clusters
    terms = [k.term for c in clusters for k in c.words + c.keywords if k.word == c.context_word]
    chosen = window.find(hashes_of(terms))
    chosen = np.unique(chosen[chosen >= 0])
    by_df = np.argsort(-df, kind="stable")[: np.count_nonzero(df >= 2)]
    # Evenly over log rank, so that the few common words are not lost among the rare.
    ranks = np.geomspace(1, max(len(by_df), 1), PLOTTED_WORDS).astype(int)[: len(by_df) and None]
    words = np.union1d(by_df[ranks - 1], chosen[df[chosen] > 0])
    bits = context_entropies(rows, postings, words, exact=False) / np.log(2)
    points = zip(window.forms[words], df[words], bits.round(3), np.isin(words, chosen), strict=True)
    return rows.size, [
        WordPoint(word=word, df=int(count), entropy=entropy, chosen=bool(is_chosen))
        for word, count, entropy, is_chosen in points
    ]
