"""Users' changes to clusters, and how each is folded into a model."""

from dataclasses import dataclass, replace

from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import event
from cdc_stream.errors import CdcError, NotFoundError

MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Correction:
    cluster: str
    name: str | None = None
    """None changes nothing, and an empty name restores the keywords."""
    pinned: bool | None = None
    time: float = 0
    number: int = 0
    """Models and corrections are numbered together, in the order that every worker sees."""


def checked(model: Model | None, correction: Correction) -> Correction:
    """With the id that its cluster has now. Raises if it cannot be made."""
    cluster = model.catalogue.resolve(correction.cluster) if model else None
    if model is None or cluster is None:
        raise NotFoundError(f"cluster {correction.cluster} is not known")
    if cluster.topic:
        raise CdcError(f"'{cluster.name}' is a named topic: change it in the settings")
    if len(correction.name or "") > MAX_NAME_CHARACTERS:
        raise CdcError(f"a name has at most {MAX_NAME_CHARACTERS} characters")
    if correction.pinned and not model.method.anchors:
        raise CdcError("pinning needs --method refined")
    return replace(correction, cluster=cluster.id)


def corrected(model: Model, correction: Correction) -> Model | None:
    """None if the model lacks the cluster."""
    catalogue = model.catalogue
    old = next((c for c in catalogue.clusters if c.id == correction.cluster), None)
    if old is None:
        return None
    name = old.name if correction.name is None else correction.name.strip() or None
    pinned = old.pinned if correction.pinned is None else correction.pinned
    new = old.model_copy(update={"name": name, "pinned": pinned})
    relabelled = event("cluster_relabelled", new.id, new.label, model.seen, salt=correction.number)
    clusters = [new if cluster is old else cluster for cluster in catalogue.clusters]
    events = [relabelled.at(correction.time)] * (new.label != old.label)
    return replace(model, catalogue=catalogue.followed_by(clusters, {}, events))
