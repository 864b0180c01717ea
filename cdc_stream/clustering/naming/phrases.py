"""What a cluster's label is made from: its keywords by how well they cover it, and their phrases.

A document's terms are in the order of their first appearance, so phrases need no stored text.
"""

import itertools

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, picked
from cdc_stream.clustering.naming.catalogue import Keyword, Signature
from cdc_stream.clustering.naming.filler import telling
from cdc_stream.clustering.naming.labels import shares_a_character
from cdc_stream.clustering.sample import evenly
from cdc_stream.clustering.tuning import TUNING

_LONGEST = 3
"""A longer run of words is a template, and any part of it would be a fragment."""


def label_parts(
    signatures: list[Signature], top: Rows, counts: Rows, labels: Ints
) -> list[list[Keyword]]:
    """For each cluster, best first. `top` numbers its keywords; `labels` are the documents'."""
    chosen = evenly(counts.size, TUNING.phrase_documents * top.size)
    followers = _followers(top, counts.take(chosen), labels[chosen])
    return list(map(_parts, signatures, followers.tolist(), strict=True))


def _followers(top: Rows, counts: Rows, labels: Ints) -> Ints:
    """For each keyword of each cluster, the rank of the one that makes a pair with it, or −1."""
    width = int(top.lengths.max())
    distinct, indexes = np.unique(top.terms, return_inverse=True)
    ranks = np.full((len(distinct) + 1, top.size), width, np.int8)
    owners = np.repeat(np.arange(top.size), top.lengths)
    ranks[indexes, owners] = np.arange(len(owners)) - top.starts[owners]
    numbers = np.full(max(counts.terms.max(), distinct[-1]) + 1, -1, np.int32)
    numbers[distinct] = np.arange(len(distinct))

    owners = np.repeat(labels, counts.lengths)
    firsts = ranks[picked(numbers, counts.terms), owners]
    seconds = np.roll(firsts, -1)
    seconds[counts.starts[1:] - 1] = width
    shape = top.size, width + 1, width + 1
    at = np.flatnonzero(firsts < width)
    cells = np.ravel_multi_index((owners[at], firsts[at], seconds[at]), shape)
    pairs = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    alone = pairs.sum(axis=2)[:, :width]
    commoner = np.maximum(alone[:, :, None], alone[:, None, :])
    bound = pairs[:, :width, :width] > TUNING.phrase_share * (commoner + TUNING.keyword_prior)
    return np.where(bound.any(axis=2), bound.argmax(axis=2), -1)


def _parts(signature: Signature, followers: list[int]) -> list[Keyword]:
    keywords, usable = signature.keywords, {k.term for k in telling(signature.keywords)}
    parts = {rank: k for rank, k in enumerate(keywords) if k.term in usable}
    for rank in [rank for rank in parts if followers[rank] >= 0 and rank not in followers]:
        run = [rank]
        while followers[run[-1]] >= 0 and len(run) <= _LONGEST:
            run.append(followers[run[-1]])
        if len(run) <= _LONGEST and all(at in parts for at in run):
            phrase = _joined([keywords[at] for at in run])
            covers = signature.inside[rank] >= TUNING.phrase_cover * max(signature.inside)
            parts |= dict.fromkeys(run, phrase) if covers or " " not in phrase.word else {}
    order = np.argsort(-_merits(signature), kind="stable").tolist()
    return [parts[rank] for rank in order if rank in parts]


def _merits(signature: Signature) -> Floats:
    """A name in a few of its documents may weigh much in an attractor, yet says little of it."""
    inside, outside = np.add(signature.inside, 1), np.array(signature.outside)
    probabilities = np.array([keyword.probability for keyword in signature.keywords])
    return np.asarray(probabilities * inside**2 / (inside + outside))


def _joined(run: list[Keyword]) -> Keyword:
    text = run[0].word
    for before, keyword in itertools.pairwise(run):
        joins = shares_a_character(before.term, keyword.term)
        text += keyword.word[1:] if joins else f" {keyword.word}"
    return Keyword(" ".join(k.term for k in run), text, max(k.probability for k in run))
