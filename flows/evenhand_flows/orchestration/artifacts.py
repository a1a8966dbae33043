"""What a flow run shows in Prefect's UI. Artifacts hold aggregates, and users' text stays text."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact
from prefect.events import emit_event

from evenhand import Results, comparison_table, effects_svg, findings, graph_svg
from evenhand.host import printable
from evenhand_flows.history.movement import Movement
from evenhand_flows.history.runs import History, RecordedRun
from evenhand_flows.home import Home
from evenhand_flows.overrides import describe

MOST_ROWS = 200
ArtifactRows = Sequence[Mapping[Any, object]]


def publish_run(
    history: History, run: RecordedRun, results: Results, moved: Movement | None
) -> None:
    home, found = history.home, findings(results)
    publish_text(home, "version", "The recorded version", _version(history, run))
    verdicts = [f"- {text(f)}" for f in found if f.topic == "systems"]
    publish_text(home, "composition", "Individual fairness under composition", *verdicts)
    publish_image(home, "graph", "The causal graph", graph_svg(results))
    publish_image(home, "effects", "The paths that carry the gap", effects_svg(results))
    compared = "Subjects compared. Differences are in points, and intervals are 95%"
    publish_table(home, "comparison", compared, comparison_table(results))
    gates = [
        {"gate": v.gate, "status": v.status, "rule": v.rule, "found": v.reason}
        for v in results.gates
    ]
    publish_table(home, "gates", "Gates", gates)
    changes = [change.as_row() for change in moved.notable] if moved else []
    since = text(moved or "There is no earlier run to compare with.")
    publish_text(home, "changes", "Since the run before", since, table(changes))


def announce(home: Home, run: RecordedRun, results: Results, moved: Movement | None) -> None:
    """Emit the events on which an automation can alert."""
    resource = {
        "prefect.resource.id": f"evenhand.study.{home.name}",
        "prefect.resource.name": home.name,
    }
    if failed := [verdict for verdict in results.gates if not verdict.passed]:
        gates = {v.gate: f"{v.status}: {v.rule}; {v.reason}" for v in failed}
        emit_event("evenhand.gate.failed", resource, payload={"run": run.id, "gates": gates})
    if moved and (changes := moved.having("moved")):
        measures = [change.as_row() for change in changes[:MOST_ROWS]]
        payload = {"run": run.id, "since": moved.before.id, "measures": measures}
        emit_event("evenhand.measures.moved", resource, payload=payload)


def publish_text(home: Home, key: str, title: str, *paragraphs: str) -> None:
    if any(paragraphs):
        create_markdown_artifact("\n\n".join(paragraphs), f"{home.name}-{key}", title)


def publish_table(home: Home, key: str, title: str, rows: ArtifactRows) -> None:
    """The UI shows a table's cells as plain text."""
    if rows:
        part = f": the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
        create_table_artifact(list(map(dict, rows[:MOST_ROWS])), f"{home.name}-{key}", title + part)


def publish_image(home: Home, key: str, title: str, svg: str | None) -> None:
    if svg:
        address = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        create_image_artifact(address, f"{home.name}-{key}", title)


def text(value: object) -> str:
    """Markdown that shows the value as it is. A word joiner keeps an address from being a link."""
    flat = " ".join(printable(str(value)).split())
    inert = re.sub(r"(?i)(?<=\w)(?=@|://)|(?<=www)(?=\.)", "\u2060", flat)
    return re.sub(r"([\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=])", r"\\\1", inert)


def table(rows: ArtifactRows) -> str:
    if not rows:
        return ""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[text(row.get(column, "")) for column in columns] for row in rows[:MOST_ROWS]]
    lines = [list(map(text, columns)), ["---"] * len(columns), *cells]
    more = f"\n\n{len(rows) - MOST_ROWS} more rows are left out." if len(rows) > MOST_ROWS else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more


def _version(history: History, run: RecordedRun) -> str:
    facts = {
        "Run": run.id,
        "Git tag": run.tag,
        "Report": history.report(run),
        "To restore it": f"evenhand runs restore {run.id} FOLDER",
        "Overrides": describe(run.overrides) or "none",
        "People": f"{run.people:,}",
        "SHA-256 of the data": run.data_sha256,
        "Code": ", ".join([run.code, *(f"{name} {v}" for name, v in run.versions.items())]),
    }
    return "\n".join(f"- **{name}:** {text(fact)}" for name, fact in facts.items())
