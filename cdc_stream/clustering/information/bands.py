"""Choosing the words with the narrowest contexts.

Entropy grows like log df, so words compete only within a band of df: band i holds
df_min·α^i ≤ df < df_min·α^(i+1). Each band's share of the attractors follows its number of words.
"""

from dataclasses import dataclass

import numpy as np

from cdc_stream.arrays import Floats, Ints

_ENTROPY_DECIMALS = 9  # entropies that differ only by rounding are a tie


@dataclass(frozen=True)
class Bands:
    df_min: float = 5
    alpha: float = 2
    count: int = 7

    @property
    def edges(self) -> Floats:
        return self.df_min * float(self.alpha) ** np.arange(self.count + 1)

    def of(self, df: Ints) -> Ints:
        """Each word's band, or −1 outside them all."""
        band = np.searchsorted(self.edges, df, side="right") - 1
        return np.where(band < self.count, band, -1)


def shares(sizes: Ints, total: int) -> Ints:
    """Split `total` in proportion to `sizes` by largest remainder; the lower band wins a tie."""
    whole, remainder = np.divmod(sizes * total, sizes.sum())
    whole[np.argsort(-remainder, kind="stable")[: total - whole.sum()]] += 1
    result: Ints = whole
    return result


def narrowest(band: Ints, entropies: Floats, total: int) -> Ints:
    """The indexes of the chosen words, by band and then entropy; the earlier word wins a tie."""
    if not len(band):
        return np.empty(0, np.int64)
    sizes = np.bincount(band)
    order = np.lexsort((entropies.round(_ENTROPY_DECIMALS), band))
    rank = np.arange(len(band)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return order[rank < np.repeat(shares(sizes, min(total, len(band))), sizes)]
