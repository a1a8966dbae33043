"""One page to publish, with what New York City's Local Law 144 lists for a bias audit."""

from collections.abc import Iterator

from evenhand.model.comparators import SMALL_SHARE
from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Notes, Part, Table, exact, words
from evenhand.report.claims import known
from evenhand.report.sections.groups import left_out, selected
from evenhand.report.units import COUNT, RATIO, Unit, counted, series, upper_first
from evenhand.report.view import View
from evenhand.study.study import OUTCOME

NOT_GIVEN = "not given"
SMALL = "*"


def summary(view: View) -> Part:
    if not (about := view.study.about) or not about.asks_for_summary:
        return Part("")
    subject = about.subject or (
        view.lead if view.lead != OUTCOME else [*view.decisions, OUTCOME][0]
    )
    people = counted(view.row(subject, "people").estimate, "person", "people")
    people += ", held out from training" * view.subjects[subject].held_out
    people += f", weighted by {view.study.data.weight}" * bool(view.study.data.weight)
    facts = {
        "Date of the audit": about.date,
        "Auditor": about.auditor,
        "Tool": about.tool,
        "In use since": about.in_use_since,
        "Source of the data": about.source,
        "Period of the data": about.period,
        "Measured": f"{view.introduce(subject)}, on {people}",
    }
    blocks: list[Block] = [
        Table("", "", [words("", facts), words("", (f or NOT_GIVEN for f in facts.values()))]),
        *(_rates(view, subject, attribute) for attribute in view.references),
        Notes("", list(_notes(view, subject))),
    ]
    return Part("Summary of results", blocks)


def _rates(view: View, subject: str, attribute: str) -> Table:
    levels = view.by_group(subject, view.rate(subject), attribute)
    people, ratios = ([view.beside(row, m) for row in levels] for m in ("people", "impact_ratio"))
    comparator = next((row.versus for row in ratios if known(row)), "")

    def column(title: str, rows: list[Measure], unit: Unit) -> Column:
        cells = (exact(unit(row.estimate) * known(row), row.estimate, unit) for row in rows)
        return Column(title, [c if c.text else Cell("–") for c in cells], numeric=True)

    name = view.rate_name(subject)
    columns = [
        words(attribute, (row.group + f" {SMALL}" * view.is_small(row) for row in levels)),
        column("People", people, COUNT),
        *selected(view, people, levels),
        column(upper_first(name), levels, view.level(subject)),
        column("Impact ratio" if subject in view.chances else "Ratio", ratios, RATIO),
    ]
    against = f"Ratios are against {comparator}. " * bool(comparator)
    return Table("", "", columns, [against + " ".join(left_out(view, subject, attribute))])


def _notes(view: View, subject: str) -> Iterator[str]:
    data = view.study.data
    rows = [row for name in view.references for row in view.by_group(subject, "people", name)]
    yield (
        f"A ratio is a group's {view.rate_name(subject)} over that of "
        + view.comparator_name(subject)
        + " among those that are not very small" * (data.comparator != "highest")
        + "."
    )
    if any(map(view.is_small, rows)):
        yield f"{SMALL} Under {SMALL_SHARE:.0%} of the people, so chance can move its figures far."
    if not all(known(view.beside(row, "impact_ratio")) for row in rows):
        yield (
            f"– No figure: it is withheld for the privacy of a group of under {data.min_group} "
            "people, or there is no rate to divide by."
        )
    for name in data.probable:
        yield f"{name} is known only as probabilities. Its figures are regression estimates."
    if data.where:
        yield f"Only some of the table's rows were audited, chosen by {', '.join(data.where)}."
    if view.segments:
        yield f"Pooling every {series(data.segment_nouns)}, as here, can hide a gap or make one."
    yield from view.subjects[subject].notes
    yield "These are the observed figures, and no legal finding. The full report weighs chance."
