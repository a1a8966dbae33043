"""How well some columns give a person's group away."""

import numpy as np

from evenhand.effects.pair import GroupPair, digest
from evenhand.groups.placements import placements
from evenhand.model.arrays import Bools
from evenhand.model.measure import Measure


def group_auc(name: str, pair: GroupPair, among: Bools, columns: tuple[str, ...]) -> Measure:
    """The chance that the cross-fitted propensity ranks one of the group above one of the
    reference, with the interval of DeLong and others (1988). At ½ the columns tell nothing."""

    def measure() -> Measure:
        if too_few := pair.too_few(among):
            return pair.row("", (None, too_few))
        sample = pair.sample(among)
        side, one_cell = sample.group, np.zeros(len(sample.group), dtype=np.intp)
        placed = placements(
            sample.relative_odds(columns), side.astype(float), sample.weight, one_cell
        )
        estimate = pair.gap(among, np.where(side, placed, -placed))
        ends = np.subtract(estimate.interval(), estimate.value / 2)
        # A fit to noise can rank new people worse than a coin, but no columns tell less than none.
        auc, low, high = np.clip(ends + max(0.5 - ends[0], 0), 0.5, 1).tolist()
        return pair.row("", (estimate, None))._replace(estimate=auc, low=low, high=high)

    return pair.samples.once((digest(among), columns), measure)._replace(measure=name)
