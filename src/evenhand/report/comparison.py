"""The results as one short table of plain text."""

from evenhand.model.measure import Measure
from evenhand.report.claims import known, screen
from evenhand.report.effects import MAIN, PARTS
from evenhand.report.units import COUNT, PERCENT, POINTS, RATIO, Unit, p_text
from evenhand.report.view import View

TextRow = dict[str, str]


def compares_subjects(view: View) -> bool:
    """Whether there is more to compare than the groups of the audited subject."""
    return any(name != view.lead and s.kind != "outcome" for name, s in view.subjects.items())


def by_group(view: View, attribute: str, most: int | None = None) -> list[TextRow]:
    """Of more than `most` groups, the lowest below the screen are kept, and then the largest."""

    def importance(rate: Measure) -> tuple[float, float]:
        ratio = view.beside(rate, "impact_ratio")
        return 1 - ratio.estimate if screen(ratio) == "below" else 0, view.people(rate)

    subject, rows = view.lead, []
    rates = view.ranked(subject, attribute)
    kept = {rate.group for rate in sorted(rates, key=importance, reverse=True)[:most]}
    for rate in (rate for rate in rates if rate.group in kept):
        ratio = view.beside(rate, "impact_ratio")
        row = {
            "group": rate.group + " *" * view.is_small(rate),
            "people": _value(view.beside(rate, "people"), COUNT),
            view.rate_name(subject): _with_interval(rate, view.level(subject)),
            "ratio" if subject not in view.chances else "impact ratio": _with_interval(
                ratio, RATIO
            ),
            "four fifths": "" if subject not in view.chances else screen(ratio),
            "p": p_text(ratio.p_value),
        }
        rows.append(row)
    return filled(rows)


def by_subject(view: View, attribute: str) -> list[TextRow]:
    """For each subject, the group that is farthest from parity."""
    rows = []
    for subject in view.subjects:
        ratio, unit = view.farthest(subject, attribute), view.difference(subject)
        row = {
            "subject": subject,
            "group": ratio.group + " *" * view.is_small(ratio),
            "accuracy": _value(view.row(subject, "accuracy"), PERCENT),
            "disparate impact": _with_interval(ratio, RATIO),
            "gap": _value(view.beside(ratio, "parity_difference"), unit),
            "adjusted": _value(view.beside(ratio, "adjusted_gap"), unit),
            "eq. opp.": _value(view.beside(ratio, "equal_opportunity_difference"), POINTS),
        }
        rows.append(row | {PARTS[m].name: _value(view.beside(ratio, m), unit) for m in MAIN})
    return filled(rows)


def filled(rows: list[TextRow]) -> list[TextRow]:
    """The rows without the columns that are empty in all of them."""
    used = [title for title in rows[0] if any(row[title] for row in rows)] if rows else []
    return [{title: row[title] for title in used} for row in rows]


def _value(row: Measure, unit: Unit) -> str:
    return unit(row.estimate) if known(row) else "n/a" if row.reason else ""


def _with_interval(row: Measure, unit: Unit) -> str:
    return f"{_value(row, unit)} ({span})" if (span := unit.span(row)) else _value(row, unit)
