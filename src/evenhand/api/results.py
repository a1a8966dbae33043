"""What a study gives back, in Python and as files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.discovery.export import graph_files
from evenhand.model.errors import StudyError
from evenhand.results.export import as_csv, as_metrics, plot_data
from evenhand.results.record import StudyRecord
from evenhand.runtime.files import write_atomically, write_json

if TYPE_CHECKING:
    from evenhand.api.policy import FittedPolicy
    from evenhand.decisions.decide import FittedDecision
    from evenhand.systems.fitted import FittedSystems


@dataclass(frozen=True, repr=False)
class Results(StudyRecord):
    """What a study found: `measures`, `gates`, `passed`, `provenance` and the report.

    `audit` and `load_results` return it. Printing it gives the summary.

    Parameters
    ----------
    study : The checked settings.
    measured : The rows, graphs and details that the report is written from.
    data_hash : The SHA-256 of the data.
    fitted : The fitted decisions and systems, which `policy` gives out. Only `audit` keeps them.

    Examples
    --------
    >>> import pandas as pd
    >>> from evenhand import audit
    >>> hired = ["yes"] * 30 + ["no"] * 20 + ["yes"] * 15 + ["no"] * 35
    >>> table = pd.DataFrame({"sex": ["M"] * 50 + ["F"] * 50, "hired": hired})
    >>> outcome = {"column": "hired", "favorable": "yes"}
    >>> data = {"outcome": outcome, "protected": {"sex": {"reference": "M"}}}
    >>> results = audit(table, {"data": data})
    >>> results.measures.query("measure == 'disparate_impact'").estimate.tolist()
    [0.5]
    """

    fitted: tuple[Mapping[str, FittedDecision], FittedSystems] | None = None

    def policy(self, subject: str) -> FittedPolicy:
        """A decision or system, ready to score new people."""
        from evenhand.api.policy import FittedPolicy, check_applicable

        check_applicable(subject, self.study)
        if not self.fitted:
            raise StudyError("for a study in a folder, use evenhand.load_policy(subject, folder)")
        decisions, systems = self.fitted
        parts = {name: decisions[name] for name in systems.decisions_of(subject)}
        return FittedPolicy(subject, parts, systems, self.study.seed)

    def report(self) -> str:
        """The report, as one HTML page."""
        from evenhand.report.page import render

        return render(self)

    def save(self, folder: str | Path) -> None:
        """Write the report and the tables, as a study does in `results/`."""
        folder = Path(folder)
        write_atomically(folder / "report.html", self.report())
        write_atomically(folder / "measures.csv", as_csv(self.measures))
        write_atomically(folder / "summary.txt", f"{self}\n")
        write_json(folder / "metrics.json", as_metrics(self.measures))
        write_json(folder / "gates.json", [asdict(verdict) for verdict in self.gates])
        write_json(folder / "provenance.json", self.provenance)
        for name, points in plot_data(self.measures).items():
            write_json(folder / "plots" / f"{name}.json", points)
        for name, text in graph_files(self.measured.graphs).items():
            write_atomically(folder / "graphs" / name, text)

    def __repr__(self) -> str:
        from evenhand.report.terminal import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from evenhand.report.page import embed

        return embed(self)
