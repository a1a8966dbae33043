"""Rates by group and intersection, in the shape of a bias audit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.model.catalogue import CATALOGUE, FOUR_FIFTHS
from evenhand.model.comparators import SMALL_SHARE
from evenhand.model.measure import Measure
from evenhand.report.blocks import (
    Block,
    Cell,
    Column,
    Notes,
    Part,
    Table,
    dots,
    exact,
    figures,
    plotted,
)
from evenhand.report.claims import Tone, known, screen
from evenhand.report.sections.pay import medians
from evenhand.report.sections.probabilities import two_estimates
from evenhand.report.units import COUNT, RATIO, TENTHS, counted, named, p_clause, p_text, series
from evenhand.report.view import FEW_GROUPS, View

OPEN_RATES = 60
MOST_ROWS = 700
"""Rows, over all the other subjects, past which an attribute is left to measures.csv."""
SMALL = f"under {SMALL_SHARE:.0%} of people"
SCREEN = (
    "The four-fifths rule is a screen, not a legal finding. It looks at the observed ratio, and a "
    "gap can matter and still clear it.",
    "Whether chance explains a gap is a second question. The p-value is the chance of a gap this "
    "large between two groups that are treated alike; the findings allow for how many are tested.",
)
ERROR_GAPS = (
    "Against the reference, equal opportunity is the gap in the true positive rate, and predictive "
    "parity in precision. Equalized odds is the larger gap of the two positive rates, either way."
)


def groups(view: View) -> Part:
    lead, others = view.lead, [name for name in view.subjects if name != view.lead]
    sizes = {name: len(view.by_group(lead, "people", name)) for name in view.references}
    brief = [name for name, size in sizes.items() if size * len(others) <= MOST_ROWS]
    long = series(name for name in sizes if name not in brief)
    rest: list[Block] = [
        Part(name, list(_tables(view, name, brief)), folded=True, summary=view.describe(name))
        for name in others
    ]
    rest.append(Notes("", [f"Their figures by {long} are in measures.csv."] if long else []))
    blocks = [
        *_tables(view, lead, list(sizes)),
        Notes(
            "Reading these figures",
            [*SCREEN[lead not in view.chances :], *view.subjects[lead].notes],
        ),
        Part("The same tables for the other subjects", rest),
    ]
    return Part("Is there a gap?", blocks, summary=f"For {view.introduce(lead)}.")


def _tables(view: View, subject: str, attributes: Sequence[str]) -> Iterator[Block]:
    for attribute in attributes:
        yield _folded_past(OPEN_RATES, _rates(view, subject, attribute))
        yield two_estimates(view, subject, attribute)
        if attribute in view.study.data.probable:
            continue  # the other tables need each person's group
        yield Part(
            f"The figures that courts use, by {attribute}",
            [_counts(view, subject, attribute)],
            True,
        )
        names = group_names(view, view.ranked(subject, attribute))
        yield from (_folded_past(FEW_GROUPS, t) for t in medians(view, subject, attribute, names))
        yield _folded_past(FEW_GROUPS, _errors(view, subject, attribute))


def _folded_past(most: int, table: Table) -> Block:
    if len(table.rows) <= most:
        return table
    return Part(
        table.title,
        [replace(table, title="", about=())],
        True,
        counted(len(table.rows), "group"),
        table.about,
    )


def group_names(view: View, rows: Sequence[Measure]) -> Column:
    def cell(row: Measure) -> Cell:
        is_reference = row.group == view.references[row.attribute]
        flags = (SMALL,) if view.is_small(row) else ()
        return Cell(row.group, "reference" if is_reference else "", flags=flags)

    return Column("Group", list(map(cell, rows)))


def _rates(view: View, subject: str, attribute: str) -> Table:
    levels = view.ranked(subject, attribute)
    people, gaps, ratios = (
        [view.beside(row, measure) for row in levels]
        for measure in ("people", "parity_difference", "impact_ratio")
    )
    against = next((f"against {named(row.versus)}" for row in ratios if known(row)), "")
    is_amount, name = subject not in view.chances, view.rate_name(subject)
    verdicts = [Cell(screen(r), p_clause(r.p_value), tone=_tone(view, r)) for r in ratios]
    columns = [
        group_names(view, levels),
        figures("People", people, COUNT),
        *selected(view, people, levels),
        figures("Gap", gaps, view.difference(subject), view.difference_name(subject)),
        plotted(name[0].upper() + name[1:], levels, view.level(subject)),
        plotted(
            "Ratio" if is_amount else "Impact ratio",
            ratios,
            RATIO,
            dots(ratios),
            hint=against,
            guides=[] if is_amount else [FOUR_FIFTHS],
        ),
        p_values("Chance", ratios) if is_amount else Column("Screen", verdicts, "four fifths"),
    ]
    guide = (
        f"The gap is against the reference; the ratio is against {view.comparator_name(subject)}"
        + " of those that are not very small" * (view.study.data.comparator != "highest")
        + f"{'' if is_amount else ', with a dashed line at four fifths'}. "
        "Whiskers are 95% intervals."
    )
    title = f"{name[0].upper()}{name[1:]} by {attribute}"
    return Table(
        title, guide, columns, left_out(view, subject, attribute), ("rates", subject, attribute)
    )


def _tone(view: View, ratio: Measure) -> Tone:
    if screen(ratio) == "below":
        return "bad" if view.is_significant(ratio) else "unsure"
    if screen(ratio) == "unclear":
        return "unsure"
    return "good" if ratio.low >= FOUR_FIFTHS else "plain"


def p_values(title: str, rows: Sequence[Measure]) -> Column:
    return Column(
        title, [exact(p_text(row.p_value), row.p_value) for row in rows], "p-value", numeric=True
    )


def _counts(view: View, subject: str, attribute: str) -> Table:
    groups = view.ranked(subject, attribute)

    def of(measure: str) -> list[Measure]:
        return [view.beside(row, measure) for row in groups]

    return Table(
        "",
        "Against the reference. Courts have taken two or three standard deviations as more than "
        "chance. The shortfall is how many more of a group would be selected at the overall rate.",
        [
            group_names(view, groups),
            figures("Odds ratio", of("odds_ratio"), RATIO),
            figures("Standard deviations", of("standard_deviations"), TENTHS),
            p_values("Chance", of("parity_difference")),
            figures("Shortfall", of("shortfall"), TENTHS, "people"),
        ],
    )


def selected(view: View, people: Sequence[Measure], rates: Sequence[Measure]) -> Iterator[Column]:
    """How many are selected, where that is a count: not with weights, chances or amounts."""
    counts = [
        n.estimate * rate.estimate if known(rate) else 0
        for n, rate in zip(people, rates, strict=True)
    ]
    subject = rates[0].subject
    decision = view.study.decisions.get(subject)
    whole = all(abs(count - round(count)) < 1e-6 for count in counts)
    by_chance = decision and (decision.randomized or decision.probability)
    whole &= rates[0].attribute not in view.study.data.probable
    if whole and not (
        view.study.data.weight or view.study.data.id or subject not in view.chances or by_chance
    ):
        title = "Favourable" if view.subjects[subject].kind == "outcome" else "Selected"
        yield Column(
            title,
            [
                exact(COUNT(n) * known(rate), round(n), COUNT)
                for n, rate in zip(counts, rates, strict=True)
            ],
            numeric=True,
        )


def left_out(view: View, subject: str, attribute: str) -> list[str]:
    unknown = view.row(subject, "people_unknown_group", attribute)
    blank = view.row(subject, "people_left_out")
    kind = "outcome" if view.subjects[subject].kind == "outcome" else "decision"
    people = counted(unknown.estimate, "person", "people")
    why = "who did not reach this stage" if blank.has("not_reached") else f"whose {kind} is blank"
    also = f", and {counted(blank.estimate, 'person', 'people')} {why}"
    return [
        f"Not in this table: {people} whose {attribute} is unknown{also * bool(blank.estimate)}."
    ]


def _errors(view: View, subject: str, attribute: str) -> Table:
    """A column for every measure of the catalogue that is judged against the outcome."""
    groups = view.ranked(subject, attribute)
    columns = [
        figures(
            entry.label.capitalize(),
            (view.beside(row, entry.name) for row in groups),
            view.unit(subject, entry.name),
            {"points": "gap, points", "size": "size, points"}.get(entry.unit, ""),
        )
        for entry in CATALOGUE.values()
        if entry.needs == ("outcome",)
    ]
    return Table(
        f"Error rates by {attribute}",
        "The true and false positive rates are the shares selected among people with, and without, "
        "the favourable outcome. Precision is the share of the selected who have it.",
        [group_names(view, groups), *columns],
        [ERROR_GAPS],
        ("errors", subject, attribute),
    )
