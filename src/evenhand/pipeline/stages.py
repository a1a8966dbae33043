"""The stages after `resolve`. Each is its own process, so each imports only what it uses.

A stage saves its result only once it has left `as_resolved`, and reads only what the present specs
made.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.model.errors import StudyError
from evenhand.pipeline import layout
from evenhand.pipeline.layout import INPUTS, SOURCES
from evenhand.pipeline.resolve import data_path
from evenhand.pipeline.specs import read_spec, stamp
from evenhand.pipeline.stamped import read_stamped, write_stamped
from evenhand.pipeline.watching import as_resolved
from evenhand.runtime.outputs import places, write_results

if TYPE_CHECKING:
    from evenhand.model.subject import Subject
    from evenhand.study.study import Study


def prepare() -> None:
    with as_resolved(SOURCES, INPUTS):
        from evenhand.people.counting import read_people
        from evenhand.people.prepare import prepare

        study, spec = read_spec("prepare")
        columns, summable = spec["columns"], spec["summable"]
        table = read_people(data_path(study), study.data, columns, summable)
        prepared = prepare(table, study, columns, spec["originals"], summable is not None)
    _save(layout.PEOPLE, "prepare", study, prepared)


def discover() -> None:
    with as_resolved(SOURCES):
        study, _ = read_spec("discover")
        graphs = []
        if study.causal:
            from evenhand.discovery.discover import discover

            graphs = discover(_load(layout.PEOPLE, "prepare", study).people, study)
    _save(layout.GRAPHS, "discover", study, graphs)


def decide(name: str) -> None:
    with as_resolved(SOURCES):
        from evenhand.decisions.decide import decide

        study, _ = read_spec(f"decide-{name}")
        subject, fitted = decide(_load(layout.PEOPLE, "prepare", study), study, name)
    _save(layout.POLICIES / f"{name}.pkl", f"decide-{name}", study, fitted)
    _save(layout.DECISIONS / f"{name}.pkl", f"decide-{name}", study, subject)


def compose() -> None:
    with as_resolved(SOURCES):
        from evenhand.systems.compose import compose

        study, _ = read_spec("compose")
        composed = compose(
            _load(layout.PEOPLE, "prepare", study),
            study,
            _decisions(study),
            lambda name: _load(layout.POLICIES / f"{name}.pkl", f"decide-{name}", study),
        )
    _save(layout.SYSTEMS, "compose", study, composed)


def measure() -> None:
    with as_resolved(SOURCES):
        from evenhand.results.measuring import measure

        study, _ = read_spec("measure")
        prepared = _load(layout.PEOPLE, "prepare", study)
        graphs = _load(layout.GRAPHS, "discover", study)
        decisions, composed = _decisions(study), _load(layout.SYSTEMS, "compose", study)
        measured = measure(prepared, study, graphs, decisions, composed)
    _save(layout.MEASURED, "measure", study, measured)


def report() -> None:
    with as_resolved(SOURCES, INPUTS):
        from evenhand.api.results import Results

        study, spec = read_spec("report")
        measured = _load(layout.MEASURED, "measure", study)
        files = Results(study, measured, spec["data_sha256"]).files()
    write_results(layout.RESULTS, files, overwrite=True)


def gate() -> bool:
    """Print the summary, and say whether every gate lets the study pass."""
    print((layout.RESULTS / "summary.txt").read_text(encoding="utf-8"))
    print(places(layout.RESULTS))
    verdicts = json.loads((layout.RESULTS / "gates.json").read_bytes())
    return all(verdict["passed"] for verdict in verdicts)


def _decisions(study: Study) -> dict[str, Subject]:
    return {n: _load(layout.DECISIONS / f"{n}.pkl", f"decide-{n}", study) for n in study.decisions}


def _save(file: Path, stage: str, study: Study, value: object) -> None:
    write_stamped(file, stamp(stage, study), value)


def _load(file: Path, stage: str, study: Study) -> Any:
    if (value := read_stamped(file, stamp(stage, study))) is None:
        raise StudyError(f"{file} is from other settings, data or code. Run all of `dvc repro`")
    return value
