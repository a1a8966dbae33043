"""A gap that is shown is a Concern even where its size is withheld."""

from collections.abc import Iterable, Iterator

from evenhand.model.measure import Measure
from evenhand.report.claims import known
from evenhand.report.findings.finding import Finding, by, prose, rate_of
from evenhand.report.significance import p_value
from evenhand.report.units import series
from evenhand.report.view import View
from evenhand.results.withholding import as_measured

SHOWN = 4


def withheld_gaps(view: View, subject: str, attribute: str) -> Iterator[Finding]:
    """Those over everyone; and those in segments that no pooled gap speaks for."""
    in_segments = shown_but_withheld(view, view.by_segment(subject, "parity_difference", attribute))
    gaps = shown_but_withheld(view, view.by_group(subject, "parity_difference", attribute)) + [
        gap for gap in in_segments if not agrees_with_pooled(view, gap)
    ]
    if not (shown := sorted(gaps, key=lambda g: (bool(g.segment), -view.harm(g), p_value(g)))):
        return
    gap, *others = shown
    way = "lower" if gap.estimate < 0 else "higher"
    claim = f"the {rate_of(view, subject)} is {way} for {view.name(gap)} than for "
    headline = by(gap, claim + view.name(gap, gap.versus) + view.where(gap))
    own, other = (view.beside(gap, "median", group=group) for group in (gap.group, gap.versus))
    level = view.level(subject)
    medians = f"The median is {level(own.estimate)} against {level(other.estimate)}." * known(own)
    rest = series((view.name(row) + view.where(row) for row in others), SHOWN)
    detail = prose(
        "Chance does not explain it. Its size is withheld: beside the other means, it would give "
        f"away the amounts of fewer than {view.study.data.min_group} people.",
        medians,
        f"The same goes for {rest}." * bool(others),
    )
    about = ("segments" if gap.segment else "rates", subject, attribute)
    brief = prose(headline, medians, "The means are withheld to protect a very small group.")
    yield Finding("gap", "bad", headline, detail, about=about, brief=brief)


def shown_but_withheld(view: View, rows: Iterable[Measure]) -> list[Measure]:
    """As they were measured. Only their direction may be told."""
    return [*filter(view.is_significant, (as_measured(row) for row in rows if not known(row)))]


def agrees_with_pooled(view: View, gap: Measure) -> bool:
    pooled = view.row(gap.subject, "pooled_gap", gap.attribute, gap.group)
    return view.is_significant(pooled) and pooled.estimate * gap.estimate > 0
