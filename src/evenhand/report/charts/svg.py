"""SVG elements in which text stays text, and the colours that the charts share."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap, takewhile
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from evenhand.runtime.process import printable

INK, MUTED, GREY, GRID, PAPER = "#1c2530", "#5a6572", "#8d97a3", "#e3e7eb", "#fff"
BLUE, AMBER, RED = "#1d5c9e", "#dd9a1f", "#b8404f"
"""They differ in lightness as well as hue, so that colour-blind readers can tell them apart."""
OCHRE, GREEN, VIOLET, SLATE = "#a86f08", "#1f7a68", "#6b4fa0", "#4a5563"
DARK = {
    INK: "#e6eaee",
    MUTED: "#a3aeba",
    GREY: "#76818d",
    GRID: "#2e3742",
    PAPER: "#14181d",
    BLUE: "#5b9fe3",
    RED: "#e8798a",
    OCHRE: "#dda84a",
    GREEN: "#4fbfa8",
    VIOLET: "#ae93e6",
    SLATE: "#8794a3",
}
"""What the page's style sheet puts in each colour's place, for a reader who prefers dark pages."""
ROLES = {"direct": RED, "explaining": BLUE, "proxy": AMBER, "other": GREY}
FONT = "-apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RTL}](?:[{_RTL}\\s\\d\u200c\u200d'/-]*[{_RTL}])?")
WIDE, NARROW = 976, 344
EXCERPT = 640
"""The width of a picture that is shown elsewhere, in a column of text."""
"""A picture is laid out for each width, so that its text keeps its size on a phone."""


def tag(name: str, *children: str, **attributes: str | float | None) -> Markup:
    """An element. All but Markup is escaped, and `stroke_width` is written `stroke-width`."""
    written = "".join(starmap(_attribute, attributes.items()))
    inside = "".join(map(safe, children))
    return Markup(f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>")


def safe(text: str) -> Markup:
    if isinstance(text, Markup):
        return text
    if text.isascii() and text.isprintable():
        return escape(text)
    # Each right-to-left name is isolated, so that it cannot pull its neighbours out of order.
    return escape(RIGHT_TO_LEFT.sub("\u2067\\g<0>\u2069", printable(text)))


@lru_cache(1 << 12, typed=True)
def _attribute(key: str, value: str | float | None) -> str:
    if value is None:
        return ""
    written = safe(value) if isinstance(value, str) else f"{round(value, 2) + 0:g}"
    return f' {key.replace("_", "-")}="{written}"'


def text(
    words: str,
    x: float | str,
    y: float,
    anchor: str | None = None,
    size: float = 12,
    fill: str = MUTED,
    weight: int | None = None,
) -> Markup:
    return tag(
        "text", words, x=x, y=y, text_anchor=anchor, font_size=size, fill=fill, font_weight=weight
    )


def line(
    start: tuple[float | str, float | str],
    end: tuple[float | str, float | str],
    colour: str,
    width: float | None = None,
    dashed: bool = False,
) -> Markup:
    ends = {"x1": start[0], "y1": start[1], "x2": end[0], "y2": end[1]}
    dashes = "4 3" if dashed else None
    return tag("line", **ends, stroke=colour, stroke_width=width, stroke_dasharray=dashes)


def canvas(width: float, height: float, title: str, parts: Iterable[Markup]) -> Markup:
    return tag(
        "svg",
        tag("rect", width="100%", height="100%", fill=PAPER),
        *parts,
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        font_family=FONT,
        role="img",
        aria_label=title,
    )


def standalone(svg: Markup) -> str:
    """A canvas as a file of its own."""
    return str(svg).replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


def width_of(words: str, size: float = 12) -> float:
    """A generous guess, since the reader's font is not known."""
    return size * sum(
        1.0 if c in "mwMW@%" or east_asian_width(c) in "WF" else 0.72 if c.isupper() else 0.58
        for c in printable(words)
    )


def fitted(words: str, room: float, size: float = 12) -> str:
    """The words, without their middle if they would not fit."""
    shown, kept = words, min(len(words) // 2, int(room / size))
    while kept > 1 and width_of(shown, size) > room:
        kept -= 1
        shown = f"{words[:kept]}…{words[-kept:]}"
    return shown


def fitted_apart(labels: Iterable[str], room: float, size: float = 12) -> dict[str, str]:
    """Each label fitted. Those that would read the same show where they differ, or a number."""
    cut = {label: fitted(label, room, size) for label in labels}
    for shown in [shown for shown, times in Counter(cut.values()).items() if times > 1]:
        alike = [label for label in cut if cut[label] == shown]
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))
        start = max(0, len(list(shared)) - 3)
        cut |= {label: fitted("…" + label[start:], room, size) for label in alike}
    times = Counter(cut.values())
    return {
        label: fitted(f"{number}: {shown}", room, size) if times[shown] > 1 else shown
        for number, (label, shown) in enumerate(cut.items(), 1)
    }
