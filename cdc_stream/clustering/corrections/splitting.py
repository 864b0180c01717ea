"""Dividing a cluster's attractor in two, and joining the two again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cdc_stream.arrays import Rows
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.information.meaning import sums_by_cluster
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Cluster, cluster_id
from cdc_stream.clustering.naming.keywords import as_keywords, top_terms
from cdc_stream.clustering.naming.labels import labels
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.errors import CdcError
from cdc_stream.text.counts import TermCounts

_FEW_SWEEPS, _SWEEPS = 1, 8


def split(model: Model, whole: Cluster, documents: TermCounts) -> Model:
    """Of a model as it was fitted. The larger part keeps the id, and the other comes last."""
    clusters, columns = list(model.catalogue.clusters), model.columns(documents.vocabulary.hashes)
    rows = model.distributions(documents.rows, columns)
    filled, meaning = np.flatnonzero(rows.lengths), model.meaning
    members = Members(rows := rows.take(filled), len(model.terms))
    if meaning and documents.vectors is not None:
        points = meaning.space.points(documents.vectors[filled])
        members = replace(members, points=points, weight=meaning.weight)
    halves = _halves(members) if rows.size > 1 else None
    if halves is None:
        raise CdcError(f"'{whole.label}' has too few different documents in the window to split")

    forms = model.terms.names.copy()
    forms[columns[columns >= 0]] = documents.vocabulary.forms.texts(np.flatnonzero(columns >= 0))
    background = model.attractors.term_sums(len(forms)) / model.sizes.sum() + 1e-12
    top = top_terms(halves.attractors(), background, rows.df(len(forms)))
    keywords = as_keywords(top, model.terms.names, forms)
    index, shares = clusters.index(whole), halves.sizes / halves.sizes.sum()
    words = labels(keywords, [None, None], [c.label for c in clusters if c is not whole])
    parts = [
        whole.model_copy(
            update={
                "words": words[side],
                "keywords": keywords[side],
                "context_word": words[side][0].word,
                "size": round(whole.size * shares[side]),
                "signature": None,
            }
        )
        for side in range(2)
    ]
    clusters[index] = parts[0]
    new_id = cluster_id(f"part of {whole.id} {model.version}")
    clusters.append(parts[1].model_copy(update={"id": new_id, "name": None, "pinned": False}))

    # Each term's mass is shared out, so the two add up to the attractor that they came from.
    table = halves.table[:, :2] + 1e-6 * shares
    table *= model.table[:, index, None] / table.sum(axis=1, keepdims=True)
    both = Rows.of_columns(table.astype(np.float32), 2)
    count = model.attractors.size
    order = np.append(np.arange(count), count + 1)
    order[index] = count
    owners = np.delete(np.arange(count + 1 + len(model.catalogue.themes)), count)
    owners[index] = -1
    if meaning and halves.sums is not None:
        scale = model.sizes[index] / halves.sizes.sum()
        meaning = meaning.with_sums(np.vstack([meaning.sums, scale * halves.sums])[order])
    return replace(
        model,
        meaning=meaning,
        attractors=Rows.stack([model.attractors, both]).take(order),
        founders=model.founders.passed_on(owners),
        catalogue=model.catalogue.model_copy(update={"clusters": clusters}),
    )


def rejoined(model: Model, whole: Cluster, part: str) -> Model:
    catalogue = model.catalogue
    clusters, ids = list(catalogue.clusters), [cluster.id for cluster in catalogue.clusters]
    if whole.id not in ids or part not in ids:  # another method has been used since
        return model
    index, gone = ids.index(whole.id), ids.index(part)
    size = clusters[index].size + clusters[gone].size
    kept = {"size": size, "theme": clusters[index].theme, "name": clusters[index].name}
    clusters[index] = whole.model_copy(update=kept)
    del clusters[gone]
    owners = np.arange(len(ids) + len(catalogue.themes))
    owners -= owners > gone
    owners[gone] = owners[index]
    table = sum_by_cluster(model.attractors, owners[: len(ids)], len(model.terms), len(clusters))
    if meaning := model.meaning:
        meaning = meaning.with_sums(
            sums_by_cluster(meaning.sums, owners[: len(ids)], len(clusters))
        )
    return replace(
        model,
        meaning=meaning,
        attractors=Rows.of_columns(table, len(clusters)),
        founders=model.founders.passed_on(owners),
        catalogue=catalogue.followed_by(clusters, {part: whole.id}, []),
    )


def divided_as_before(model: Model, parent: Model, ids: Sequence[str]) -> Model:
    """These parts of a split share each known word as they did. Left to themselves, parts that
    differ little would drift, until the larger had it all."""
    olds, news = ({c.id: n for n, c in enumerate(m.catalogue.clusters)} for m in (parent, model))
    ids = [key for key in ids if key in olds and key in news]
    old, new = [olds[key] for key in ids], [news[key] for key in ids]
    if len(ids) < 2:
        return model
    columns = parent.columns(model.terms.hashes)
    before, table = parent.table[:, old][columns] * (columns >= 0)[:, None], model.table[:, new]
    known = before.any(axis=1)
    table[known] = before[known] * (table[known].sum(axis=1) / before[known].sum(axis=1))[:, None]
    order = np.arange(model.attractors.size)
    order[new] = len(order) + np.arange(len(new))
    parts, meaning = Rows.of_columns(np.ascontiguousarray(table), len(new)), model.meaning
    if meaning and parent.meaning:
        sums = meaning.space.carried(parent.meaning.sums[old], parent.meaning.space)
        sums *= (parts.sums() / parent.sizes[old])[:, None]
        meaning = meaning.with_sums(np.vstack([meaning.sums, sums])[order])
    return replace(
        model, attractors=Rows.stack([model.attractors, parts]).take(order), meaning=meaning
    )


def _halves(members: Members) -> Partition | None:
    """The best and most even of several tries, the larger half first.

    None if the documents are all alike."""
    random, tries = np.random.default_rng(0), []
    for pieces in TUNING.split_starts:
        start = Partition(members, random.permutation(members.rows.size) % pieces)
        # Where there is little to find, long sweeps leave one half with only a few strays.
        for sweeps in _FEW_SWEEPS, _SWEEPS:
            halves = start.sweep(sweeps, random).merged(2)
            tries.append(halves.relabelled(halves.labels).sweep(sweeps, random))
    best = max(tries, key=lambda halves: halves.information() * halves.sizes.prod() ** 0.5)
    if best.information() < 1e-4:
        return None
    return best.relabelled(1 - best.labels) if best.sizes[0] < best.sizes[1] else best
