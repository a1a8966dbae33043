"""The parts of a gap, as the report names and colours them."""

from collections.abc import Iterable
from typing import NamedTuple

from evenhand.model.measure import Measure
from evenhand.report.charts.svg import ROLES, SLATE
from evenhand.report.charts.tracks import Mark
from evenhand.report.claims import at_least, at_most, direction
from evenhand.report.view import View
from evenhand.study.study import OUTCOME

MATERIAL = 0.02
"""Effects are said to offset each other only if each side is shown to be at least this large."""


class Effect(NamedTuple):
    name: str
    colour: str
    meaning: str


PARTS = {
    "direct_effect": Effect("direct", ROLES["direct"], "through no mediator"),
    "explained_effect": Effect("explained", ROLES["explaining"], "through accepted reasons"),
    "proxy_effect": Effect("proxy", ROLES["proxy"], "through other mediators"),
    "interaction_effect": Effect("interaction", ROLES["other"], "direct and mediated, jointly"),
    "spurious_effect": Effect("spurious", ROLES["other"], "from the covariates; not caused"),
}
"""They add up to the gap."""
TOTAL = "the gap less its spurious part"
MAIN, CAUSED = tuple(PARTS)[:3], tuple(PARTS)[:4]


def marks(rows: Iterable[Measure]) -> list[Mark]:
    """Bars from zero, each in its part's colour."""
    colours = {measure: effect.colour for measure, effect in PARTS.items()}
    return [Mark(row.interval, colours.get(row.measure, SLATE), start=0) for row in rows]


def offsetting(view: View, gap: Measure) -> tuple[Measure, Measure] | None:
    """The largest effects each way, if a mitigation narrows a gap and they cancel within it."""
    if direction(view.firm(view.beside(gap, "improvement:disparate_impact"))) <= 0:
        return None
    caused = [view.firm(view.beside(gap, measure)) for measure in CAUSED]
    # On each side a path is named before the interaction, which is harder to act on.
    up, down = (
        min(
            (row for row in caused if direction(row) == way and at_least(row) >= MATERIAL),
            key=lambda row: (row.measure not in MAIN, -at_least(row)),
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
