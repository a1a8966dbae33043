"""How well some columns give a person's group away."""

import numpy as np

from evenhand.effects.pair import GroupPair, digest
from evenhand.model.arrays import Bools
from evenhand.model.measure import Measure


def group_auc(name: str, pair: GroupPair, among: Bools, columns: tuple[str, ...]) -> Measure:
    """The chance that the cross-fitted propensity ranks one of the group above one of the
    reference, with the interval of DeLong and others (1988). At ½ the columns tell nothing."""

    def measure() -> Measure:
        if too_few := pair.too_few(among):
            return pair.row("", (None, too_few))
        sample = pair.sample(among)
        side, rank = sample.group, np.unique(sample.relative_odds(columns), return_inverse=True)[1]
        reference, group = (np.bincount(rank, sample.weight * (side == s)) for s in (False, True))
        reference, group = reference / reference.sum(), group / group.sum()
        # Each person's share of the pairs that are ranked rightly, with ties as halves.
        above, below = reference.cumsum() - reference / 2, 1 - group.cumsum() + group / 2
        estimate = pair.gap(among, np.where(side, above[rank], -below[rank]))
        auc, low, high = np.clip(
            np.subtract(estimate.interval(), estimate.value / 2), 0, 1
        ).tolist()
        return pair.row("", (estimate, None))._replace(estimate=auc, low=low, high=high)

    return pair.samples.once((digest(among), columns), measure)._replace(measure=name)
