"""Links from documents to their nearest neighbours, which show where one subject ends."""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Floats, Ints, Rows, kernel
from cdc_stream.clustering.information.bottleneck import Partition
from cdc_stream.clustering.information.divergence import xlogx
from cdc_stream.clustering.naming.identity import shared_documents
from cdc_stream.clustering.sample import evenly
from cdc_stream.clustering.tuning import TUNING


@dataclass(frozen=True)
class Links:
    """Each leads from a row to one of its nearest by cosine."""

    sources: Ints
    targets: Ints

    @classmethod
    def of(cls, rows: Rows, vocabulary_size: int) -> Links:
        """Among an even sample of the documents, by tf-idf.

        The clusters' own weights would not do: links would then follow any split that they made.
        """
        chosen = evenly(rows.size, TUNING.linked_documents)
        rows = rows.take(chosen)
        rarity = np.log((rows.size + 1) / (rows.df(vocabulary_size) + 0.5))
        rows = rows.with_values(rows.values * rarity[rows.terms]).heaviest(TUNING.linked_terms)
        rows = rows.scaled(rows.sums(rows.values**2) ** -0.5)
        count = _neighbours(rows.size)
        nearest = np.zeros((rows.size, count), np.int64)
        similarities = np.zeros(nearest.shape, np.float32)
        scratch = np.zeros(rows.size, np.float32)
        _nearest(rows, rows.transposed(vocabulary_size), scratch, nearest, similarities)
        sources, ranks = np.argwhere(similarities).T
        return cls(chosen[sources], chosen[nearest[sources, ranks]])

    @classmethod
    def among(cls, points: Floats) -> Links:
        """The same by the documents' vectors."""
        chosen = evenly(len(points), TUNING.linked_documents)
        chosen = chosen[points[chosen, 0] == 0]
        if (count := _neighbours(len(chosen))) >= len(chosen):
            return cls(chosen[:0], chosen[:0])
        distances = -points[chosen] @ points[chosen].T
        np.fill_diagonal(distances, np.inf)
        nearest = np.argpartition(distances, count, axis=1)[:, :count]
        return cls(chosen.repeat(count), chosen[nearest.ravel()])

    def mean_cosine(self, points: Floats) -> float:
        """Of the links whose ends both have a vector."""
        ones, others = points[self.sources], points[self.targets]
        both = (ones[:, 0] == 0) & (others[:, 0] == 0)
        return float((ones * others)[both].sum() / max(both.sum(), 1))

    def joined(self, other: Links, share: float) -> Links:
        """With this share of the other's."""
        kept = evenly(len(other.sources), int(share * len(other.sources)))
        sources = np.append(self.sources, other.sources[kept])
        return Links(sources, np.append(self.targets, other.targets[kept]))

    def score(self, partition: Partition, granularity: float) -> float:
        """H(sizes), times a power of the share of the links that lie inside a cluster."""
        return self._score(partition.labels[partition.held :], partition.sizes, granularity)

    def restored(
        self, incumbent: Partition, challenger: Partition, granularity: float
    ) -> Partition:
        """The challenger, with each cluster that it swallowed and scores higher without. A ladder
        merges small clusters first, so a rare subject would end in any large one."""
        labels, held, masses = challenger.labels, challenger.held, challenger.members.masses
        shared = shared_documents(incumbent.labels, labels, incumbent.count, challenger.count)
        hosts = shared.argmax(axis=1)
        best = self.score(challenger, granularity)
        for old in np.flatnonzero(shared.argmax(axis=0)[hosts] != np.arange(len(hosts))):
            is_own = (incumbent.labels == old) & (labels == hosts[old]) & (old >= held)
            if is_own.sum() < TUNING.restored_documents:
                continue
            tried = np.where(is_own, labels.max() + 1, labels)
            score = self._score(tried[held:], np.bincount(tried, masses), granularity)
            if score > best:
                labels, best = tried, score
        return challenger.relabelled(labels)

    def _score(self, labels: Ints, sizes: Floats, granularity: float) -> float:
        inside = labels[self.sources] == labels[self.targets]
        stay = inside.sum() / max(len(inside), 1)
        entropy = -xlogx(sizes / sizes.sum()).sum()
        chance = 1 + TUNING.chance_documents * len(sizes) / len(labels)
        return float(stay ** (TUNING.stay_exponent / granularity**0.25) * entropy / chance)


def _neighbours(documents: int) -> int:
    return max(2, round(TUNING.neighbours * float(np.cbrt(documents))))


@kernel
def _nearest(rows: Rows, postings: Rows, products: Floats, nearest: Ints, best: Floats) -> None:
    last = best.shape[1] - 1
    for row in range(len(nearest)):
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            term, value = rows.terms[cell], rows.values[cell]
            for at in range(np.uint64(postings.starts[term]), np.uint64(postings.starts[term + 1])):
                products[np.uint32(postings.terms[at])] += value * postings.values[at]
        products[row] = least = 0
        for other in range(len(products)):
            if products[other] > least:
                rank = last
                while rank and best[row, rank - 1] < products[other]:
                    best[row, rank], nearest[row, rank] = (
                        best[row, rank - 1],
                        nearest[row, rank - 1],
                    )
                    rank -= 1
                best[row, rank], nearest[row, rank] = products[other], other
                least = best[row, last]
        products[:] = 0
