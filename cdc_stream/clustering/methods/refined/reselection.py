"""One reselection: the incumbent clusters are updated, and now and then challenged."""

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, hashes_of
from cdc_stream.clustering import bursts
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.divergence import nearest
from cdc_stream.clustering.methods.refined import ladder
from cdc_stream.clustering.methods.refined.presence import presences
from cdc_stream.clustering.methods.refined.seeds import holds, seed_rows
from cdc_stream.clustering.methods.refined.succession import Succession
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.methods.refined.weights import documents, sharpened
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.identity import heirs, shared_documents
from cdc_stream.clustering.sample import Sample
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.settings import Recipe


class Reselection:
    def __init__(self, sample: Sample, recipe: Recipe, parent: Model | None) -> None:
        self.recipe, self.parent = recipe, parent
        self.random = np.random.default_rng([recipe.seed, parent.version + 1 if parent else 1])
        self.challenged = parent.challenged if parent else 0
        self.old = parent.catalogue.clusters if parent else []
        self.holds = holds(sample.seeds, self.old)
        remembered = [keyword for hold in self.holds for keyword in hold.keywords]
        if sample.now is not None:
            remembered += [word for c in self.old if c.signature for word in c.signature.keywords]
        self.training = training = TrainingSet.of(sample, remembered)
        self.presence = presences(self.old, training)
        self.limit = None if recipe.clusters == "auto" else max(recipe.clusters, len(self.holds))
        self.members, self.seeded = self._members(training.weights)

    def run(self) -> Model:
        training, held = self.training, len(self.holds)
        answered: Ints = np.full(training.counts.size, -1)
        partition, returned = None, answered[:0]
        if parent := self.parent:
            rows = parent.distributions(training.counts, parent.columns(training.terms.hashes))
            answered, leads = nearest(rows, parent.table, parent.size_costs)
            partition, returned = self._incumbent(parent, rows, answered, leads)
        if partition is None:
            partition, sweeps = self._challenger(None), TUNING.first_model_sweeps
            for _ in range(min(TUNING.first_challenge_terms // len(self.members.rows.terms), 3)):
                partition = self._better(partition, self._challenger(partition))
        else:
            sweeps = TUNING.final_sweeps
            if not len(returned) and self._is_challenged(partition):
                partition = self._better(partition, self._challenger(partition))
        partition = self._with_new_subjects(partition, returned)
        weights = sharpened(training.weights, training.rows, partition.labels[held:])
        partition = Partition(self._members(weights)[0], partition.labels, partition.leads)
        partition.sweep(sweeps, self.random)
        succession = Succession(training, partition, self.holds, self.parent, self.presence)
        return succession.model(self.recipe, weights, answered, self.challenged)

    def _members(self, weights: Floats) -> tuple[Members, Ints]:
        rows = documents(self.training.rows, weights)
        clusters = self.limit or max(len(self.old), TUNING.min_auto_clusters, len(self.holds))
        seeds, seeded = seed_rows(self.holds, rows, self.training, clusters)
        rows = Rows.stack([seeds, rows]) if self.holds else rows
        return Members(rows, self.training.size, len(self.holds), self.parent is not None), seeded

    def _partition(self, labels: Ints) -> Partition:
        """Labels below the number of holds are theirs; documents that match one start there."""
        held = len(self.holds)
        labels = np.concatenate([np.arange(held), np.where(self.seeded >= 0, self.seeded, labels)])
        return Partition(self.members, labels)

    def _incumbent(
        self, parent: Model, rows: Rows, answered: Ints, leads: Floats
    ) -> tuple[Partition | None, Ints]:
        """The parent's clusters on today's documents, and those of them that woke from dormancy."""
        none = np.empty(0, np.int64)
        if parent.recipe != self.recipe:
            return None, none
        hold_of = {hold.id: number for number, hold in enumerate(self.holds)}
        numbers = np.full(len(self.old), -1)
        woken = []
        for index, (cluster, seen) in enumerate(zip(self.old, self.presence, strict=True)):
            if cluster.id in hold_of:
                numbers[index] = hold_of[cluster.id]
            elif not (seen.lately < TUNING.faded_presence if cluster.dormant else seen.gone):
                numbers[index] = len(self.holds) + index
                woken += [numbers[index]] * cluster.dormant
        if numbers.max() < 0:
            return None, none
        labels = numbers[answered]
        homeless = np.flatnonzero(labels < 0)
        staying = np.where(numbers < 0, np.inf, parent.size_costs)
        labels[homeless] = numbers[nearest(rows.take(homeless), parent.table, staying)[0]]
        partition = self._partition(labels)
        partition.leads[len(self.holds) :] = leads
        partition.leads[len(self.holds) + homeless] = 0
        returned = np.unique(partition.labels[len(self.holds) :][np.isin(labels, woken)])
        return partition.sweep(TUNING.incumbent_sweeps, self.random), returned

    def _is_challenged(self, incumbent: Partition) -> bool:
        sample = self.training.sample
        feed = min(sample.seen, TUNING.challenge_windows * sample.population)
        part = 1 - (1 - TUNING.challenge_after) ** max((self.limit or 0) / TUNING.many_clusters, 1)
        return (
            self.training.counts.size <= TUNING.always_challenged
            or abs(sample.seen - self.challenged) >= part * feed
            or incumbent.count < (self.limit or 2)
        )

    def _challenger(self, incumbent: Partition | None) -> Partition:
        training, held = self.training, len(self.holds)
        self.challenged, rows = training.sample.seen, self.members.rows
        rows = rows.take(np.arange(held, rows.size)) if held else rows
        labels = ladder.narrow_labels(
            rows, training.postings, training.entropies, self.limit or 0, len(self.old)
        )
        if training.postings.lengths.max() < 2:
            labels[:] = 0
        partition = self._partition(held + labels)
        if incumbent:
            rival = ladder.descend(
                partition, TUNING.rival_fineness * (self.limit or incumbent.count), self.random
            )
            partition = ladder.crossed(incumbent, rival)
        if self.limit is None:
            return ladder.best_rung(
                partition, self.recipe.granularity, training.sample.population, self.random
            )
        return ladder.descend(partition, self.limit, self.random)

    def _better(self, incumbent: Partition, challenger: Partition) -> Partition:
        if self.limit is None:
            scale = self.recipe.granularity, self.training.sample.population
            old, new = (ladder.cohesion(rival, *scale) for rival in (incumbent, challenger))
        elif incumbent.count < challenger.count:
            return challenger
        else:
            old, new = incumbent.information(), challenger.information()
        shared = shared_documents(
            incumbent.labels, challenger.labels, incumbent.count, challenger.count
        )
        kept = list(heirs(shared, np.ones(shared.shape, bool)).values())
        losing_id = 1 - shared[kept].sum() / shared.sum()
        margin = TUNING.challenger_margin * (challenger.count >= incumbent.count)
        margin += TUNING.id_loss_margin * losing_id
        return challenger if new > old * (1 + margin) else incumbent

    def _with_new_subjects(self, partition: Partition, returned: Ints) -> Partition:
        training = self.training
        spared = returned
        if self.parent and not len(returned):
            words = training.terms.find(hashes_of(training.sample.bursting))
            words = words[(words >= 0) & (training.postings.lengths[words] > 0)]
            partition, spared = bursts.graft(partition, training.postings, words)
        if self.limit is None:
            return partition
        return partition.merged(self.limit, spared.tolist()).merged(self.limit)
