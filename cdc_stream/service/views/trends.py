"""Whether a subject's share of the feed has risen or fallen by more than chance."""

import numpy as np

from cdc_stream.arrays import Flags, Floats, Ints
from cdc_stream.clustering.information.divergence import xlogx

LEAST_DOCUMENTS = 200
RECENT_SHARE = 0.1
FALSE_ALARMS = 0.005
"""The most often that a feed which does not change may show any rise or fall at all."""
STEADY = 1.0
_PRIOR = 1
"""Added to both counts, so that a subject with no past has a ratio."""


def trends_of(times: Floats, groups: Ints, count: int) -> list[float | None]:
    """For each group, its share of the newest documents over its share of the others."""
    if len(times) < LEAST_DOCUMENTS:
        return [None] * count
    recent = _newest(times)
    lately, earlier = (sizes_of(groups[part], count) for part in (recent, ~recent))
    return list(changes(lately, earlier, float(recent.mean())).tolist())


def sizes_of(groups: Ints, count: int) -> Ints:
    """Where −1 stands for no group."""
    return np.bincount(groups + 1, minlength=count + 1)[1:]


def changes(later: Ints, earlier: Ints, later_share: float | Floats) -> Floats:
    """Ratios of shares, given the later period's share of both; STEADY where chance explains one.

    With no change, each of a group's n documents is a later one with that probability q. By
    Chernoff's bound, a share p or beyond then has a chance below exp(−n·KL(p ‖ q)).
    """
    a, b = later.astype(float), earlier.astype(float)
    surprise = xlogx(a) + xlogx(b) - xlogx(a + b)
    surprise -= a * np.log(later_share) + b * np.log1p(-later_share)
    ratios = (a + _PRIOR) / (b * later_share / (1 - later_share) + _PRIOR)
    return np.where(surprise > np.log(max(len(a), 1) / FALSE_ALARMS), ratios.round(2), STEADY)


def _newest(times: Floats) -> Flags:
    """By their own times. Documents of one time stay together, as an export may sort a day's by
    subject; where most have one time, they go by order of arrival."""
    order = np.argsort(times, kind="stable")[-int(RECENT_SHARE * len(times)) :]
    newest = times >= times[order[0]]
    return newest if newest.mean() <= 0.5 else np.isin(np.arange(len(times)), order)
