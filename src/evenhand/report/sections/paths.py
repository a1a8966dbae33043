"""A gap split into its paths, and what the split rests on."""

from collections.abc import Iterator

from evenhand.effects.details import Attribute, Comparison
from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Notes, Part, Table, figures, plotted, words
from evenhand.report.charts.tracks import Mark
from evenhand.report.claims import known
from evenhand.report.effects import DIRECT, MAIN, PARTS, TOTAL, harm_words, marks
from evenhand.report.names import labelled, named
from evenhand.report.sections import graphs
from evenhand.report.units import COUNT, PERCENT, counted, series
from evenhand.report.view import View
from evenhand.results.notes import in_words, note_of

WORDS = (
    "A mediator is a column that the protected one may affect, and that may affect the result. "
    "The study accepts some as reasons for a gap (explaining); any other is a proxy.",
    "A covariate is a column that the protected one is taken not to affect. It is adjusted for.",
    "The tiers are the study's order of causes, earliest first.",
)


def paths(view: View) -> Part:
    blocks = list(_blocks(view)) if view.measured.graphs else []
    return Part("Where does it come from?", blocks, summary=f"For {view.introduce(view.lead)}.")


def _blocks(view: View) -> Iterator[Block]:
    attributes, found = view.measured.effects.attributes, view.measured.graphs[0]
    yield Notes("The words used here", WORDS)
    yield graphs.picture(view, found, next(iter(attributes), None))
    yield from graphs.diagnostics(view)
    for attribute in attributes:
        if attribute is not attributes[0]:
            yield graphs.picture(view, found, attribute)
        for index, comparison in enumerate(in_order(view, attribute)):
            split = list(_split(view, attribute, comparison))
            yield from [Part(versus(comparison), split, folded=True)] if index else split
        yield Notes(f"What the split by {attribute.name} assumes", [*_assumed(view, attribute)])
    yield Notes("Also note", [*map(in_words, view.measured.effects.notes)])


def in_order(view: View, attribute: Attribute) -> list[Comparison]:
    """The comparisons, with the clearest gap against a group first, as in the findings."""
    first = view.main_gap(attribute.name).group
    return sorted(attribute.comparisons, key=lambda comparison: comparison.group != first)


def versus(comparison: Comparison) -> str:
    return " against ".join(
        named(g, comparison.attribute) for g in (comparison.group, comparison.reference)
    )


def _split(view: View, attribute: Attribute, comparison: Comparison) -> Iterator[Block]:
    gap = view.row(view.lead, "parity_difference", attribute.name, comparison.group)
    yield waterfall(view, attribute, comparison)
    yield Part("The direct effect's two halves", [_halves(view, attribute, gap)], folded=True)
    sturdiness: list[Block] = [
        _dependence(view, comparison, gap),
        _sensitivity(comparison, gap.subject),
    ]
    yield Part("How sturdy the split is", sturdiness, folded=True)
    table = _overlap(attribute, comparison)
    refused = any(overlap.blamed for overlap in comparison.overlap)
    yield table if refused else Part("Overlap", [table], True, "enough for every effect")


def waterfall(view: View, attribute: Attribute, comparison: Comparison) -> Table:
    gap = view.row(view.lead, "parity_difference", attribute.name, comparison.group)
    labels, rows, bars = [Cell("Whole gap")], [gap], marks([gap])

    def add(label: Cell, row: Measure, start: float, colour: str) -> float:
        ends = (start + row.estimate, start + row.low, start + row.high)
        labels.append(label)
        rows.append(row)
        bars.append(Mark(ends, colour, start, faint=label.minor))
        return ends[0] if known(row) else start

    total = 0.0
    for measure, part in PARTS.items():
        role = {"explained_effect": "explaining", "proxy_effect": "proxy"}.get(measure)
        blocks = [block for block in attribute.paths.blocks if block.role == role]
        meaning = f"through {series(blocks[0].columns)}" if len(blocks) == 1 else part.meaning
        if role and not blocks:
            meaning = f"the study has no {'proxy' if role == 'proxy' else 'accepted reason'}"
        elif measure == "spurious_effect":
            covariates = series(attribute.paths.covariates, 3)
            meaning = f"from {covariates}; not caused by {attribute.name}"
            meaning = meaning if covariates else "there is no covariate"
            if view.beside(gap, measure).has("complete_rows"):
                meaning = f"from {covariates}, and " * bool(covariates) + "from leaving out blanks"
        within = total
        total = add(
            Cell(part.name.capitalize(), meaning), view.beside(gap, measure), total, part.colour
        )
        for block in blocks if len(blocks) > 1 else ():
            label = Cell(f"via {series(block.columns)}", minor=True)
            within = add(label, view.beside(gap, block.measure), within, part.colour)
    unit, hint = view.difference(gap.subject), view.difference_name(gap.subject)
    whole = all(known(view.beside(gap, measure)) for measure in PARTS)
    return Table(
        f"From the gap to its parts: {versus(comparison)}",
        "Each bar starts where the last one ends, and together they reach the dashed line, the "
        f"whole gap. {harm_words(view, gap.subject, view.group(gap))} The parts rest on "
        f"{counted(view.beside(gap, 'people_in_effects').estimate, 'person', 'people')}.",
        [Column("Part", labels), plotted("Difference", rows, unit, bars, hint, [gap.estimate])],
        ["These percentages compound, and so do not add up."] * view.subjects[gap.subject].log
        if whole
        else ["Some parts have no estimate, so the bars do not add up to the gap."],
        ("paths", gap.subject, gap.attribute, gap.group),
    )


