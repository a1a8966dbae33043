"""The parts of a gap, as the report names and colours them."""

from collections.abc import Iterable
from typing import NamedTuple

from evenhand.model.measure import Measure
from evenhand.report.charts.svg import ROLES, SLATE
from evenhand.report.charts.tracks import Mark
from evenhand.report.claims import at_least, at_most, direction, seen_from
from evenhand.report.view import View
from evenhand.study.study import OUTCOME

MATERIAL = 0.02
"""Effects are said to offset each other only if each side is shown to be at least this large."""


class Effect(NamedTuple):
    name: str
    colour: str
    meaning: str


DIRECT = "total_direct_effect"
PARTS = {
    DIRECT: Effect("direct", ROLES["direct"], "through no other column"),
    "explained_effect": Effect("explained", ROLES["explaining"], "through accepted reasons"),
    "proxy_effect": Effect(
        "proxy", ROLES["proxy"], "through columns that are not accepted reasons"
    ),
    "spurious_effect": Effect("spurious", ROLES["other"], "from the covariates; not caused"),
}
"""They add up to the gap."""
TOTAL = "the gap less its spurious part"
MAIN = tuple(PARTS)[:3]


def marks(rows: Iterable[Measure]) -> list[Mark]:
    """Bars from zero, each in its part's colour."""
    colours = {measure: effect.colour for measure, effect in PARTS.items()}
    return [Mark(row.interval, colours.get(row.measure, SLATE), start=0) for row in rows]


def harm_words(view: View, subject: str, group: str) -> str:
    """What the sign of a group's effect means."""
    return {
        "higher": f"Negative is worse for {group}.",
        "lower": f"Lower is better, so positive is worse for {group}.",
        None: f"Negative means that it is lower for {group}.",
    }[view.subjects[subject].better]


def worse_off_first(view: View, row: Measure) -> str:
    """A gap from the side that it harms, as `3 points lower for Female than for Male`."""
    seen = seen_from(row.versus if view.harm(row) < 0 else row.group, row)
    size, way = (
        view.difference(row.subject).size(seen.estimate),
        "lower" if seen.estimate < 0 else "higher",
    )
    return f"{size} {way} for {view.name(row, seen.group)} than for {view.name(row, seen.versus)}"


def offsetting(view: View, gap: Measure) -> tuple[Measure, Measure] | None:
    """The largest effects each way, if a mitigation narrows a gap and they cancel within it."""
    if direction(view.firm(view.beside(gap, "improvement:disparate_impact"))) <= 0:
        return None
    caused = [view.firm(view.beside(gap, measure)) for measure in MAIN]
    up, down = (
        max(
            (row for row in caused if direction(row) == way and at_least(row) >= MATERIAL),
            key=at_least,
            default=None,
        )
        for way in (1, -1)
    )
    return (view.beside(up), view.beside(down)) if up and down else None


def raises_proxy(view: View, gap: Measure) -> bool:
    """Whether a subject's proxy effect is shown to be larger than the outcome's."""
    if OUTCOME not in view.chances:
        return False
    own, base = (
        view.firm(view.beside(gap, "proxy_effect", name)) for name in (gap.subject, OUTCOME)
    )
    # The paired interval is the sharper test, but only where both effects point the same way.
    change = view.firm(view.beside(gap, "change:proxy_effect"))
    paired = direction(own) == direction(base) == -direction(change) != 0
    return paired or at_least(own) > at_most(base)
