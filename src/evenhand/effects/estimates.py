"""An estimate with each person's influence on it, from which its interval follows."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, sqrt

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.intervals import LEVEL, Interval, Z

ROUNDING = 1e-7
"""An effect and an error that are both under this share of the subject's size are an exact 0."""
SKEW = Z**2 / 3 + 1 / 6
"""How many people's worth the centre of a rare rate's interval moves (Cai 2005). Wilson's Z² / 2
moves it too far, so that the misses all fall on one side."""


@dataclass(frozen=True)
class EffectEstimate:
    value: float
    influence: Floats
    """Each person's weight times their centred score. The squares sum to the variance."""
    size: float = 1.0
    """The root mean square of the subject's values, which rounding errors grow with."""
    allowance: float = 0.0
    """More variance for a 0/1 subject, as in Wilson's interval."""
    shift: float = 0.0
    """How far the interval's centre lies from the estimate, for a 0/1 subject."""

    def __add__(self, other: "EffectEstimate") -> "EffectEstimate":
        """Paired: the same people are behind both."""
        return EffectEstimate(
            self.value + other.value,
            self.influence + other.influence,
            max(self.size, other.size),
            max(self.allowance, other.allowance),
        )

    def __mul__(self, factor: float) -> "EffectEstimate":
        value, influence = self.value * factor, self.influence * factor
        return EffectEstimate(value, influence, self.size, self.allowance * factor**2)

    def __sub__(self, other: "EffectEstimate") -> "EffectEstimate":
        return self + other * -1

    def for_rate(self, rate: float, weights: Floats) -> "EffectEstimate":
        """Allowance and shift for Σ weights · values, whose values are 0 or 1 at about this rate.

        A few people who all had one result must not look certain. And the variance of a rare
        result grows with its rate, so the interval reaches farther that way.
        """
        if not (squares := weights**2).any():
            return self
        inverse_sizes = np.array([squares @ (weights > 0), squares @ (weights < 0)])
        allowance = float((Z / 2) ** 2 * inverse_sizes @ inverse_sizes)
        shift = SKEW * (1 - 2 * rate) * (squares @ weights) / squares.sum()
        most = SKEW * hypot(*inverse_sizes)
        return replace(self, allowance=allowance, shift=float(np.clip(shift, -most, most)))

    @cached_property
    def error(self) -> float:
        return sqrt(self.influence @ self.influence + self.allowance)

    @cached_property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom: few, if a few people carry the estimate."""
        shares = np.square(self.influence / self.error)
        unevenness = shares @ shares - shares.sum() ** 2 / len(shares)
        return float(min(2 / max(unevenness, 1e-12), len(shares)))

    @property
    def p_value(self) -> float:
        """Of no effect. It is under 5% just when the interval leaves out 0."""
        from scipy.special import stdtr

        value, low, high = self.interval()
        if low == high or not value:
            return float(not value)
        return float(2 * stdtr(self.freedom, -abs(value + self.shift) / self.error))

    def interval(self) -> Interval:
        """Student's."""
        from scipy.special import stdtrit

        noise = ROUNDING * self.size
        if hypot(self.value, self.error) <= noise:
            return Interval(0.0, 0.0, 0.0)
        value = self.value if abs(self.value) > noise * ROUNDING else 0.0
        if self.error <= noise * ROUNDING:
            return Interval(value, value, value)
        half = float(stdtrit(self.freedom, (1 + LEVEL) / 2)) * self.error
        return Interval(value, value + self.shift - half, value + self.shift + half)
