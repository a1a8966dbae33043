"""The stages after `resolve`. Each is its own process, so each imports only what it uses."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from evenhand.pipeline import layout
from evenhand.pipeline.resolve import check_inputs_unchanged, data_path
from evenhand.pipeline.specs import read_spec, stamp
from evenhand.pipeline.stamped import read_stamped, write_stamped
from evenhand.runtime.files import read_pickle, write_pickle

if TYPE_CHECKING:
    from evenhand.model.subject import Subject
    from evenhand.study.study import Study


def prepare() -> None:
    from evenhand.people.prepare import prepare
    from evenhand.tables.reading import read_table

    study, spec = read_spec("prepare")
    check_inputs_unchanged()
    table = read_table(data_path(study), study.data, spec["columns"])
    write_pickle(layout.PEOPLE, prepare(table, study, spec["columns"]))
    check_inputs_unchanged()


def discover() -> None:
    study, _ = read_spec("discover")
    if not study.causal:
        return write_pickle(layout.GRAPHS, [])
    from evenhand.discovery.discover import discover

    return write_pickle(layout.GRAPHS, discover(read_pickle(layout.PEOPLE).people, study))


def decide(name: str) -> None:
    from evenhand.decisions.decide import decide

    study, _ = read_spec(f"decide-{name}")
    subject, fitted = decide(read_pickle(layout.PEOPLE), study, name)
    write_stamped(layout.POLICIES / f"{name}.pkl", stamp(f"decide-{name}", study), fitted)
    write_pickle(layout.DECISIONS / f"{name}.pkl", subject)


def compose() -> None:
    from evenhand.systems.compose import compose

    study, _ = read_spec("compose")
    prepared = read_pickle(layout.PEOPLE)
    composed = compose(
        prepared,
        study,
        _decisions(study),
        lambda name: read_stamped(layout.POLICIES / f"{name}.pkl").policy,
    )
    write_stamped(layout.SYSTEMS, stamp("compose", study), composed)


def measure() -> None:
    from evenhand.results.measuring import measure

    study, spec = read_spec("measure")
    prepared, graphs = read_pickle(layout.PEOPLE), read_pickle(layout.GRAPHS)
    decisions, composed = _decisions(study), read_stamped(layout.SYSTEMS)
    measured = measure(prepared, study, graphs, decisions, composed)
    write_stamped(layout.MEASURED, spec["code"]["evenhand"], measured)


def report() -> None:
    from evenhand.api.results import Results

    study, spec = read_spec("report")
    check_inputs_unchanged()
    Results(study, read_stamped(layout.MEASURED), spec["data_sha256"]).save(layout.RESULTS)


def gate() -> bool:
    """Print the summary, and say whether every gate lets the study pass."""
    print((layout.RESULTS / "summary.txt").read_text(encoding="utf-8"))
    print(f"Report: {layout.RESULTS / 'report.html'}")
    verdicts = json.loads((layout.RESULTS / "gates.json").read_bytes())
    return all(verdict["passed"] for verdict in verdicts)


def _decisions(study: Study) -> dict[str, Subject]:
    return {name: read_pickle(layout.DECISIONS / f"{name}.pkl") for name in study.decisions}
