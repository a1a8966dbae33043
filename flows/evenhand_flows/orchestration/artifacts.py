"""What a flow run shows in Prefect's UI. Artifacts hold aggregates, and users' text stays text."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact
from prefect.events import emit_event
from prefect.runtime import flow_run

from evenhand import Results, comparison_table, effects_svg, findings, graph_svg
from evenhand.host import Verdict, printable, write_atomically
from evenhand_flows.history.movement import Movement
from evenhand_flows.history.runs import History, RecordedRun
from evenhand_flows.home import Home
from evenhand_flows.orchestration.connection import page_address
from evenhand_flows.orchestration.naming import study_name
from evenhand_flows.overrides import describe

MOST_ROWS = 200
WHAT_IF = "what-if"
ArtifactRows = Sequence[Mapping[Any, object]]


def publish_run(
    history: History, run: RecordedRun, results: Results, moved: Movement | None
) -> None:
    """A run with overrides has keys of its own, so that the study's keys hold real runs alone."""
    home, found, own = history.home, findings(results), f"{WHAT_IF}-" * bool(run.overrides)
    report = page_address(home, history.report(run))
    link = f"[Open the report]({report})" if report else ""
    if report:
        publish_text(home, f"{own}report", "The full report", link)
    publish_text(home, f"{own}version", "The recorded version", _version(history, run))
    verdicts = [f"- {text(f)}" for f in found if f.topic == "systems"]
    publish_text(home, f"{own}composition", "Individual fairness under composition", *verdicts)
    publish_image(home, f"{own}graph", "The causal graph", graph_svg(results))
    publish_image(home, f"{own}effects", "The paths that carry the gap", effects_svg(results))
    compared = "Subjects compared. Differences are in points, and intervals are 95%"
    publish_table(home, f"{own}comparison", compared, comparison_table(results))
    gates = [
        {"gate": v.gate, "status": v.status, "rule": v.rule, "found": v.reason}
        for v in results.gates
    ]
    publish_table(home, f"{own}gates", "Gates", gates)
    publish_text(home, f"{own}changes", "Since the run before", *_changes(moved), link)


def announce(home: Home, run: RecordedRun, results: Results, moved: Movement | None) -> None:
    """Emit the events on which an automation can alert. A what-if sets off no real alert."""
    name, kind = study_name(home), f"evenhand.{WHAT_IF}" if run.overrides else "evenhand"
    resource = {"prefect.resource.id": f"evenhand.study.{name}", "prefect.resource.name": name}
    if failed := [verdict for verdict in results.gates if not verdict.passed]:
        gates = {verdict.gate: with_reason(verdict) for verdict in failed}
        emit_event(f"{kind}.gate.failed", resource, payload={"run": run.id, "gates": gates})
    if moved and (changes := [c for c in moved.notable if c.status == "moved"]):
        measures = [change.as_row() for change in changes[:MOST_ROWS]]
        payload = {"run": run.id, "since": moved.before.id, "measures": measures}
        emit_event(f"{kind}.measures.moved", resource, payload=payload)


def with_reason(verdict: Verdict) -> str:
    return f"{verdict.status}: {verdict.rule}; {verdict.reason}"


def publish_text(home: Home, key: str, title: str, *paragraphs: str) -> None:
    if any(paragraphs):
        create_markdown_artifact("\n\n".join(paragraphs), f"{study_name(home)}-{key}", title)


def publish_table(home: Home, key: str, title: str, rows: ArtifactRows) -> None:
    """The UI shows a table's cells as plain text."""
    if rows:
        part = f": the first {MOST_ROWS} of {len(rows):,} rows" if len(rows) > MOST_ROWS else ""
        shown = list(map(dict, rows[:MOST_ROWS]))
        create_table_artifact(shown, f"{study_name(home)}-{key}", title + part)


def publish_image(home: Home, key: str, title: str, svg: str | None) -> None:
    """A server that does not show the study's pages is sent the picture itself."""
    if svg:
        write_atomically(file := home.pages / f"{flow_run.id}-{key}.svg", svg)
        whole = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        create_image_artifact(page_address(home, file) or whole, f"{study_name(home)}-{key}", title)


def text(value: object) -> str:
    """Markdown that shows the value as it is. A word joiner keeps an address from being a link."""
    flat = " ".join(printable(str(value)).split())
    inert = re.sub(r"(?i)(?<=\w)(?=@|://)|(?<=www)(?=\.)", "\u2060", flat)
    return re.sub(r"([\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|^[-+=])", r"\\\1", inert)


def table(rows: ArtifactRows, most: int = MOST_ROWS) -> str:
    if not rows:
        return ""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[text(row.get(column, "")) for column in columns] for row in rows[:most]]
    lines = [list(map(text, columns)), ["---"] * len(columns), *cells]
    more = f"\n\n{len(rows) - most} more rows are left out." if len(rows) > most else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more


def _changes(moved: Movement | None) -> Iterator[str]:
    yield text(moved or "There is no earlier run to compare with.")
    if moved:
        leading = moved.leading
        others = [change for change in moved.notable if change not in leading]
        for title, changes in (("Gated measures and the outcome", leading), ("Others", others)):
            if changes:
                yield f"### {title}\n\n{table([change.as_row() for change in changes])}"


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
