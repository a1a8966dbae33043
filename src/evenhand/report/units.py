"""How numbers and lists are written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import exp, floor, inf, isfinite, isnan, log10

from evenhand.model.catalogue import FOUR_FIFTHS, MeasureUnit
from evenhand.model.measure import Measure


@dataclass(frozen=True)
class Unit:
    factor: float = 1
    decimals: int | None = None
    """None keeps three significant digits, and every digit before the point."""
    sign: str = ""
    """The sign after every number, such as %."""
    word: str = ""
    """The word after a number in a sentence."""
    signed: bool = False
    parity: float = 0
    """The value that means no gap, which every axis shows."""
    landmarks: tuple[float, ...] = (0,)
    """Values that verdicts turn on. A number gets more digits rather than be rounded onto one."""
    shown: Callable[[float], float] = float
    """From a value in the table to the one that is written, such as from a log to an amount."""

    def __call__(self, value: float) -> str:
        if isnan(value):
            return "?"
        value = self.shown(value) * self.factor
        if self.decimals is None and not self.signed and 0 < value < 1e-5:
            return f"{value:.1e}"
        digits = f"{abs(value):,.{self._decimals(value)}f}" if isfinite(value) else "∞"
        lead = "−" if value < 0 else "+" if self.signed else ""
        return f"{lead if digits.strip('0.') else ''}{digits}{self.sign}"

    def _decimals(self, value: float) -> int:
        if self.decimals is None:
            return max(0, 2 - floor(log10(abs(value)))) if abs(value) > 1e-12 else 0
        enough = range(self.decimals, self.decimals + 3)
        return next((n for n in enough if round(value, n) not in self.landmarks), self.decimals)

    def shared_by(self, values: Iterable[float], digits: int = 3) -> "Unit":
        """With the same decimals for all of these amounts: `digits` digits of the largest."""
        sizes = (abs(self.shown(value)) for value in values)
        largest = max((size for size in sizes if 1e-9 < size < inf), default=0)
        if self.decimals is not None or not largest:
            return self
        return replace(self, decimals=max(0, digits - 1 - floor(log10(largest))))

    def tick(self, value: float) -> str:
        """A round number on an axis."""
        value = round(value * self.factor, 12)
        size, suffix = next(s for s in ((1e6, "M"), (1e3, "k"), (1, "")) if s[0] <= abs(value) + 1)
        lead = "−" if value < 0 else "+" if self.signed and value else ""
        return f"{lead}{abs(value) / size:.12g}{suffix}{self.sign}"

    def span(self, row: Measure) -> str:
        """The interval, or nothing for an exact value."""
        if isnan(row.estimate) or row.low == row.high or (isnan(row.low) and isnan(row.high)):
            return ""
        if (row.low, row.high) == (-inf, inf):
            return "unbounded"
        return f"{self(row.low).removesuffix(self.sign)} to {self(row.high)}"

    def phrase(self, row: Measure) -> str:
        """The estimate and its interval, for a sentence."""
        span = self.span(row)
        return f"{self(row.estimate)}{self.word}" + (f" ({span})" if span else "")

    def size(self, value: float) -> str:
        """How large a difference is, for a sentence that gives its direction in words."""
        return f"{replace(self, signed=False, shown=float)(abs(self.shown(value)))}{self.word}"


def _unlog(value: float) -> float:
    return inf if value > 700 else exp(value)


PERCENT = Unit(100, 1, "%", landmarks=(0, 100))
POINTS = Unit(100, 1, word=" points", signed=True)
IN_POINTS = Unit(100, 1, word=" points")
RATIO = Unit(1, 2, parity=1, landmarks=(0, FOUR_FIFTHS, 1 / FOUR_FIFTHS))
RATIO_CHANGE = Unit(1, 2, signed=True)
AUC = Unit(1, 3, landmarks=())
AUC_CHANGE = Unit(1, 4, signed=True)
ODDS = replace(RATIO, shown=_unlog)
"""Log odds, written as an odds ratio."""
COUNT = Unit(1, 0, landmarks=())
TENTHS = Unit(1, 1, landmarks=())
AMOUNT = Unit()
CHANGE = Unit(signed=True)
_SHARED: dict[MeasureUnit, Unit] = {
    "count": COUNT,
    "rate": PERCENT,
    "points": POINTS,
    "size": IN_POINTS,
    "ratio": RATIO,
    "ratio_change": RATIO_CHANGE,
    "number": AMOUNT,
}
UNITS: dict[str, dict[MeasureUnit, Unit]] = {
    "chance": {**_SHARED, "level": PERCENT, "gap": POINTS},
    "amount": {**_SHARED, "level": AMOUNT, "gap": CHANGE},
    "log": {
        **_SHARED,
        "level": Unit(shown=_unlog),
        "gap": Unit(100, 1, "%", signed=True, shown=lambda gap: _unlog(gap) - 1),
    },
}
"""By the subject's scale, how each of the catalogue's units is written."""


def series(names: Iterable[str], most: int = 5) -> str:
    """`a, b and c`; past `most` names, `a, b and 7 more`. Names with commas get semicolons."""
    names = list(names)
    if len(names) > most:
        names = [*names[: max(most - 1, 1)], f"{len(names) - max(most - 1, 1)} more"]
    comma, last = ("; ", "; and ") if any(", " in name for name in names) else (", ", " and ")
    return last.join(filter(None, (comma.join(names[:-1]), *names[-1:])))


def p_clause(p: float) -> str:
    return "" if isnan(p) else f"p {'= ' * (p >= 1e-4)}{p_text(p)}"


def p_text(p: float) -> str:
    """A p-value, with two significant digits."""
    return "" if isnan(p) else "< 0.0001" if p < 1e-4 else f"{p:#.2g}"


def counted(number: float, one: str, many: str = "") -> str:
    return f"{COUNT(number)} {one if number == 1 else many or one + 's'}"


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    """A note with its full stop. Its first letter is left alone, since it may begin a name."""
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."
