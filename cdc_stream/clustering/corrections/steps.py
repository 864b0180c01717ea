"""The record of users' corrections, and the catalogue that people see because of them.

A merged cluster keeps its attractor, and is only shown as part of the survivor. So a merge changes
no other answer, and undoing it loses nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cdc_stream.arrays import Floats, Hashes
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster
from cdc_stream.clustering.naming.themes import pooled_keywords


@dataclass(frozen=True)
class Taken:
    """A moved document. Its id and its terms are kept only as hashes."""

    document: int
    terms: Hashes
    counts: Floats


@dataclass(frozen=True)
class Step:
    """One edit of a cluster or a theme, with what it takes to undo it."""

    subject: str
    names: tuple[str | None, str | None] | None = None
    """Before and after."""
    was_pinned: bool | None = None
    ignored: bool | None = None
    merged: str | None = None
    part: str | None = None
    """The cluster that was split off."""
    whole: Cluster | None = None
    """The subject before that, unless the split only took a merge apart."""
    taken: list[Taken] = field(default_factory=list)


def merges(steps: Sequence[Step]) -> dict[str, str]:
    """Each merged cluster, oldest first, and the one that took it in."""
    into: dict[str, str] = {}
    for step in steps:
        into.pop(step.part or "", None)
        if step.merged:
            into[step.merged] = step.subject
    return into


def survivors(fitted: Catalogue, steps: Sequence[Step]) -> dict[str, str]:
    """For each fitted cluster, the id that it is shown under."""
    into, live = merges(steps), {cluster.id for cluster in fitted.clusters}

    def survivor(own: str) -> str:
        while into.get(own) in live:
            own = into[own]
        return own

    return {cluster.id: survivor(cluster.id) for cluster in fitted.clusters}


def ignored(steps: Sequence[Step]) -> set[str]:
    flags: dict[str, bool] = {}
    for step in steps:
        if step.ignored is not None:
            flags[step.subject] = step.ignored
        if step.part and step.whole:
            flags[step.part] = flags.get(step.subject, False)
    return {cluster for cluster, flag in flags.items() if flag}


def held(steps: Sequence[Step]) -> set[str]:
    """The clusters that must outlast every reselection, for the corrections to hold."""
    named = {step.subject for step in steps if step.merged or step.part or step.taken}
    return named | {other for s in steps for other in (s.merged, s.part) if other} | ignored(steps)


def shown(fitted: Catalogue, steps: Sequence[Step]) -> Catalogue:
    under, unwanted = survivors(fitted, steps), ignored(steps)
    parts: dict[str, list[Cluster]] = {}
    for cluster in fitted.clusters:
        parts.setdefault(under[cluster.id], []).append(cluster)
    clusters = []
    for cluster in fitted.clusters:
        if own := parts.get(cluster.id):
            update = {"ignored": cluster.id in unwanted, "size": sum(part.size for part in own)}
            pooled = {"keywords": pooled_keywords([own])[0]} if len(own) > 1 else {}
            clusters.append(cluster.model_copy(update=update | pooled))
    homes = {cluster.id: cluster.theme for cluster in clusters}
    themes = [
        theme.model_copy(update={"size": sum(c.size for c in clusters if c.theme == theme.id)})
        for theme in fitted.themes
        if theme.topic or theme.id in homes.values()
    ]
    hidden = {c.theme: homes[under[c.id]] for c in fitted.clusters} | under
    for subject in (*clusters, *themes):
        hidden.pop(subject.id, None)
    retired = {old: new and hidden.get(new, new) for old, new in fitted.retired.items()} | hidden
    return fitted.model_copy(update={"clusters": clusters, "themes": themes, "retired": retired})
