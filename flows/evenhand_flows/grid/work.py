"""The work of one cell, on a worker that shares no folder with the study."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import evenhand
from evenhand import Registry, StudyError
from evenhand.host import (
    code_fingerprint,
    contents,
    parse_study,
    sha256,
    write_atomically,
)
from evenhand_flows.grid.plan import SweepCell
from evenhand_flows.home import PLUGINS, Home

ONE_AT_A_TIME = threading.Lock()
"""A study's own plugins are loaded under one name, so a process works on one cell at a time."""


@dataclass(frozen=True, repr=False)
class WorkerInputs:
    """All that a worker needs besides Evenhand: the table, and the study's own plugins."""

    table_name: str
    table: dict[Path, bytes]
    """The file, or each part of a folder, by its path from the table."""
    data_sha256: str
    plugins: dict[str, bytes]

    @classmethod
    def of(cls, home: Home) -> Self:
        file = home.data_file(home.study())
        digest = sha256(file)
        plugins = {name: path.read_bytes() for name, path in home.plugin_files().items()}
        parts = {part.relative_to(file): part.read_bytes() for part in contents(file)}
        if sha256(file) != digest:
            raise StudyError(f"{file.name} changed while it was being read. Sweep again")
        return cls(file.name, parts, digest, plugins)


def compute(cell: SweepCell, inputs: WorkerInputs, scratch: str, threads: int) -> dict[str, Any]:
    """Audit one cell, and return aggregates. The table is on disk only while the cell runs."""
    with ONE_AT_A_TIME, TemporaryDirectory(dir=scratch) as place:
        os.environ["EVENHAND_THREADS"] = str(threads)
        table = Path(place, "data", inputs.table_name)
        for part, content in inputs.table.items():
            write_atomically(table / part, content)
        for name, content in inputs.plugins.items():
            write_atomically(Path(place, name), content)
        study = parse_study(cell.params, Registry(Path(place, PLUGINS)))
        if code_fingerprint(study) != cell.code:
            raise StudyError(
                "this worker's Evenhand, plugins or libraries differ from the sweep's, "
                "so its numbers could too. Install the same versions on both"
            )
        results = evenhand.audit(table, study)
        return {
            "measures": results.measures.to_dict("list"),
            "references": dict(results.measured.references),
            "failed_gates": [verdict.gate for verdict in results.gates if not verdict.passed],
        }
