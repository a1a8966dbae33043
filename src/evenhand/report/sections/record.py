"""The gates, the rows that check plugins add, and how the results were made."""

import json
from collections.abc import Iterator
from typing import Any

from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Measure
from evenhand.report import gate_words
from evenhand.report.blocks import Block, Cell, Column, Listing, Notes, Part, Table, figure, words
from evenhand.report.findings.verdicts import GATE_TONES
from evenhand.report.units import AMOUNT, COUNT, counted, sentence
from evenhand.report.view import View, who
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
            words("Found", (gate_words.found(view, v.gate) for v in verdicts)),
            Column("Verdict", statuses),
        ],
    )
    return Part("Gates", [table])


def checks(view: View) -> Part:
    found: dict[str, list[Measure]] = {}
    for row in view.measured.rows:
        if not definition_of(row.measure):
            found.setdefault(row.subject, []).append(row)

    def table(rows: list[Measure]) -> Table:
        return Table(
            "",
            "As the check plugins give them, with 95% intervals where they have one.",
            [
                words("Measure", (row.measure for row in rows)),
                words("Of", (who(row) if row.attribute else "" for row in rows)),
                Column(
                    "Estimate",
                    [figure(r, COUNT if _is_count(r) else AMOUNT) for r in rows],
                    numeric=True,
                ),
            ],
        )

    parts = [Part(name, [table(rows)], folded=name != view.lead) for name, rows in found.items()]
    return Part("Further checks", sorted(parts, key=lambda part: part.folded))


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
        Part("Parameters", [Listing("\n".join(_settings(record["parameters"])))]),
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
    return (
        text + f"; learned decisions on the {held_out} held out from training" * view.study.learns
    )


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
