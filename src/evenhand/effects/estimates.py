"""An estimate with each person's influence on it, from which its interval follows."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.intervals import LEVEL, Interval

ROUNDING = 1e-13


@dataclass(frozen=True)
class EffectEstimate:
    value: float
    influence: Floats
    """Each person's weight times their centred score. The squares sum to the variance."""
    allowance: float = 0.0
    """More variance for a 0/1 subject, as in Wilson's interval."""

    def __sub__(self, other: "EffectEstimate") -> "EffectEstimate":
        """The paired difference: the same people are behind both."""
        allowance = max(self.allowance, other.allowance)
        return EffectEstimate(self.value - other.value, self.influence - other.influence, allowance)

    @cached_property
    def error(self) -> float:
        return sqrt(self.influence @ self.influence + self.allowance)

    def interval(self) -> Interval:
        """Student's, with Satterthwaite's degrees of freedom: few, if a few people carry it."""
        from scipy.special import stdtrit

        value = self.value if abs(self.value) > ROUNDING else 0.0
        if self.error < ROUNDING:
            return Interval(value, value, value)
        shares = np.square(self.influence / self.error)
        unevenness = shares @ shares - shares.sum() ** 2 / len(shares)
        freedom = min(2 / max(unevenness, 1e-12), len(shares))
        half = float(stdtrit(freedom, (1 + LEVEL) / 2)) * self.error
        return Interval(value, value - half, value + half)
