"""One reselection: the incumbent clusters are updated, and now and then challenged."""

from functools import cached_property, partial

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, hashes_of
from cdc_stream.clustering import bursts
from cdc_stream.clustering.founders import Founders
from cdc_stream.clustering.information import ladder
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.choices import best_clusters
from cdc_stream.clustering.information.divergence import nearest
from cdc_stream.clustering.methods.refined.narrow import narrow_labels
from cdc_stream.clustering.methods.refined.nesting import Nesting, nested
from cdc_stream.clustering.methods.refined.pins import pin_numbers, with_pins_kept
from cdc_stream.clustering.methods.refined.presence import presences
from cdc_stream.clustering.methods.refined.seeds import Anchored, holds, theme_holds
from cdc_stream.clustering.methods.refined.succession import Succession
from cdc_stream.clustering.methods.refined.training import TrainingSet
from cdc_stream.clustering.methods.refined.weights import documents, sharpened
from cdc_stream.clustering.model import Model
from cdc_stream.clustering.naming.identity import shared_documents
from cdc_stream.clustering.sample import Sample, evenly
from cdc_stream.clustering.themes import choose_themes, former_themes
from cdc_stream.clustering.tuning import TUNING
from cdc_stream.settings import Recipe


class Reselection:
    def __init__(self, sample: Sample, recipe: Recipe, parent: Model | None) -> None:
        self.recipe, self.parent = recipe, parent
        self.random = np.random.default_rng([recipe.seed, parent.version + 1 if parent else 1])
        self.challenged = parent.challenged if parent else 0
        self.old = parent.catalogue.clusters if parent else []
        self.holds = holds(sample.seeds, self.old)
        self.theme_holds = theme_holds(sample.seeds)
        remembered = [word for hold in self.holds + self.theme_holds for word in hold.keywords]
        if sample.now is not None:
            remembered += [word for c in self.old if c.signature for word in c.signature.keywords]
        self.training = training = TrainingSet.of(sample, remembered)
        self.presence = presences(self.old, training)
        named = len(self.holds) + len(self.theme_holds)
        self.limit = recipe.limit and max(recipe.limit, named)
        # Auto's ladder is long, and a stream waits for its first model.
        is_long = sample.recent > 0 or training.counts.size > TUNING.thorough_documents
        self._is_hurried = bool(parent) or (is_long and self.limit is None)
        self.documents = documents(training.rows, training.weights)
        self.anchored = self._anchored(self.documents)

    def run(self) -> Model:
        training, held = self.training, len(self.holds)
        answered: Ints = np.full(training.counts.size, -1)
        partition, returned, founders = None, answered[:0], Founders.none()
        if parent := self.parent:
            rows = parent.distributions(training.counts, parent.columns(training.terms.hashes))
            answered, leads = nearest(rows, parent.table, parent.size_costs)
            if parent.meaning:
                added = parent.meaning_costs(training.vectors)
                answered, leads = best_clusters(rows, parent.choosable, added), 0 * leads
            founders = self._founders(parent, rows)
            partition, returned = self._incumbent(parent, rows, answered, leads)
        if partition is None:
            partition, sweeps = self._challenger(None), TUNING.first_model_sweeps
            cost, budget = len(self.documents.terms), TUNING.corpus_challenge_terms
            if training.recent:  # a stream will be challenged again, and its answers are waiting
                cost += TUNING.document_overhead // 2 * self.documents.size
                budget = TUNING.first_challenge_terms
            for _ in range(min(budget // cost, 3)):
                partition = self._better(partition, self._challenger(partition))
        else:
            sweeps = TUNING.final_sweeps
            if not len(returned) and self._is_challenged(partition):
                partition = self._better(partition, self._challenger(partition))
        partition = self._with_new_subjects(partition, returned, answered)
        weights = sharpened(training.weights, training.rows, partition.labels[held:])
        rows = documents(training.rows, weights)
        partition = Partition(self._anchored(rows).members, partition.labels, partition.leads)
        partition.sweep(sweeps, self.random)
        nesting = self._nesting(partition, rows, answered)
        succession = Succession(
            training, nesting, self.holds, self.theme_holds, self.parent, self.presence
        )
        return succession.model(self.recipe, weights, answered, founders, self.challenged)

    def _anchored(self, rows: Rows) -> Anchored:
        clusters = self.limit or max(len(self.old), TUNING.max_themes, len(self.holds))
        return Anchored.of(self.holds, rows, self.training, clusters, partial=self._is_hurried)

    def _founders(self, parent: Model, rows: Rows) -> Founders:
        """The parent's, with those of its young ids, in today's terms."""
        training = self.training
        answered = training.sample.seen - parent.seen * (parent.version > 1)
        numbers = np.arange(rows.size - training.newest(max(answered, 0)), rows.size)
        numbers = numbers[rows.lengths[numbers] > 0][: TUNING.founders * 4 * len(self.old)]
        added = parent.meaning_costs(
            None if training.vectors is None else training.vectors[numbers]
        )
        clusters = best_clusters(rows.take(numbers), parent.choosable, added)
        themes = len(self.old) + parent.catalogue.theme_numbers[clusters]
        founders = parent.founders.topped_up(rows, np.tile(numbers, 2), np.append(clusters, themes))
        return founders.renumbered(training.terms.find(parent.terms.hashes))

    def _nesting(self, clusters: Partition, rows: Rows, answered: Ints) -> Nesting:
        """Themes are a partition of the documents too: it is sharper than any of whole clusters."""
        held, labels = len(self.theme_holds), clusters.labels[clusters.held :]
        parent = self.parent if self.parent and self.parent.recipe == self.recipe else None
        count = max(len(parent.catalogue.themes) if parent else TUNING.max_themes // 2, held)
        anchored = Anchored.of(
            self.theme_holds, rows, self.training, count, partial=self._is_hurried
        )
        anchored, themes = anchored.with_the_rare_aloof(), None
        chosen: Ints = np.arange(rows.size)
        if self.limit and not held:  # they then only group the clusters, and decide no answer
            chosen = _of_each(labels, TUNING.theme_documents)
            anchored = anchored.only(chosen)
        if parent:
            shared = shared_documents(answered, labels, len(self.old), clusters.count)
            shared[[seen.gone for seen in self.presence]] = 0
            former = former_themes(parent.catalogue, shared)[labels[chosen]]
            themes = anchored.partition(former).sweep(TUNING.theme_sweeps, self.random)
        if themes is None or themes.count < 2 or self.challenged == self.training.sample.seen:
            is_alike = not (held or clusters.held or self.limit)
            start = clusters if is_alike else anchored.partition(held + labels[chosen])
            themes = choose_themes(start, themes, self.random)
            themes.sweep(TUNING.theme_sweeps, self.random)
        return nested(clusters, themes, chosen, self.limit)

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
        partition = self.anchored.partition(labels)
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
            or sample.surprising
            or self._novelty() > TUNING.novel_share
            or abs(sample.seen - self.challenged) >= part * feed
            or incumbent.count < (self.limit or 2)
        )

    def _novelty(self) -> float:
        """The share of the recent documents with a common word that the parent never saw."""
        training = self.training
        if not (self.parent and training.recent):
            return 0
        is_new = self.parent.columns(training.terms.hashes) < 0
        is_new &= training.recent_df > TUNING.burst_share * TUNING.recent_documents
        having = training.counts.sums(is_new.astype(np.float32)[training.counts.terms]) > 0
        return float(having[-training.recent :].mean())

    def _challenger(self, incumbent: Partition | None) -> Partition:
        training, held = self.training, len(self.holds)
        self.challenged = training.sample.seen
        partition = self.anchored.partition(held + self._narrow_labels)
        if incumbent:
            rival = ladder.descend(
                partition, TUNING.rival_fineness * (self.limit or incumbent.count), self.random
            )
            partition = ladder.crossed(incumbent, rival)
        if self.limit is None:
            return ladder.best_rung(partition, self._score, self.random, TUNING.give_up_share)
        return ladder.descend(partition, self.limit, self.random)

    @cached_property
    def _narrow_labels(self) -> Ints:
        postings, entropies = self.training.postings, self.training.entropies
        labels = narrow_labels(self.documents, postings, entropies, self.limit or 0, len(self.old))
        return labels * (postings.lengths.max() >= 2)

    @cached_property
    def _score(self) -> ladder.Score:
        if self.limit:
            return Partition.information
        return partial(self.training.links.score, granularity=self.recipe.granularity)

    def _better(self, incumbent: Partition, challenger: Partition) -> Partition:
        if self.limit and incumbent.count < challenger.count:
            return challenger
        if not (self.parent or self.training.recent):  # no ids are at stake
            return max(incumbent, challenger, key=self._score)
        if self.parent and not self.limit:
            challenger = self.training.links.restored(
                incumbent, challenger, self.recipe.granularity
            )
        return ladder.better(incumbent, challenger, self._score, TUNING.id_loss_margin)

    def _with_new_subjects(self, partition: Partition, returned: Ints, answered: Ints) -> Partition:
        training = self.training
        spared = returned
        if not len(returned):  # else there was no challenger, and `returned` must keep its numbers
            partition = with_pins_kept(partition, self.holds, self.old, answered, training)
        if self.parent and not len(returned):
            words = training.terms.find(hashes_of(training.sample.bursting))
            words = words[(words >= 0) & (training.postings.lengths[words] > 0)]
            topics = len(self.holds) - len(pin_numbers(self.holds))
            partition, spared = bursts.graft(partition, training.postings, words, topics)
        if self.limit is None:
            return partition
        partition = partition.merged(self.limit, spared.tolist() + pin_numbers(self.holds))
        return partition.merged(self.limit, pin_numbers(self.holds)).merged(self.limit)


def _of_each(labels: Ints, count: int) -> Ints:
    """About so many documents, evenly, with at least one of each cluster."""
    chosen = np.zeros(len(labels), bool)
    chosen[evenly(len(labels), count)] = chosen[np.unique(labels, return_index=True)[1]] = True
    return np.flatnonzero(chosen)
