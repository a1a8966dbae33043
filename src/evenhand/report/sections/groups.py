"""Rates by group and intersection, in the shape of a bias audit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenhand.model.catalogue import CATALOGUE, FOUR_FIFTHS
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
from evenhand.report.sections.layout import (
    by_attribute,
    clearest_first,
    group_names,
    of_whom,
    other_subjects,
    p_values,
)
from evenhand.report.sections.pay import medians
from evenhand.report.sections.probabilities import two_estimates
from evenhand.report.units import COUNT, RATIO, TENTHS, counted, p_clause, series, upper_first
from evenhand.report.view import View

MOST_ROWS = 700
"""Rows, over all the other subjects, past which an attribute is left to measures.csv."""
SCREEN = (
    "The four-fifths rule is a screen, not a legal finding. It looks at the observed ratio, and a "
    "gap can matter and still clear it.",
    "A gap can arise by chance. The p-value is the chance of a gap this large between two "
    "groups that are treated alike; the findings allow for how many are tested.",
)
ERROR_GAPS = (
    "Against the reference, equal opportunity is the gap in the true positive rate, and predictive "
    "parity in precision. Equalized odds is the larger gap of the two positive rates, either way."
)


def groups(view: View) -> Part:
    lead, others = view.lead, len(view.subjects) - 1
    sizes = {name: len(view.by_group(lead, "people", name)) for name in view.references}
    brief = [name for name, size in sizes.items() if size * others <= MOST_ROWS]
    long = series(name for name in sizes if name not in brief)
    blocks = [
        *by_attribute(view, _tables, lead, sizes),
        Notes(
            "Reading these figures",
            [*SCREEN[lead not in view.chances :], *view.subjects[lead].notes],
        ),
        other_subjects(view, _tables, brief),
        Notes("", [f"The other subjects' figures by {long} are in measures.csv."] * bool(long)),
    ]
    return Part("Is there a gap?", blocks, summary=f"For {view.introduce(lead)}.")


def _tables(view: View, subject: str, attribute: str) -> Iterator[Block]:
    levels = view.ranked(subject, attribute)
    leading = _leading(view, levels)
    yield replace(_rates(view, subject, attribute), leading=leading, prints_whole=True)
    yield replace(two_estimates(view, subject, attribute), leading=leading)
    if attribute in view.study.data.probable:
        return  # the other tables need each person's group
    counts = replace(_counts(view, subject, attribute), leading=leading)
    yield Part(f"The figures that courts use, by {attribute}", [counts], folded=True)
    names = group_names(view, levels)
    for table in (*medians(view, subject, attribute, names), _errors(view, subject, attribute)):
        yield replace(table, leading=leading)


def _leading(view: View, levels: Sequence[Measure]) -> list[int]:
    """The groups that others are compared with, and then the clearest gaps."""
    gaps, ratios, missed = (
        [view.beside(row, measure) for row in levels]
        for measure in ("parity_difference", "impact_ratio", "equal_opportunity_difference")
    )
    bases = {row.versus for row in (*gaps, *ratios)}
    first = [index for index, row in enumerate(levels) if row.group in bases]
    others = (
        i for i in range(len(levels)) if any(map(view.is_significant, (ratios[i], missed[i])))
    )
    return list(dict.fromkeys((*first, *clearest_first(view, gaps), *others)))


def _rates(view: View, subject: str, attribute: str) -> Table:
    levels = view.ranked(subject, attribute)
    people, gaps, ratios = (
        [view.beside(row, measure) for row in levels]
        for measure in ("people", "parity_difference", "impact_ratio")
    )
    against = next((f"against {view.group(row, row.versus)}" for row in ratios if known(row)), "")
    is_amount, name = subject not in view.chances, view.rate_name(subject)
    verdicts = [Cell(screen(r), p_clause(r.p_value), tone=_tone(view, r)) for r in ratios]
    columns = [
        group_names(view, levels),
        figures("People", people, COUNT),
        *selected(view, people, levels),
        figures("Gap", gaps, view.difference(subject), view.difference_name(subject)),
        plotted(upper_first(name), levels, view.level(subject)),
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
        "The gap is against the reference group; the ratio is against "
        + view.comparator_name(subject)
        + " of those that are not very small" * (view.study.data.comparator != "highest")
        + f"{'' if is_amount else ', with a dashed line at four fifths'}. "
        "Whiskers are 95% intervals."
    )
    title = f"{upper_first(name)}{of_whom(view, subject)} by {attribute}"
    return Table(
        title, guide, columns, left_out(view, subject, attribute), ("rates", subject, attribute)
    )


def _tone(view: View, ratio: Measure) -> Tone:
    if screen(ratio) == "below":
        return "bad" if view.is_significant(ratio) else "unsure"
    if screen(ratio) == "unclear":
        return "unsure"
    return "good" if ratio.low >= FOUR_FIFTHS else "plain"


def _counts(view: View, subject: str, attribute: str) -> Table:
    groups = view.ranked(subject, attribute)

    def of(measure: str) -> list[Measure]:
        return [view.beside(row, measure) for row in groups]

    return Table(
        "",
        "Against the reference. Courts have taken two or three standard deviations as more than "
        "chance."
        + " The shortfall is how many more of a group would be selected at the overall rate."
        * (subject in view.chances),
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
    absent = [f"{people} whose {attribute} is unknown"]
    absent += [f"{counted(blank.estimate, 'person', 'people')} {why}"] * bool(blank.estimate)
    if not (unknown.estimate or blank.estimate):
        return ["People whose group is unknown: 0."]
    return [f"Not in this table: {', and '.join(absent)}."]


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
        f"Error rates{of_whom(view, subject)} by {attribute}",
        "The true and false positive rates are the shares selected among people with, and without, "
        "the favourable outcome. Precision is the share of the selected who have it.",
        [group_names(view, groups), *columns],
        [ERROR_GAPS],
        ("errors", subject, attribute),
    )
