"""The gates, the rows that check plugins add, and how the results were made."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Measure
from evenhand.report import gate_words
from evenhand.report.blocks import (
    Block,
    Cell,
    Column,
    Listing,
    Notes,
    Part,
    Table,
    figure,
    figures,
    words,
)
from evenhand.report.findings.finding import prose
from evenhand.report.findings.verdicts import GATE_TONES
from evenhand.report.subgroups import SubgroupRows, subgroups
from evenhand.report.subject_words import method
from evenhand.report.units import (
    AMOUNT,
    COUNT,
    PERCENT,
    POINTS,
    Unit,
    counted,
    p_text,
    sentence,
    upper_first,
)
from evenhand.report.view import View
from evenhand.results.notes import note_of


def gates(view: View) -> Part:
    verdicts = view.results.gates
    statuses = [
        Cell(
            v.status,
            "allowed" if v.passed and v.status != "pass" else "",
            tone=GATE_TONES[v.status],
        )
        for v in verdicts
    ]
    table = Table(
        "",
        "A gate passes if the whole 95% interval keeps its bound, and fails if none of it does. "
        "Otherwise it is inconclusive, which stops the study unless the gate allows it.",
        [
            Column("Gate", [Cell(v.gate, gate_words.rule(view, v.gate)) for v in verdicts]),
            words("Found", (_found(view, v.gate) for v in verdicts)),
            Column("Verdict", statuses),
        ],
    )
    return Part("Gates", [table])


def _found(view: View, gate: str) -> str:
    return prose(
        upper_first(sentence(gate_words.found(view, gate))), gate_words.unjudged(view, gate)
    )


def subjects(view: View) -> Part:
    """What each name stands for, where there are several."""
    decisions = view.study.decisions
    names = list(view.subjects) if len(view.subjects) > 1 else []
    meanings = (prose(f"{view.describe(name)}.", method(decisions.get(name))) for name in names)
    table = Table("", "", [words("", names), words("", meanings)])
    return Part("What each name stands for", [table], True, f"{len(names)} names")


def checks(view: View) -> Part:
    found: dict[str, list[Measure]] = {}
    scans = list(subgroups(view))
    shown = {(row.subject, row.measure) for scan in scans for row in scan}
    for row in view.measured.rows:
        if not definition_of(row.measure) and (row.subject, row.measure) not in shown:
            found.setdefault(row.subject, []).append(row)

    def table(rows: list[Measure]) -> Table:
        return Table(
            "",
            "As the check plugins give them, with 95% intervals where they have one.",
            [
                words("Measure", (row.measure for row in rows)),
                words("Of", (view.who(row) if row.attribute else "" for row in rows)),
                Column(
                    "Estimate",
                    [figure(r, COUNT if _is_count(r) else AMOUNT) for r in rows],
                    numeric=True,
                ),
            ],
        )

    parts = [Part(name, [table(rows)], folded=name != view.lead) for name, rows in found.items()]
    return Part("Further checks", [_subgroups(scans), *sorted(parts, key=lambda p: p.folded)])


def _subgroups(scans: list[SubgroupRows]) -> Table:
    def numbers(title: str, rows: Iterable[Measure], unit: Unit, hint: str = "") -> Column:
        return figures(title, (row._replace(note="") for row in rows), unit, hint)

    def members(scan: SubgroupRows) -> Cell:
        if not scan.people.estimate > 0:
            return Cell(scan.people.note)
        return Cell(f"People whose {scan.people.note}", f"beside {scan.expected_rate.note}")

    return Table(
        "The subgroup that stands out most",
        "The p-value is the chance of finding as much if no subgroup were treated differently. "
        "For an amount, the rate is the share above the median.",
        [
            words("Subject", (scan.people.subject for scan in scans)),
            Column("Subgroup", list(map(members, scans))),
            numbers("People", (scan.people for scan in scans), COUNT),
            numbers("Their rate", (scan.rate for scan in scans), PERCENT),
            numbers("Others' rate", (scan.expected_rate for scan in scans), PERCENT),
            numbers("Difference", (scan.difference for scan in scans), POINTS, "points"),
            Column("p-value", [Cell(p_text(s.p_value.estimate)) for s in scans], numeric=True),
        ],
        about=("subgroups",),
    )


def _is_count(row: Measure) -> bool:
    return row.low == row.high and float(row.estimate).is_integer()


def provenance(view: View) -> Part:
    record, intake = view.results.provenance, view.measured.intake
    facts = {
        "Table": view.study.data.path or "given in memory",
        "SHA-256": record["data_sha256"],
        "Rows read": COUNT(intake.rows),
        **({"People": COUNT(intake.people)} if intake.people != intake.rows else {}),
        "Measured on": measured_on(view),
        "Seed": str(view.study.seed),
        "Versions": ", ".join(f"{name} {version}" for name, version in record["versions"].items()),
    }
    blocks: list[Block] = [
        Table("", "", [words("", facts), words("", facts.values())]),
        Notes("The table, and what was left out", [*intake.notes, *left_out(view)]),
        Part("Parameters", [Listing("\n".join(_settings(record["parameters"])))], True),
    ]
    return Part("How was this made?", blocks)


def measured_on(view: View) -> str:
    """The lead's people, and those of the learned subjects if they are others."""
    data, intake = view.study.data, view.measured.intake
    text = counted(view.row(view.lead, "people").estimate, "person", "people")
    text += f" in {counted(intake.people, 'row')}" * bool(
        data.id and not view.subjects[view.lead].held_out
    )
    text += f", weighted by {data.weight}" * bool(data.weight)
    if view.subjects[view.lead].held_out:
        return f"{text}, held out from {COUNT(intake.people)}"
    held_out = counted(intake.held_out, "row") if data.id else COUNT(intake.held_out)
    return text + f"; models on the {held_out} held out from training" * view.study.learns


def left_out(view: View) -> Iterator[str]:
    for subject in view.subjects:
        if (row := view.row(subject, "people_left_out")).estimate > 0:
            people = counted(row.estimate, "person", "people")
            yield sentence(f"Left out of {subject}: {people}, since {note_of(row)}")


def _settings(parameters: dict[str, Any]) -> Iterator[str]:
    """The settings as YAML, a line for each key of each section."""
    for section, settings in parameters.items():
        if not isinstance(settings, dict):
            yield f"{section}: {settings}"
        elif settings:
            yield f"{section}:"
            yield from (f"  {k}: {json.dumps(v, ensure_ascii=False)}" for k, v in settings.items())
