"""A gate's rule, and what it found, in the page's words and units."""

from evenhand.model.catalogue import definition_of
from evenhand.report.view import View
from evenhand.results.gates import assess, reason_of


def rule(view: View, name: str) -> str:
    gate = view.study.gates[name]
    entry, unit = definition_of(gate.measure), view.unit(gate.subject, gate.measure)
    label = entry.label if entry and not entry.name.endswith(":") else gate.measure
    label += " effect" * (gate.measure.endswith("_effect") and not label.endswith("effect"))
    limits = (("at least", gate.min), ("at most", gate.max))
    bounds = " and ".join(f"{words} {unit(b)}{unit.word}" for words, b in limits if b is not None)
    whom = f" for {gate.group}" if gate.group else f" by {gate.attribute}" if gate.attribute else ""
    return f"the {label} of {view.title(gate.subject)}{whom} is {bounds}"


def found(view: View, name: str) -> str:
    gate = view.study.gates[name]
    subject = view.subjects[gate.subject]
    facts = assess(gate, view.measured.rows, subject.better, subject.log)
    return reason_of(facts, view.unit(gate.subject, gate.measure).phrase)
