"""Carrying corrections through a reselection. The method sees only clusters that are pinned."""

from dataclasses import replace

from cdc_stream.clustering.corrections.edits import with_fields
from cdc_stream.clustering.corrections.splitting import divided_as_before
from cdc_stream.clustering.corrections.steps import Step, held
from cdc_stream.clustering.method import Method
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.catalogue import Catalogue, event
from cdc_stream.clustering.sample import Sample
from cdc_stream.settings import Recipe


def fit(method: Method, sample: Sample, recipe: Recipe, parent: Model | None) -> Model:
    if parent is None or not (parent.steps or parent.written):
        model = method.fit(sample, recipe, parent)
        return replace(model, catalogue=model.catalogue.at(sample.time))
    steps, start = parent.steps, parent.uncorrected()
    free = {c.id for c in start.catalogue.clusters if not (c.pinned or c.topic)}
    pins = held(steps) & free if method.anchors else set()
    # With a set number of clusters, a split must not cost two others their own.
    splits = sum(bool(step.whole) for step in steps) * method.anchors
    start = replace(_pinned(start, pins, pinned=True), recipe=_with_room(parent.recipe, splits))
    model = _pinned(method.fit(sample, _with_room(recipe, splits), start), pins, pinned=False)
    for family in _families(steps) if method.anchors else ():
        model = divided_as_before(model, start, family)
    model = _with_theme_names(
        start.catalogue, replace(model, recipe=recipe, written=parent.written)
    )
    catalogue = _retold(parent.catalogue, model.catalogue, model.corrected(steps).catalogue, sample)
    return replace(model, catalogue=catalogue.at(sample.time)).corrected(steps)


def _families(steps: list[Step]) -> list[list[str]]:
    """The ids of the parts of each cluster that was split, once or more."""
    families: dict[str, list[str]] = {}
    for step in steps:
        if step.whole:
            first = next((k for k, ids in families.items() if step.whole.id in ids), step.whole.id)
            families.setdefault(first, [first]).append(step.part or "")
    return list(families.values())


def _with_room(recipe: Recipe, more: int) -> Recipe:
    return recipe.model_copy(update={"clusters": recipe.limit + more}) if recipe.limit else recipe


def _pinned(model: Model, ids: set[str], *, pinned: bool) -> Model:
    for cluster in ids:
        model = with_fields(model, cluster, pinned=pinned)
    return model


def _with_theme_names(before: Catalogue, model: Model) -> Model:
    """A name stays with its theme, or goes to a successor that is still known for its words."""
    for old in sorted(before.themes, key=lambda theme: theme.id in model.catalogue.retired):
        new = model.catalogue.resolve_theme(old.id) if old.name and not old.topic else None
        if new and not new.name:
            known_for = {keyword.term for keyword in new.keywords}
            if new.id == old.id or any(word.term in known_for for word in old.words):
                model = with_fields(model, new.id, name=old.name)
    return model


def _retold(before: Catalogue, fitted: Catalogue, after: Catalogue, sample: Sample) -> Catalogue:
    """The fit's events as people see them: with users' names, and nothing of what is hidden."""
    olds, news = ({s.id: s.label for s in (*c.clusters, *c.themes)} for c in (before, after))
    events = []
    for told in fitted.events:
        key, successor = told.subject, after.retired.get(told.successor or "", told.successor)
        if told.type in ("cluster_created", "cluster_relabelled"):
            if key in news and news[key] != olds.get(key):
                events.append(told.model_copy(update={"label": news[key]}))
        elif key in olds:
            events.append(told.model_copy(update={"successor": successor}))
    # A theme is hidden while it has only merged clusters, which a fit can change.
    for key in sorted((olds.keys() ^ news.keys()) - {told.subject for told in events}):
        if key in news:
            events.append(event("cluster_created", key, news[key], sample.seen))
        else:
            successor = after.retired.get(key)
            events.append(event("cluster_merged", key, olds[key], sample.seen, successor))
    earlier = fitted.history[: len(fitted.history) - fitted.fresh]
    return fitted.model_copy(update={"history": earlier + events, "fresh": len(events)})
