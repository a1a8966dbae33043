"""An axis with round ticks."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, isfinite, log10
from typing import Self

Span = tuple[float, float, float]
"""A value and the two ends of its interval, any of which may be NaN or infinite."""


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def covering(
        cls, estimates: Iterable[Span], also: Iterable[float] = (), margin: float = 0
    ) -> Self:
        """Every value, and every interval but the outliers that would squash the rest."""
        estimates = [estimate for estimate in estimates if isfinite(estimate[0])]
        values = [*(value for value, _, _ in estimates), *filter(isfinite, also)] or [0]
        low, high = min(values), max(values)
        widths = sorted(b - a for _, a, b in estimates if isfinite(b - a)) or [0]
        reach = max((high - low) / 2, 1.5 * widths[(len(widths) - 1) // 2])
        ends = [end for _, *ends in estimates for end in ends if low - reach <= end <= high + reach]
        low, high = min([low, *ends]), max([high, *ends])
        if high - low <= 1e-9 * max(1, abs(high)):
            room = max(abs(high) / 10, 0.01)
            low, high = low - room * bool(low), high + room
        return cls(low - (high - low) * margin, high + (high - low) * margin)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, kept within its ends."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def ticks(self, most: int) -> list[float]:
        power = 10.0 ** floor(log10((self.high - self.low) / most))
        for step in (power, 2 * power, 2.5 * power, 5 * power, 10 * power, 20 * power):
            counts = range(ceil(self.low / step - 1e-9), floor(self.high / step + 1e-9) + 1)
            if len(counts) <= most:
                break
        return [count * step for count in counts]
