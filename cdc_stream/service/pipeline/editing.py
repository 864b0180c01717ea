"""Making users' corrections in a state, for the command, the API and the library alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cdc_stream.arrays import hashes_of
from cdc_stream.clustering.corrections.edits import Edit, Moment, checked, edited, undone
from cdc_stream.clustering.corrections.steps import Taken
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.sample import evenly
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.errors import CdcError, NotFoundError
from cdc_stream.messages import Event
from cdc_stream.service.pipeline.stored import StoredReplica
from cdc_stream.text.counts import TermCounts
from cdc_stream.window.snapshot import Snapshot
from cdc_stream.window.tags import cluster_key


def edit_or_undo(replica: StoredReplica, asked: Edit, *, undoing: bool) -> list[Event]:
    if undoing and asked != Edit(""):
        raise CdcError("undo takes back the last correction, so give no id or other change with it")
    if not (undoing or asked.subject):
        raise CdcError("give the id of a cluster or a theme")
    return undo(replica) if undoing else edit(replica, asked)


def edit(replica: StoredReplica, asked: Edit) -> list[Event]:
    """All of it is made, or none. One that changes tags needs a replica that has its window."""
    if asked == Edit(asked.subject):
        checked(replica.stored_parent().model, asked)
        return []
    if not asked.changes_tags:
        return replica.correct(asked)

    def members(cluster: str) -> TermCounts:
        snapshot = replica.snapshot()
        own = replica.current_tags(snapshot)["cluster"] == cluster_key(cluster)
        positions = np.flatnonzero(own & snapshot.window.searchable)
        return snapshot.window.counts(positions[evenly(len(positions), TUNING.split_documents)])

    def change(model: Model | None, moment: Moment) -> Model:
        made = checked(model, asked)
        assert model  # or its subject would not be known
        return edited(model, made, moment, _taken(replica.snapshot().window, made.take), members)

    return _publish(replica, change)


def undo(replica: StoredReplica) -> list[Event]:
    """The last correction that still stands, whoever made it."""
    return _publish(replica, undone)


def _publish(
    replica: StoredReplica, change: Callable[[Model | None, Moment], Model]
) -> list[Event]:
    """As a whole model with a new version, so that every worker and view takes it up."""

    def versioned(old: Model | None, moment: Moment) -> Model:
        model = change(old, moment)
        return replace(model, version=model.version + 1)

    return replica.amend(versioned).catalogue.events


def _taken(window: Snapshot, ids: Sequence[str]) -> list[Taken]:
    latest = dict(zip(window.ids.tolist(), range(window.size), strict=True)) if ids else {}
    taken = []
    for name in dict.fromkeys(ids):
        if not name or name not in latest:
            raise NotFoundError(f"there is no document {name} in the window")
        terms, counts = window.rows.row(latest[name])
        if not len(terms):
            raise CdcError(f"document {name} has no terms, so no cluster can take it")
        taken.append(Taken(hashes_of([name]).item(), window.numbering.hashes[terms], counts.copy()))
    return taken
