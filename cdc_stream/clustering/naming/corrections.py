"""A rename or a pin, as it is logged. It can be folded into a model that was fitted meanwhile."""

from dataclasses import dataclass

from cdc_stream.clustering.corrections.edits import Edit, Moment, edited
from cdc_stream.clustering.model import Model


@dataclass(frozen=True)
class Correction:
    cluster: str
    """Or a theme."""
    name: str | None = None
    """None changes nothing, and an empty name restores the keywords."""
    pinned: bool | None = None
    time: float = 0
    number: int = 0
    """Models and corrections are numbered together, in the order that every worker sees."""


def corrected(model: Model, correction: Correction) -> Model | None:
    """None if the model lacks the cluster."""
    subjects = (*model.catalogue.clusters, *model.catalogue.themes)
    if all(subject.id != correction.cluster for subject in subjects):
        return None
    edit = Edit(correction.cluster, correction.name, correction.pinned)
    return edited(model, edit, Moment(model.seen, correction.time, correction.number))
