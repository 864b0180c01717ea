"""Making a refined partition into a model: ids, labels, and clusters that sleep."""

from dataclasses import replace

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints, Rows
from cdc_stream.clustering.founders import Founders
from cdc_stream.clustering.information.choices import best_clusters, usual_doubt
from cdc_stream.clustering.information.divergence import sum_by_cluster
from cdc_stream.clustering.information.meaning import NO_COSTS, Meaning, lengths
from cdc_stream.clustering.methods.refined import presence
from cdc_stream.clustering.methods.refined.nesting import Nesting
from cdc_stream.clustering.methods.refined.seeds import Anchor
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming import keywords as describe
from cdc_stream.clustering.naming.catalogue import (
    Catalogue,
    Cluster,
    Signature,
    cluster_id,
)
from cdc_stream.clustering.naming.identity import heirs, next_catalogue, shared_documents
from cdc_stream.clustering.naming.labels import labels
from cdc_stream.clustering.naming.phrases import label_parts
from cdc_stream.clustering.naming.themes import named_themes
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.settings import Recipe


class Succession:
    def __init__(
        self,
        training: TrainingSet,
        nesting: Nesting,
        holds: list[Anchor],
        theme_holds: list[Anchor],
        parent: Model | None,
        presences: list[presence.Presence],
    ) -> None:
        partition = nesting.clusters
        self.training, self.partition, self.nesting = training, partition, nesting
        self.holds, self.topics = holds, [hold.topic or "" for hold in theme_holds]
        self.parent, self.presences = parent, presences
        self.before = parent.catalogue if parent else Catalogue()
        self.labels = partition.labels[len(holds) :]
        self.attractors = partition.attractors()
        self.background = partition.members.term_masses / partition.sizes.sum()
        self.top = describe.top_terms(self.attractors, self.background, training.postings.lengths)
        self.keywords = describe.as_keywords(self.top, training.terms.names, training.forms)

    def model(
        self, recipe: Recipe, weights: Floats, answered: Ints, founders: Founders, challenged: int
    ) -> Model:
        """`answered` holds the parent's cluster for each document."""
        training, before, groups = self.training, self.before, self.nesting.groups
        seen, old = training.sample.seen, range(len(before.clusters))
        model = Model(
            version=self.parent.version + 1 if self.parent else 1,
            recipe=recipe,
            seen=seen,
            challenged=challenged,
            terms=training.terms,
            weights=weights,
            attractors=self.attractors,
            doubt=1.0,
            usual_known_share=training.known_share,
            catalogue=Catalogue(),
            theme_attractors=None if recipe.limit else self.nesting.attractors,
            theme_weight=TUNING.theme_weight * self.partition.unshared_mass(),
            meaning=self._meaning(),
        )
        among = (
            model.choosable._replace(themes=groups) if model.theme_attractors else model.choosable
        )
        tags = best_clusters(founders.rows, among)
        shared = shared_documents(answered, self.labels, len(old), len(groups))
        inherited = self._inherit(shared, founders.allow(tags, old, len(groups), seen))
        dormant = self._dormant(set(inherited.values()))
        clusters = self._describe(inherited, weights, [cluster.label for cluster, _ in dormant])
        clusters += [c.model_copy(update={"dormant": True, "size": 0}) for c, _ in dormant]
        old_themes = range(old.stop, old.stop + len(before.themes))
        clusters, themes = named_themes(
            before,
            clusters,
            groups,
            shared,
            seen,
            topics=self.topics,
            allowed=founders.allow(groups[tags], old_themes, self.nesting.attractors.size, seen),
        )
        gone = np.array([found.gone for found in self.presences], bool)
        known = slice(
            len(answered) - training.newest(max(seen - self.parent.seen, 0) if self.parent else 0)
        )
        earlier = shared_documents(answered[known], self.labels[known], len(old), len(groups))
        catalogue = next_catalogue(before, clusters, themes, shared, gone, seen, earlier)
        numbers = {subject.id: number for number, subject in enumerate((*clusters, *themes))}
        owners = [numbers.get(subject.id, -1) for subject in (*before.clusters, *before.themes)]

        def added(rows: Ints) -> Floats:
            points = self.partition.members.points
            return (
                model.meaning.costs(points[rows])
                if model.meaning and points is not None
                else NO_COSTS
            )

        model = replace(
            model,
            doubt=usual_doubt(self.partition.rows, among, added),
            catalogue=catalogue,
            founders=founders.passed_on(np.array(owners, np.int64)),
        )
        if model.meaning and dormant:
            model = replace(model, meaning=self._remembered(model.meaning, [c for c, _ in dormant]))
        return self._with_dormant(model, [signature for _, signature in dormant])

    def _meaning(self) -> Meaning | None:
        space, sums = self.training.space, self.partition.sums
        if space is None or sums is None:
            return None
        usual_cosine = float(lengths(sums).sum() / self.partition.sizes.sum())
        training = self.training
        return Meaning(space, sums, training.meaning_weight, usual_cosine / training.trust**0.5)

    def _remembered(self, meaning: Meaning, dormant: list[Cluster]) -> Meaning:
        """With the sums that the dormant clusters last had."""
        sums: Floats = np.zeros((len(dormant), meaning.sums.shape[1]))
        if self.parent and (old := self.parent.meaning):
            numbers = list(map(self.before.clusters.index, dormant))
            sums = meaning.space.carried(old.sums[numbers], old.space)
        return meaning.with_sums(np.vstack([meaning.sums, sums]))

    def _with_dormant(self, model: Model, signatures: list[Signature]) -> Model:
        """Each is remembered by its keywords, in an attractor of its own and in its theme's."""
        if not signatures:
            return model
        rows = []
        for signature in signatures:
            model.weights[self.training.find(signature.keywords)] = signature.weights
            attractor = presence.remembered_attractor(signature, self.background, self.training)
            rows.append(Rows.of_columns(attractor.astype(np.float32)[:, None].copy(), 1))
        model = replace(model, attractors=Rows.stack([self.attractors, *rows]))
        if (live := model.theme_attractors) is None:
            return model
        groups, count = model.catalogue.theme_numbers, len(model.catalogue.themes)
        homes = np.append(np.arange(live.size), groups[self.attractors.size :])
        table = sum_by_cluster(Rows.stack([live, *rows]), homes, self.training.size, count)
        return replace(
            model,
            theme_attractors=Rows.of_columns(table, count),
        )

    def _inherit(self, shared: Ints, faithful: Flags) -> dict[int, int]:
        old = self.before.clusters
        hold_of = {hold.id: number for number, hold in enumerate(self.holds)}
        clusters_with: dict[str, list[int]] = {}
        for number, keywords in enumerate(self.keywords):
            for keyword in keywords:
                clusters_with.setdefault(keyword.term, []).append(number)
        leading = np.array([keywords[0].term for keywords in self.keywords], object)
        bursting = set(self.training.sample.bursting)
        is_new_subject = np.array([term in bursting for term in leading])
        allowed = np.zeros(shared.shape, bool)
        for index, (cluster, seen) in enumerate(zip(old, self.presences, strict=True)):
            asleep = cluster.dormant and seen.lately < TUNING.faded_presence
            anchored = cluster.id in hold_of or cluster.topic
            if anchored or seen.gone or asleep or not cluster.signature:
                continue
            if cluster.signature.inside[0] < TUNING.defining_share * cluster.size:
                allowed[index] = ~is_new_subject
            allowed[index, clusters_with.get(cluster.signature.keywords[0].term, [])] = True
        allowed[:, : len(self.holds)] = False
        kept = {hold_of[c.id]: index for index, c in enumerate(old) if c.id in hold_of}
        alike = np.array([cluster.keywords[0].term for cluster in old], object)[:, None] == leading
        return heirs(shared, allowed & faithful, alike) | kept

    def _describe(
        self, inherited: dict[int, int], weights: Floats, taken: list[str]
    ) -> list[Cluster]:
        training, partition = self.training, self.partition
        recent = self.labels[len(self.labels) - training.recent :]
        sizes = training.in_window(
            *(np.bincount(part, minlength=partition.count) for part in (self.labels, recent))
        )
        signatures = presence.signatures(
            self.keywords, self.top, self.labels, partition.sizes, weights, training
        )
        context_terms = describe.context_terms(
            partition, training.rows, training.postings, self.top
        )
        olds = {new: self.before.clusters[old] for new, old in inherited.items()}
        names = [c.name for c in olds.values()] + [hold.topic for hold in self.holds]
        previous = [olds[n].words if n in olds else None for n in range(partition.count)]
        parts = label_parts(signatures, self.top, training.counts, self.labels)
        words = labels(parts, previous, [*taken, *filter(None, names)])
        clusters = []
        for number, keywords in enumerate(self.keywords):
            hold = self.holds[number] if number < len(self.holds) else None
            topic = hold.topic if hold else None
            index = inherited.get(number)
            old = None if index is None else self.before.clusters[index]
            signature, last_seen = signatures[number], training.sample.now
            if old and old.signature and index is not None:
                seen = self.presences[index]
                weak = seen.in_window < TUNING.strong_presence
                if weak and not _renews(signature, old.signature):
                    signature = old.signature
                if seen.lately < TUNING.faded_presence:
                    last_seen = old.last_seen
            clusters.append(
                Cluster(
                    id=hold.id if hold else old.id if old else self._new_id(number),
                    words=words[number],
                    name=topic or (old.name if old else None),
                    topic=topic is not None,
                    pinned=hold is not None and topic is None,
                    size=round(sizes[number]),
                    keywords=keywords,
                    context_word=training.forms[context_terms[number]],
                    last_seen=last_seen,
                    signature=signature,
                )
            )
        return clusters

    def _new_id(self, number: int) -> str:
        keywords = self.keywords[number]
        content = " ".join(f"{keyword.term}={keyword.probability:.3g}" for keyword in keywords)
        return cluster_id(f"{self.training.sample.seen} {number} {content}")

    def _dormant(self, passed_on: set[int]) -> list[tuple[Cluster, Signature]]:
        """On a live feed a window may hold only seconds, so a quiet subject is not a dead one."""
        now = self.training.sample.now
        sleeping = [
            (cluster, cluster.signature)
            for index, cluster in enumerate(self.before.clusters)
            if now is not None
            and index not in passed_on
            and not cluster.topic
            and cluster.signature
            and self.presences[index].lately < TUNING.faded_presence
            and cluster.last_seen is not None
            and now - cluster.last_seen < TUNING.dormant_seconds
        ]
        sleeping.sort(key=lambda pair: -pair[1].share)
        return sleeping[: TUNING.max_dormant]


def _renews(new: Signature, old: Signature) -> bool:
    return new.keywords[0].term == old.keywords[0].term and max(new.inside) >= max(old.inside)
