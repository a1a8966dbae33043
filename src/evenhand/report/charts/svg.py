"""SVG elements in which text stays text, and the colours that the charts share."""

from collections.abc import Iterable
from unicodedata import east_asian_width

from markupsafe import Markup, escape

from evenhand.runtime.process import printable

INK, MUTED, GREY, GRID, PAPER = "#1c2530", "#5a6572", "#8d97a3", "#e3e7eb", "#fff"
BLUE, AMBER, RED = "#1d5c9e", "#dd9a1f", "#b8404f"
"""They differ in lightness as well as hue, so that colour-blind readers can tell them apart."""
ROLES = {"direct": RED, "explaining": BLUE, "proxy": AMBER, "other": GREY}
FONT = "-apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
WIDE, NARROW = 976, 344
"""A picture is laid out for each width, so that its text keeps its size on a phone."""


def tag(name: str, *children: str, **attributes: str | float | None) -> Markup:
    """An element. All but Markup is escaped, and `stroke_width` is written `stroke-width`."""
    written = "".join(
        f' {key.replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(map(safe, children))
    return Markup(f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>")


def safe(text: str) -> Markup:
    if isinstance(text, Markup):
        return text
    return escape(text if text.isprintable() else printable(text))


def _value(value: str | float) -> str:
    return safe(value) if isinstance(value, str) else f"{round(value, 2):g}"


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
