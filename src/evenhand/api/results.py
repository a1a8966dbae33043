"""What a study gives back, in Python and as files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.discovery.export import graph_files
from evenhand.model.errors import StudyError
from evenhand.results.export import as_csv, as_metrics, coefficient_table, plot_data
from evenhand.results.record import StudyRecord
from evenhand.runtime.files import as_json
from evenhand.runtime.outputs import SUMMARY_PAGE, WORKBOOK, with_provenance, write_results

if TYPE_CHECKING:
    from evenhand.api.policy import FittedPolicy
    from evenhand.decisions.fitted import FittedDecision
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
        from evenhand.report.page import Contents, render

        return render(Contents.of(self))

    def files(self) -> dict[str, bytes]:
        """The content of each file that `save` writes, by its path.

        A study's `dvc.yaml` never changes, so any further file goes in a folder that it lists.
        """
        from evenhand.report.page import Contents, render, summary_page, tables

        contents, about = Contents.of(self), self.study.about
        plots, graphs = plot_data(self.measures), graph_files(self.measured.graphs)
        files: dict[str, str | bytes] = {
            "report.html": render(contents),
            "measures.csv": as_csv(self.measures),
            "summary.txt": f"{self}\n",
            "metrics.json": as_json(as_metrics(self.measures)),
            "gates.json": as_json([asdict(verdict) for verdict in self.gates]),
            WORKBOOK: tables(contents),
            **({SUMMARY_PAGE: summary_page(contents)} if about and about.asks_for_summary else {}),
            **{f"plots/{name}.json": as_json(points) for name, points in plots.items()},
            **{f"graphs/{name}": text for name, text in graphs.items()},
        }
        if self.study.data.controls:  # in a folder that every study's dvc.yaml already tracks
            files["plots/coefficients.csv"] = as_csv(coefficient_table(self.measured))
        return with_provenance(files, self.provenance)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write the report and the tables, as a study does in `results/`.

        Earlier results there are replaced or deleted. Any other file in the way is an error,
        unless `overwrite` is set.
        """
        write_results(Path(folder), self.files(), overwrite)

    def __repr__(self) -> str:
        return self._summary

    @cached_property
    def _summary(self) -> str:
        from evenhand.report.terminal import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from evenhand.report.page import embed

        return embed(self)
