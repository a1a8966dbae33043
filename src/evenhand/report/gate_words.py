"""A gate's rule, and what it found, in the page's words and units."""

from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Measure
from evenhand.report.claims import known
from evenhand.report.units import counted, series
from evenhand.report.view import View
from evenhand.results.gates import Assessment, assess
from evenhand.results.notes import note_of
from evenhand.results.withholding import as_measured

LABELS = {"total_direct_effect": "direct effect", "direct_effect": "pure direct effect"}
"""Where the page's name for a measure is not the catalogue's."""
FOUND = {"max_excess": "a largest excess of {}", "people_in_violation": "{} people in violation"}
"""The measures of individual fairness, whose rule is worded without them."""
AT_ZERO = dict.fromkeys(FOUND, "{} treats similar people alike") | {
    "people_left_out": "nobody is left out of {}"
}


def rule(view: View, name: str) -> str:
    gate = view.study.gates[name]
    entry, unit = definition_of(gate.measure), view.unit(gate.subject, gate.measure)
    subject = view.title(gate.subject)
    if gate.measure in AT_ZERO and gate.max == 0:
        return AT_ZERO[gate.measure].format(subject)
    label = entry.label if entry and not entry.name.endswith(":") else gate.measure
    label += " effect" * (gate.measure.endswith("_effect") and not label.endswith("effect"))
    label = "number of " * label.startswith("people") + LABELS.get(gate.measure, label)
    limits = (("at least", gate.min), ("at most", gate.max))
    bounds = " and ".join(f"{words} {unit(b)}{unit.word}" for words, b in limits if b is not None)
    whom = f" for {gate.group}" if gate.group else f" by {gate.attribute}" if gate.attribute else ""
    return f"the {label} of {subject}{whom} is {bounds}"


def found(view: View, name: str, most: int = 3) -> str:
    """The rows that decide the verdict."""
    facts, gate = _assessed(view, name), view.study.gates[name]
    unit = view.unit(gate.subject, gate.measure)

    def stated(row: Measure) -> str:
        if not known(row):
            what = "no estimate" if as_measured(row) is row else "a figure"
            return f"{what}{_whose(view, row)} ({note_of(row)})"
        text = FOUND.get(row.measure, "{}").format(unit.phrase(row)) + _whose(view, row)
        if row.has("mirrored"):
            text += f", which puts {view.name(row, row.versus)} at {unit(1 / row.estimate)}"
        return text

    more = len(facts.decisive) - most
    rows = [*map(stated, facts.decisive[:most]), *[f"and {more} more"] * (more > 0)]
    return facts.mistake or "; ".join(rows) or "no group could be judged"


def is_measured(view: View, name: str) -> bool:
    """Whether the first row that decides the verdict has an estimate."""
    return any(map(known, _assessed(view, name).decisive[:1]))


def unjudged(view: View, *names: str) -> str:
    """A sentence on the groups that these gates could not judge."""
    rows = (row for name in names for row in _assessed(view, name).too_small)
    groups = dict.fromkeys(
        f"{view.group(row)}{view.where(row)} ({counted(row.estimate, 'person', 'people')})"
        for row in rows
    )
    return f"Too small to judge: {series(groups, 4)}." * bool(groups)


def _assessed(view: View, name: str) -> Assessment:
    gate = view.study.gates[name]
    subject = view.subjects[gate.subject]
    return assess(gate, view.measured.rows, subject.better, subject.log)


def _whose(view: View, row: Measure) -> str:
    whose = f" for {view.who(row)}" if row.group else f" by {row.attribute}" * bool(row.attribute)
    return whose + view.where(row)
