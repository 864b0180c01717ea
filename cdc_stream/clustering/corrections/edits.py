"""Making a correction in a model, and undoing the last."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from cdc_stream.clustering.corrections import splitting
from cdc_stream.clustering.corrections.steps import Step, Taken, merges
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Subject, event
from cdc_stream.clustering.naming.written import Written
from cdc_stream.errors import CdcError, NotFoundError
from cdc_stream.messages import Event, EventType
from cdc_stream.text.counts import TermCounts

MAX_NAME_CHARACTERS = 200
MAX_MOVES = 5000
"""Each is kept in the model, which every worker loads."""


@dataclass(frozen=True)
class Edit:
    """What a user asks for. None changes nothing, and an empty name restores the keywords."""

    subject: str
    name: str | None = None
    pinned: bool | None = None
    ignored: bool | None = None
    merge: str | None = None
    split: bool = False
    take: Sequence[str] = ()

    @property
    def changes_tags(self) -> bool:
        return self.split or bool(self.take) or (self.merge, self.ignored) != (None, None)


@dataclass(frozen=True)
class Moment:
    """When a correction is made, for its events."""

    seen: int
    time: float
    number: int


def checked(model: Model | None, edit: Edit) -> Edit:
    """With the ids that its clusters have now. Raises if it cannot be made."""
    subject = _resolved(model, edit.subject)
    other = None if edit.merge is None else _resolved(model, edit.merge)
    needs_hold = edit.changes_tags or edit.pinned
    if not isinstance(subject, Cluster) and (edit.changes_tags or edit.pinned is not None):
        raise CdcError(f"{subject.id} is a theme, which can only be renamed")
    if subject.topic and (edit.split or (edit.name, edit.pinned) != (None, None)):
        raise CdcError(f"'{subject.name}' is a named topic: change it in the settings")
    if len(edit.name or "") > MAX_NAME_CHARACTERS:
        raise CdcError(f"a name has at most {MAX_NAME_CHARACTERS} characters")
    if needs_hold and model and not model.method.anchors:
        raise CdcError(f"{'pinning' if edit.pinned else 'this correction'} needs --method refined")
    if other and not isinstance(other, Cluster):
        raise CdcError(f"{other.id} is a theme, which can only be renamed")
    if other and other.id == subject.id:
        raise CdcError(f"{edit.subject} and {edit.merge} are the same cluster")
    if other and other.topic:
        raise CdcError(f"'{other.name}' is a named topic, so it must be the one that survives")
    if edit.split and (other or edit.take):
        raise CdcError("make a split in an edit of its own, with no merge or move")
    if edit.take and model and len(edit.take) + sum(len(s.taken) for s in model.steps) > MAX_MOVES:
        raise CdcError(f"a state holds at most {MAX_MOVES:,} moves")
    return replace(edit, subject=subject.id, merge=other.id if other else None)


def edited(
    model: Model,
    edit: Edit,
    moment: Moment,
    taken: Sequence[Taken] = (),
    members: Callable[[str], TermCounts] | None = None,
) -> Model:
    """For an edit that was `checked`. A split needs `members`, to give a cluster's documents."""
    after = model.uncorrected()
    old = _resolved(after, edit.subject)
    step = Step(old.id, ignored=edit.ignored, merged=edit.merge, taken=list(taken))
    if edit.split and members and isinstance(old, Cluster):
        if merged := [own for own, into in merges(model.steps).items() if into == old.id]:
            step = replace(step, part=merged[-1])
        else:
            after = splitting.split(after, old, members(old.id))
            step = replace(step, part=after.catalogue.clusters[-1].id, whole=old)
    if edit.name is not None:
        step = replace(step, names=(old.name, name := edit.name.strip() or None))
        after = with_fields(after, old.id, name=name)
    if edit.pinned is not None and isinstance(old, Cluster):
        step = replace(step, was_pinned=old.pinned)
        after = with_fields(after, old.id, pinned=edit.pinned)
    return _announced(model, after, [*model.steps, step], step, moment)


def undone(model: Model | None, moment: Moment) -> Model:
    if model is None or not model.steps:
        raise CdcError("there is no correction to undo")
    after, step = model.uncorrected(), model.steps[-1]
    if step.whole and step.part:
        after = splitting.rejoined(after, step.whole, step.part)
    if step.was_pinned is not None:
        after = with_fields(after, step.subject, pinned=step.was_pinned)
    if step.names:
        after = _unnamed(after, step.subject, *step.names)
    return _announced(model, after, model.steps[:-1], step, moment)


def relabelled(model: Model | None, written: Mapping[str, Written], moment: Moment) -> Model:
    assert model
    after = replace(model.uncorrected(), written=model.written | dict(written))
    return _announced(model, after, model.steps, Step(""), moment)


def with_fields(model: Model, subject: str, **update: object) -> Model:
    def changed[S: Subject](subjects: list[S]) -> list[S]:
        return [own.model_copy(update=update) if own.id == subject else own for own in subjects]

    old = model.catalogue
    lists = {name: changed(getattr(old, name)) for name in ("clusters", "themes", "named")}
    return replace(model, catalogue=old.model_copy(update=lists))


def _resolved(model: Model | None, asked: str) -> Subject:
    catalogue = model.catalogue if model else Catalogue()
    if subject := catalogue.resolve(asked) or catalogue.resolve_theme(asked):
        return subject
    raise NotFoundError(f"{'theme' if asked[:1] == 't' else 'cluster'} {asked} is not known")


def _unnamed(model: Model, subject: str, former: str | None, name: str | None) -> Model:
    """The name may have passed to another id since, or be waiting for its subject to come back."""
    catalogue = model.catalogue
    everyone = [*catalogue.clusters, *catalogue.themes, *catalogue.named]
    if all(own.id != subject for own in everyone):
        heirs = (own.id for own in everyone if name and (own.name, own.id[0]) == (name, subject[0]))
        subject = next(heirs, subject)
    return with_fields(model, subject, name=former)


def _announced(before: Model, fitted: Model, steps: list[Step], step: Step, at: Moment) -> Model:
    """The events tell how what people see has changed, so an undo needs none of its own."""
    old, new = before.catalogue, fitted.corrected(steps).catalogue
    olds, news = ({s.id: s for s in (*c.clusters, *c.themes)} for c in (old, new))
    events: list[Event] = []

    def tell(kind: EventType, subject: Subject, **more: object) -> None:
        told = event(kind, subject.id, subject.label, at.seen, salt=at.number)
        events.append(told.at(at.time).model_copy(update=more))

    for key, subject in news.items():
        if key not in olds:
            tell("cluster_created", subject)
            if isinstance(subject, Cluster) and step.subject in olds:
                parts = sorted([step.subject, key], key=lambda own: -news[own].size)
                tell("cluster_split", olds[step.subject], parts=parts)
        elif subject.label != olds[key].label:
            tell("cluster_relabelled", subject)
    for key, subject in olds.items():
        if key not in news:
            tell("cluster_merged", subject, successor=new.retired.get(key))
    if (step.taken or step.ignored is not None) and step.subject in news:
        tell("cluster_edited", news[step.subject])
    catalogue = fitted.catalogue.followed_by(fitted.catalogue.clusters, {}, events)
    catalogue = catalogue.model_copy(update={"born": catalogue.born | fitted.catalogue.born})
    return replace(fitted, catalogue=catalogue).corrected(steps)
