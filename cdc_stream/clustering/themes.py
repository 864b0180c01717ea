"""Themes: the few broad groups that give the overview. Each cluster lies in one."""

import numpy as np

from cdc_stream.arrays import Ints, Rows
from cdc_stream.clustering.information import ladder
from cdc_stream.clustering.information.bottleneck import Members, Partition
from cdc_stream.clustering.information.divergence import xlogx
from cdc_stream.clustering.naming.catalogue import Catalogue, Cluster, Theme
from cdc_stream.clustering.naming.identity import shared_by_themes
from cdc_stream.clustering.naming.themes import named_themes
from cdc_stream.clustering.tuning import TUNING


def cohesion(partition: Partition) -> float:
    """How much a walk stays in its theme, for the themes spent: about S / √themes.

    The walk goes from a row through one of its words to another row. It starts in theme k with
    probability e_k and then stays there with probability p_k. S is the mean, weighted by e, of
    a blend of KL(Bernoulli p_k ‖ Bernoulli e_k) and ln(p_k / e_k). It is harmonic, so one sharp
    theme excuses no vague one. Where subjects share much of their wording S is small, and any
    further division raises it by a large part; so themes of even sizes are given a start.
    """
    if partition.count < 2:
        return 0.0
    members, table = partition.members, partition.table
    to_itself = np.bincount(partition.labels, members.walks_to_itself)
    staying = (members.inverse_term_masses @ np.square(table))[: partition.count] - to_itself
    starting = np.maximum(partition.sizes - to_itself, 1e-9)
    e = starting / starting.sum()
    p = np.clip(staying / starting, e, 1)
    kl = xlogx(p) + xlogx(1 - p) - p * np.log(e) - (1 - p) * np.log(np.maximum(1 - e, 1e-30))
    sharp = np.maximum(kl, 0) ** (1 - TUNING.lift_share) * np.log(p / e) ** TUNING.lift_share
    evenness = -xlogx(e).sum() / np.log(partition.count)
    sharpness = 1 / (e @ (1 / np.maximum(sharp, 1e-9))) + TUNING.even_start * evenness**4
    return float(sharpness / max(partition.count - len(members.aloof), 2) ** TUNING.theme_exponent)


def choose_themes(
    clusters: Partition, incumbent: Partition | None, random: np.random.Generator
) -> Partition:
    """The best rung of a ladder that starts from the clusters, unless the incumbent is as good.

    It goes all the way down, as two themes may be far better than three.
    """
    most = TUNING.max_themes + clusters.held
    start = clusters.merged(most) if clusters.count > most else clusters.relabelled(clusters.labels)
    challenger = ladder.best_rung(start, cohesion, random)
    return (
        ladder.better(incumbent, challenger, cohesion, TUNING.theme_loss_margin)
        if incumbent
        else challenger
    )


def former_themes(before: Catalogue, shared: Ints) -> Ints:
    """For each new cluster, the old theme with which it shares the most documents."""
    count = shared.shape[1]
    return np.asarray(shared_by_themes(before, shared, np.arange(count), count).argmax(axis=0))


def themes_of_attractors(
    attractors: Rows, clusters: list[Cluster], before: Catalogue, shared: Ints, seen: int
) -> tuple[list[Cluster], list[Theme]]:
    """Themes with no documents at hand: each attractor stands for its cluster's."""
    sizes = np.array([cluster.size for cluster in clusters]) + 1.0
    rows = attractors.normalized().heaviest(TUNING.terms_per_attractor).normalized()
    members = Members(rows.scaled(sizes / sizes.mean()), int(rows.terms.max()) + 1)
    random, incumbent = np.random.default_rng(seen), None
    if before.themes:
        incumbent = Partition(members, former_themes(before, shared)).sweep(1, random)
    themes = choose_themes(Partition(members, np.arange(rows.size)), incumbent, random)
    return named_themes(before, clusters, themes.labels, shared, seen)
