"""Making a refined partition into a model: ids, labels, and clusters that sleep."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows
from cdc_stream.clustering.information.bottleneck import Partition, size_costs
from cdc_stream.clustering.information.choices import usual_doubt
from cdc_stream.clustering.methods.refined import presence
from cdc_stream.clustering.methods.refined.seeds import Anchor
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming import keywords as describe
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Signature, cluster_id
from cdc_stream.clustering.naming.identity import heirs, next_catalogue, shared_documents
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.settings import Recipe


class Succession:
    def __init__(
        self,
        training: TrainingSet,
        partition: Partition,
        holds: list[Anchor],
        parent: Model | None,
        presences: list[presence.Presence],
    ) -> None:
        self.training, self.partition, self.holds = training, partition, holds
        self.parent, self.presences = parent, presences
        self.before = parent.catalogue if parent else Catalogue()
        self.labels = partition.labels[len(holds) :]
        self.attractors = partition.attractors()
        self.background = partition.members.term_masses / partition.sizes.sum()
        self.top = describe.top_terms(self.attractors, self.background, training.postings.lengths)
        self.keywords = describe.as_keywords(self.top, training.terms.names, training.forms)

    def model(self, recipe: Recipe, weights: Floats, answered: Ints, challenged: int) -> Model:
        """`answered` holds the parent's cluster for each document."""
        training, partition, old = self.training, self.partition, self.before.clusters
        shared = shared_documents(answered, self.labels, len(old), partition.count)
        inherited = self._inherit(shared)
        clusters = self._describe(inherited, weights)
        attractors = [self.attractors]
        for cluster, signature in self._dormant(set(inherited.values())):
            clusters.append(cluster.model_copy(update={"dormant": True, "size": 0}))
            weights[training.find(signature.keywords)] = signature.weights
            attractor = presence.remembered_attractor(signature, self.background, training)
            attractors.append(Rows.of_columns(attractor.astype(np.float32)[:, None].copy(), 1))
        gone = np.array([seen.gone for seen in self.presences], bool)
        return Model(
            version=self.parent.version + 1 if self.parent else 1,
            recipe=recipe,
            seen=training.sample.seen,
            challenged=challenged,
            terms=training.terms,
            weights=weights,
            attractors=Rows.stack(attractors),
            doubt=usual_doubt(partition.rows, partition.table, size_costs(partition.sizes)),
            usual_known_share=training.known_share,
            catalogue=next_catalogue(self.before, clusters, shared, gone, training.sample.seen),
        )

    def _inherit(self, shared: Ints) -> dict[int, int]:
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
        return heirs(shared, allowed, alike) | kept

    def _describe(self, inherited: dict[int, int], weights: Floats) -> list[Cluster]:
        training, partition = self.training, self.partition
        recent = self.labels[len(self.labels) - training.recent :]
        sizes = training.in_window(
            *(np.bincount(labels, minlength=partition.count) for labels in (self.labels, recent))
        )
        signatures = presence.signatures(
            self.keywords, self.top, self.labels, partition.sizes, weights, training
        )
        context_terms = describe.context_terms(
            partition, training.rows, training.postings, self.top
        )
        parents = describe.parent_labels(partition, self.attractors, self.background, training)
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
                    words=describe.label_words(keywords, old.words if old else None),
                    name=topic or (old.name if old else None),
                    topic=topic is not None,
                    pinned=hold is not None and topic is None,
                    size=round(sizes[number]),
                    keywords=keywords,
                    context_word=training.forms[context_terms[number]],
                    parent=parents[number],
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
