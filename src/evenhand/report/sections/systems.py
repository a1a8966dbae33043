"""Individual fairness, of decisions and of the systems that they are part of."""

from collections.abc import Iterator
from functools import partial
from math import isinf, isnan
from operator import attrgetter

from evenhand.individual.details import Bounds, CheckDetails
from evenhand.report.blocks import Block, Cell, Column, Listing, Notes, Part, Picture, Table, words
from evenhand.report.charts.pairs import pairs
from evenhand.report.charts.svg import BLUE, RED
from evenhand.report.findings.systems import FAIRNESS_TONES
from evenhand.report.system_words import REMEDIES, advice, description, kinds, setting, summary
from evenhand.report.units import AMOUNT, COUNT, IN_POINTS, PERCENT, POINTS, Unit, series
from evenhand.report.view import View
from evenhand.systems.details import SystemDetails

SCALE = Unit(1, 2, landmarks=(0, 1))
VALUES = {
    "selection_rate": ("Selected", PERCENT, POINTS),
    "slots_filled": ("Slots filled", PERCENT, POINTS),
    "expected_utility": ("Expected utility", AMOUNT, Unit(signed=True)),
}
MEANING = (
    "The distance between two people says how unlike they are, as the points by which their "
    "chances may differ. A decision or system is individually fair if no two people's chances "
    "differ by more. The distance is the study's choice, and its scale decides the verdict.",
    "Every pair of the measured people is checked, so these figures have no sampling interval. "
    "They say nothing of other people.",
)


def systems(view: View) -> Part:
    composition = view.measured.composition
    checked = composition.checked
    decisions = [_folded(name, checked[name]) for name in view.decisions if name in checked]
    shown = {
        n: own for n, own in composition.systems.items() if own.verdict or not own.settings.stages
    }
    blocks: list[Block] = [
        Notes("", MEANING if checked else ()),
        _overview(view),
        *(_system(view, name, system) for name, system in shown.items()),
        Part("The decisions by themselves", decisions),
    ]
    if shown:
        return Part("Does fairness survive the system?", blocks)
    return Part("Are similar people treated alike?", blocks)


def _verdict(verdict: str) -> Cell:
    return Cell(verdict, tone=FAIRNESS_TONES[verdict])


def _bounds(title: str, values: list[Bounds], unit: Unit, hint: str = "") -> Column:
    def written(value: Bounds) -> str:
        if isinf(value.low):
            return "no scale will do"
        return unit(value.low) if value.is_exact else f"{unit(value.low)} to {unit(value.high)}"

    return Column(title, [Cell(written(value)) for value in values], hint, numeric=True)


def _overview(view: View) -> Table:
    checked = view.measured.composition.checked
    checks = checked.values()
    return Table(
        "Individual fairness",
        "The excess is how far a pair's difference in chance goes beyond their distance; both are "
        "then in violation. The fair scale is the factor by which all distances would have to grow "
        "for the subject to be fair.",
        [
            Column(
                "Subject",
                [Cell(name, f"similar by “{c.similarity}”") for name, c in checked.items()],
            ),
            _bounds("Largest excess", [c.max_excess for c in checks], IN_POINTS, "points"),
            _bounds("People in violation", [c.people_in_violation for c in checks], COUNT),
            _bounds("Fair scale", [c.fair_scale for c in checks], SCALE),
            Column("Verdict", [_verdict(c.verdict) for c in checks]),
        ],
        about=("individuals",),
    )


def _system(view: View, name: str, system: SystemDetails) -> Part:
    checked = view.measured.composition.checked
    subjects = [subject for subject in system.subjects if subject in checked]
    worst = max(subjects, key=lambda subject: checked[subject].max_excess.low, default=None)
    title, unit, _ = VALUES[system.measure]
    value = [] if isnan(system.value) else [f"{title}: {unit(system.value)}."]
    blocks: list[Block] = [Notes("", [*description(system), *value, *system.notes])]
    if worst:
        blocks += _check(worst, checked[worst])
    blocks += [_folded(subject, checked[subject]) for subject in subjects if subject != worst]
    if system.verdict != "fair":
        said = " ".join(advice(system))
        mend = Notes("What would mend it", [said] if said else [])
        blocks += [_origins(system), _alternatives(system), mend, _settings(system)]
    verdict = system.verdict or "not checked: it has no similarity"
    return Part(name, blocks, system.verdict == "fair", verdict)


