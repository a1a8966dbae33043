"""One row of the results, as typed facts. `results/notes.py` turns them into words."""

from collections.abc import Hashable
from math import nan
from typing import NamedTuple

from evenhand.model.intervals import Interval


class Fact(NamedTuple):
    """A caveat, or a reason for having no estimate: its kind, and the values that it is about."""

    kind: str
    values: tuple[tuple[str, Hashable], ...] = ()

    @classmethod
    def of(cls, kind: str, /, **values: Hashable) -> "Fact":
        return cls(kind, tuple(values.items()))


class Measure(NamedTuple):
    """An estimate with its 95% interval, or NaN with the reason.

    Parameters
    ----------
    measure : The measure's name.
    estimate, low, high : The estimate and its interval. With no interval, the value is exact.
    attribute, group : Whom it is about. Both are empty for everyone.
    note : A plugin's own caveat or reason, in words. It is shown, and never read.
    subject : What was measured. The core fills it in.
    segment : The part of the table, such as one department. Empty for all of it.
    versus : The group that `group` is compared with.
    p_value : The chance of a gap this large if there were none.
    flags : Caveats, such as that the group is small.
    reason : Why there is no estimate.

    Examples
    --------
    >>> Measure("my_gap", 0.03, 0.01, 0.05, attribute="sex", group="Female").interval
    Interval(estimate=0.03, low=0.01, high=0.05)
    """

    measure: str
    estimate: float = nan
    low: float = nan
    high: float = nan
    attribute: str = ""
    group: str = ""
    note: str = ""
    subject: str = ""
    segment: str = ""
    versus: str = ""
    p_value: float = nan
    flags: tuple[Fact, ...] = ()
    reason: Fact | None = None

    @classmethod
    def exact(cls, measure: str, value: float, **labels: str) -> "Measure":
        """A count, or another value that has no sampling error."""
        return cls(measure, value, value, value)._replace(**labels)  # type: ignore[arg-type]

    @property
    def interval(self) -> Interval:
        return Interval(self.estimate, self.low, self.high)

    def has(self, kind: str) -> bool:
        """Whether it carries a flag of this kind."""
        return any(flag.kind == kind for flag in self.flags)
