"""A sweep's results: one tidy table, and accuracy against fairness with the spread over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenhand import Point, StudyError, scatter_svg
from evenhand.host import CATALOGUE, FOUR_FIFTHS, as_csv, unknown, write_atomically
from evenhand_flows.grid.cell_store import CellStore
from evenhand_flows.grid.plan import SweepCell
from evenhand_flows.overrides import WHERE

RATIOS = [name for name, entry in CATALOGUE.items() if entry.unit == "ratio"]
SPREAD = ("mean", "min", "max")


@dataclass(frozen=True)
class SweepTables:
    axes: list[str]
    cells: pd.DataFrame
    """A row for each cell: its parameters, and whether it finished."""
    measures: pd.DataFrame
    """Each finished cell's measures.csv, with its parameters and reference groups."""

    @property
    def failed(self) -> pd.DataFrame:
        return self.cells[self.cells.status == "failed"]

    @property
    def settings(self) -> list[str]:
        return [axis for axis in self.axes if axis != "seed"]


def tabulate(store: CellStore, cells: Sequence[SweepCell]) -> SweepTables:
    rows, parts = [], []
    for cell in cells:
        entry, labels = store.read(cell.id), {"cell": cell.id, **cell.labels}
        result = entry["result"]
        gates = " ".join(result["failed_gates"]) if result else ""
        status = "finished" if result else "failed"
        rows.append(labels | {"status": status, "failed_gates": gates, "error": entry["error"]})
        if result:
            part = pd.DataFrame(labels | result["measures"])
            parts.append(part.assign(reference=part.attribute.map(result["references"])))
    measures = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["cell"])
    return SweepTables(list(cells[0].changes), pd.DataFrame(rows), measures)


def tradeoff(tables: SweepTables, measure: str, attribute: str) -> pd.DataFrame:
    """For each setting and subject, the group that is furthest from parity on average over seeds.

    A study with no outcome to be accurate about has `selection_rate` in place of `accuracy`.
    """
    rows = tables.measures.dropna(subset="estimate")
    rows = rows[rows.segment == ""]
    for column, wanted in (("attribute", attribute), ("measure", measure)):
        if wanted not in (choices := rows[column][rows[column] != ""].unique()):
            raise StudyError(f"no chart: {unknown(column, wanted, choices)}")
    merit = "accuracy" if (rows.measure == "accuracy").any() else "selection_rate"
    keys = [*tables.settings, "subject"]

    def spread(name: str, among: list[str], by: list[str]) -> pd.DataFrame:
        chosen = rows[(rows.measure == name) & rows.attribute.isin(among)]
        found = chosen.groupby(by, sort=False).estimate.agg([*SPREAD, "count"])
        return found.set_axis([name, f"{name}_min", f"{name}_max", "seeds"], axis=1).reset_index()

    fairness = spread(measure, [attribute, ""], [*keys, "group"])
    distance = (fairness[measure] - (measure in RATIOS)).abs()
    worst = fairness.loc[distance.groupby([fairness[key] for key in keys], sort=False).idxmax()]
    if merit == measure:
        raise StudyError(f"no chart: {measure} is already its other axis. Choose another measure")
    return spread(merit, [""], keys).drop(columns="seeds").merge(worst, on=keys)


def chart(tables: SweepTables, points: pd.DataFrame, measure: str, attribute: str) -> str:
    """Slices of the data are points of one series. Any other setting makes a series of its own."""
    merit = points.columns[len(tables.settings) + 1]
    named = [axis for axis in tables.settings if not axis.startswith(WHERE)]

    def point(row: "pd.Series[float]") -> Point:
        setting = (f"{axis.rpartition('.')[2]} {row[axis]}" for axis in named)
        x, y = ((row[m], row[f"{m}_min"], row[f"{m}_max"]) for m in (measure, merit))
        return Point(", ".join([str(row["subject"]), *setting]), x, y)

    return scatter_svg(
        [point(row) for _, row in points.iterrows()],
        f"{measure} by {attribute}, for the group furthest from parity",
        f"{merit} (mean and range over seeds)",
        x_bounds=(FOUR_FIFTHS,) if measure in RATIOS else (),
    )


def save(folder: Path, **tables: pd.DataFrame) -> None:
    for name, frame in tables.items():
        write_atomically(folder / f"{name}.csv", as_csv(frame))