def _folded(name: str, check: CheckDetails) -> Part:
    return Part(name, list(_check(name, check)), folded=True, summary=check.verdict)


def _check(name: str, check: CheckDetails) -> Iterator[Block]:
    marks = [(own.distance, own.higher.chance - own.lower.chance) for own in check.contrasts]
    unfair = check.verdict == "unfair"
    yield Picture(
        f"Difference in chance against distance: {name}",
        "Each dot is a sampled pair of people; any above the line is treated too differently."
        + " Numbers mark the average pair of each kind in the table below." * bool(marks),
        partial(pairs, check.pairs, marks),
        [(BLUE, "within their distance"), *([(RED, "beyond it")] if unfair else [])],
        [summary(check)],
        about=("pairs", name),
    )
    yield _contrasts(check)
    table = Table(
        "",
        "The same check with every distance multiplied by the scale.",
        [
            words("Scale", (f"× {scaled.scale:g}" for scaled in check.scaled)),
            _bounds("Largest excess", [s.max_excess for s in check.scaled], IN_POINTS, "points"),
            _bounds("People in violation", [s.people_in_violation for s in check.scaled], COUNT),
            Column("Verdict", [_verdict(scaled.verdict) for scaled in check.scaled]),
        ],
    )
    yield Part("How the verdict moves with the scale", [table], folded=True)


def _contrasts(check: CheckDetails) -> Table:
    found = check.contrasts
    lower, higher = (
        [
            Cell(f"People {kinds(own)[at]}", f"chance {PERCENT(own_side(own).chance)}")
            for own in found
        ]
        for at, own_side in enumerate((attrgetter("lower"), attrgetter("higher")))
    )
    return Table(
        "Who is treated differently",
        "What tells apart the two people of a pair whose chances differ by more than their "
        f"distance in {series(check.columns, 8)}. The figures are averages over a sample of such "
        "pairs, and one pair can be of several kinds.",
        [
            words("Kind", map(str, range(1, len(found) + 1))),
            Column("Lower chance", lower),
            Column("Higher chance", higher),
            Column("Distance", [Cell(IN_POINTS(own.distance)) for own in found], "points", True),
        ],
    )


def _origins(system: SystemDetails) -> Table:
    origins = system.origins.values()
    parts = (
        ", ".join(f"{part} is {verdict}" for part, verdict in o.parts.items()) for o in origins
    )
    return Table(
        "Where the unfairness comes from",
        "Inherited excess is already in a part; introduced excess comes from combining the parts.",
        [
            Column("Subject", [Cell(*pair) for pair in zip(system.origins, parts, strict=True)]),
            _bounds("Inherited", [origin.inherited for origin in origins], IN_POINTS, "points"),
            _bounds("Introduced", [origin.introduced for origin in origins], IN_POINTS, "points"),
        ],
    )


def _settings(system: SystemDetails) -> Part:
    lines = [f"{setting(other)}  # {REMEDIES[other.rule]}" for other in system.alternatives]
    return Part("What to write in params.yaml", [Listing("\n".join(lines))] * bool(lines), True)


def _alternatives(system: SystemDetails) -> Table:
    title, unit, change = VALUES[system.measure]
    if not (others := system.alternatives):
        return Table("", "", [])
    names = [Cell("As it is now")]
    names += [Cell(REMEDIES[other.rule].capitalize()) for other in others]
    values = [Cell(unit(value)) for value in (system.value, *(other.value for other in others))]
    changes = [Cell(), *(Cell(change(-other.cost)) for other in others)]
    verdicts = (system.verdict or "undecided", *(other.verdict for other in others))
    return Table(
        "Fair alternatives and their cost",
        "Rules that keep fair parts fair, tried on the same people.",
        [
            Column("Rule", names),
            Column(title, values, numeric=True),
            Column("Change", changes, change.word.strip(), numeric=True),
            Column("Verdict", list(map(_verdict, verdicts))),
        ],
    )
