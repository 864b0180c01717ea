"""What documents' vectors add to the cost of a cluster.

A point v is a vector less the sample's mean, in the sample's main directions, of unit length. With
D the sum of a cluster's points, putting v there costs |D| + |v| − |D + v|: what spherical k-means
would lose. It is added to the words' merge cost at a weight.
"""

from dataclasses import dataclass, replace

import numpy as np

from cdc_stream.arrays import Floats, Ints
from cdc_stream.clustering.sample import evenly
from cdc_stream.clustering.tuning import TUNING

NO_COSTS = np.zeros((0, 0), np.float32)
"""What kernels are given where there are no vectors."""


def lengths(points: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", points, points)))


def unit(vectors: Floats | Ints) -> Floats:
    points = vectors.astype(np.float32, copy=False)
    return np.asarray(points / np.maximum(lengths(points), 1e-12)[:, None])


def sums_by_cluster(points: Floats, labels: Ints, count: int) -> Floats:
    """Label −1 counts nowhere."""
    from scipy.sparse import csc_array

    cells = (labels >= 0).astype(np.float32), np.maximum(labels, 0), np.arange(len(labels) + 1)
    return np.asarray(csc_array(cells, (count, len(labels))) @ points)


def joining_costs(points: Floats, sums: Floats, homes: Ints | None = None) -> Floats:
    """For each point and cluster. A point is first taken out of its home, which holds it."""
    own, sizes = lengths(points)[:, None], lengths(sums)
    products = points @ sums.T
    costs = sizes + own - np.sqrt(np.maximum(sizes**2 + own**2 + 2 * products, 0))
    if homes is not None:
        each, own, sizes = np.arange(len(points)), own[:, 0], sizes[homes]
        without = np.sqrt(np.maximum(sizes**2 + own**2 - 2 * products[each, homes], 0))
        costs[each, homes] = without + own - sizes
    return np.asarray(costs)


@dataclass(frozen=True)
class Space:
    mean: Floats
    axes: Floats
    """A column for each main direction, after one of zeros."""

    @classmethod
    def of(cls, vectors: Ints) -> Space:
        """By a randomized SVD, whose time grows only in proportion to the dimension."""
        sample = unit(vectors[evenly(len(vectors), TUNING.space_documents)])
        sample = sample[sample.any(axis=1)]
        mean = sample.sum(axis=0) / (len(sample) + 1)
        sample -= mean
        shape = len(mean), min(TUNING.axes, len(mean))
        axes: Floats = np.random.default_rng(0).standard_normal(shape, np.float32)
        for _ in range(3):
            axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
        return cls(mean, np.column_stack([np.zeros(len(mean), np.float32), axes]))

    def points(self, vectors: Ints) -> Floats:
        """In double precision, so that rounding cannot depend on the other rows.

        Documents with no vector share the first axis: with no sum, their cluster would be free.
        """
        points = unit((unit(vectors) - self.mean).astype(float) @ self.axes)
        points[~vectors.any(axis=1)] = np.arange(points.shape[1]) == 0
        return points

    def carried(self, sums: Floats, other: Space) -> Floats:
        """From another space into this one."""
        return np.asarray(sums @ (other.axes.T @ self.axes))


@dataclass(frozen=True)
class Meaning:
    """A model's side of it."""

    space: Space
    sums: Floats
    """D, for each attractor."""
    weight: float
    usual_cosine: float
    """Between a point and its cluster; more where the vectors are not to be trusted."""

    def costs(self, points: Floats) -> Floats:
        costs = joining_costs(points.astype(float), self.sums.astype(float))
        return (self.weight * costs).astype(np.float32)

    def recognizes(self, points: Floats, clusters: Ints) -> np.ndarray:
        cosines = np.einsum("ij,ij->i", points[:, 1:], unit(self.sums)[clusters, 1:])
        return np.asarray(cosines > TUNING.min_cosine_share * self.usual_cosine)

    def with_sums(self, sums: Floats) -> Meaning:
        return replace(self, sums=sums.astype(np.float32))