def _halves(view: View, attribute: Attribute, gap: Measure) -> Table:
    mix = f"with the mix of {series(attribute.paths.mediators) or 'mediators'} among"
    labels = {
        DIRECT: Cell("Total direct effect", f"{mix} {view.group(gap)}"),
        "direct_effect": Cell("Pure direct effect", f"{mix} {view.reference(gap.attribute)}"),
        "interaction_effect": Cell("Interaction", "the difference between those two"),
    }
    rows, unit = [view.beside(gap, measure) for measure in labels], view.difference(gap.subject)
    return Table(
        "",
        "The first is what the group really bears, and is the sum of the other two.",
        [Column("Part", list(labels.values())), plotted("Difference", rows, unit, marks(rows))],
    )


def _dependence(view: View, comparison: Comparison, gap: Measure) -> Table:
    """The main effects under each order of the mediators and each graph."""
    ranges = {r.effect: r for r in comparison.ranges if r.subject == gap.subject}
    under: dict[str, dict[str, Measure]] = {}
    if ranges:
        under["The order that gives the lowest"] = {name: r.least for name, r in ranges.items()}
        under["The order that gives the highest"] = {name: r.greatest for name, r in ranges.items()}
    for method, row in comparison.under_graphs:
        if row.subject == gap.subject:
            under.setdefault(f"Graph from {method}", {})[row.measure] = row
    under = {
        label: {name: row._replace(note=note_of(row)) for name, row in rows.items()}
        for label, rows in under.items()
    }
    if under:
        under = {"As reported": {measure: view.beside(gap, measure) for measure in MAIN}, **under}
    unit, hint = view.difference(gap.subject), view.difference_name(gap.subject)
    columns = []
    for measure in MAIN:
        effects = [rows.get(measure, view.beside(gap, measure)) for rows in under.values()]
        columns.append(figures(PARTS[measure].name.capitalize(), effects, unit, hint))
    return Table(
        "How much the split depends on the graph",
        "The data cannot always order mediators that share a tier. Trust what holds in every row.",
        [words("Under", under), *columns],
    )


def _sensitivity(comparison: Comparison, subject: str) -> Table:
    found = {s.effect: s for s in comparison.sensitivity if s.subject == subject}
    names = {"total_effect": "Total"} | {m: PARTS[m].name.capitalize() for m in MAIN}
    names = {measure: name for measure, name in names.items() if measure in found}
    labels = [Cell(name, TOTAL if m == "total_effect" else "") for m, name in names.items()]
    return Table(
        "What it would take to erase each effect",
        "The strength of unmeasured cause that would bring it to zero. More is sturdier.",
        [Column("", labels), words("", (in_words(found[m].meaning) for m in names))],
    )


def _overlap(attribute: Attribute, comparison: Comparison) -> Table:
    overlaps, first = comparison.overlap, series(attribute.paths.covariates) or "no column"
    steps = (f"adding {series(o.block.columns)}" if o.block else first for o in overlaps)
    effective = [[Cell(COUNT(o.effective_people[side])) for o in overlaps] for side in (0, 1)]
    verdicts = [
        Cell("too little", f"because of {series(o.blamed)}", tone="bad")
        if o.blamed
        else Cell("enough", tone="good")
        for o in overlaps
    ]
    beyond = [Cell(PERCENT(o.share_beyond)) for o in overlaps]
    return Table(
        "Do the groups overlap?",
        "An effect compares like with like. Where too many people have no counterpart in the "
        "other group, the effects that need one get no number. Effective people is what a group "
        "is worth as a sample once it is weighted to match the other.",
        [
            words("Compared on", steps),
            Column("No counterpart", beyond, numeric=True),
            Column(
                labelled(comparison.reference, attribute.name),
                effective[0],
                "effective people",
                numeric=True,
            ),
            Column(
                labelled(comparison.group, attribute.name),
                effective[1],
                "effective people",
                numeric=True,
            ),
            Column("Overlap", verdicts),
        ],
    )


def _assumed(view: View, attribute: Attribute) -> Iterator[str]:
    covariates, blocks = attribute.paths.covariates, attribute.paths.blocks
    yield "The tiers are right: no column causes one in an earlier tier."
    adjusted = (
        f"Adjusted for: {series(covariates, 12)}." if covariates else "Nothing is adjusted for."
    )
    linked = f"{attribute.name}, the mediators and the result"
    yield f"No unmeasured cause is shared by any two of {linked}. {adjusted}"
    if blocks:
        order = "; then ".join(f"{series(block.columns, 12)} ({block.role})" for block in blocks)
        yield f"A path counts towards its first mediator, in this order: {order}."
    yield (
        "Which mediators are accepted reasons is the study's choice, not a finding. "
        "The direct effect includes every path through a column that the study leaves out."
    )
    if (causal := view.study.causal) and causal.estimator.assumption:
        yield causal.estimator.assumption
    for cause in attribute.hidden:
        first, second = cause.columns
        yield f"In doubt: {cause.method} finds a hidden common cause of {first} and {second}."
