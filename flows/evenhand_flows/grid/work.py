"""The work of one cell, on a worker that shares no folder with the study."""

import os
import threading
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import evenhand
from evenhand import Registry, StudyError
from evenhand.host import code_fingerprint, parse_study, read_table, write_atomically
from evenhand_flows.grid.plan import SweepCell
from evenhand_flows.home import PLUGINS, Home

ONE_AT_A_TIME = threading.Lock()
"""A study's own plugins are loaded under one name, so a process works on one cell at a time."""


@dataclass(frozen=True, repr=False)
class WorkerInputs:
    """All that a worker needs besides Evenhand: the table, and the study's own plugins."""

    table_name: str
    table: bytes
    plugins: dict[str, bytes]

    @classmethod
    def of(cls, home: Home) -> Self:
        file = home.data_file(home.study())
        plugins = {name: path.read_bytes() for name, path in home.plugin_files().items()}
        return cls(file.name, file.read_bytes(), plugins)

    @property
    def data_sha256(self) -> str:
        return sha256(self.table).hexdigest()


def compute(cell: SweepCell, inputs: WorkerInputs, scratch: str, threads: int) -> dict[str, Any]:
    """Audit one cell, and return aggregates. The table is on disk only while the cell runs."""
    with ONE_AT_A_TIME, TemporaryDirectory(dir=scratch) as place:
        os.environ["EVENHAND_THREADS"] = str(threads)
        table = Path(place, "data", inputs.table_name)
        write_atomically(table, inputs.table)
        for name, content in inputs.plugins.items():
            write_atomically(Path(place, name), content)
        study = parse_study(cell.params, Registry(Path(place, PLUGINS)))
        if code_fingerprint(study) != cell.code:
            raise StudyError(
                "this worker's Evenhand, plugins or libraries differ from the sweep's, "
                "so its numbers could too. Install the same versions on both"
            )
        results = evenhand.audit(read_table(table, study.data, study.columns), study)
        return {
            "measures": results.measures.to_dict("list"),
            "references": dict(results.measured.references),
            "failed_gates": [verdict.gate for verdict in results.gates if not verdict.passed],
        }
