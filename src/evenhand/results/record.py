"""What a study found, with the settings and the data behind it."""

import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from evenhand.results.export import as_frame
from evenhand.results.gates import Verdict, judge
from evenhand.results.measuring import Measured
from evenhand.study.study import Study

FORMAT = 2
LIBRARIES = ("evenhand", "numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "causal-learn")


@dataclass(frozen=True, repr=False)
class StudyRecord:
    """The facts that the report is written from."""

    study: Study
    measured: Measured
    data_hash: str
    """The SHA-256 of the data file or, from Python, of the columns that the study names."""

    @cached_property
    def measures(self) -> pd.DataFrame:
        """One tidy table: a row for each number, as in `measures.csv`."""
        return as_frame(self.measured.rows)

    @cached_property
    def gates(self) -> tuple[Verdict, ...]:
        return tuple(
            judge(name, gate, self.measured.rows, subject.better, subject.log)
            for name, gate in self.study.gates.items()
            for subject in [self.measured.subjects[gate.subject]]
        )

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.gates)

    @cached_property
    def provenance(self) -> Mapping[str, Any]:
        return {
            "format": FORMAT,
            "data_sha256": self.data_hash,
            "intake": asdict(self.measured.intake),
            "measured_people": self.measured.people,
            "references": dict(self.measured.references),
            "notes": {name: s.notes for name, s in self.measured.subjects.items() if s.notes},
            "parameters": self.study.model_dump(mode="json", by_alias=True, exclude_none=True),
            "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
        }
