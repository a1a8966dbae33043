"""The placements of DeLong and others (1988), from which an AUC and its variance follow."""

import numpy as np

from evenhand.model.arrays import Floats, Ints
from evenhand.model.encoding import distinct_rows


def placements(scores: Floats, labels: Floats, weight: Floats, cell: Ints) -> Floats:
    """The share of their cell's people with the other outcome whom each is rightly ranked with.

    A tie is half. Someone whose label is blank counts on neither side.
    """
    first, tie = distinct_rows((cell, scores), len(cell))

    def scoring_lower(label: int) -> Floats:
        own = weight * (labels == label)
        totals, tied = np.bincount(cell, own), np.bincount(tie, own)
        earlier = (totals.cumsum() - totals)[cell[first]]
        return np.asarray((tied.cumsum() - tied / 2 - earlier)[tie] / totals[cell])

    return np.where(labels == 1, scoring_lower(0), 1 - scoring_lower(1))
