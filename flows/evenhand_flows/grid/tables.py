"""A sweep's results as tidy tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from evenhand_flows.grid.plan import STUDY, SweepCell
from evenhand_flows.overrides import WHERE


@dataclass(frozen=True)
class SweepTables:
    axes: list[str]
    cells: pd.DataFrame
    """A row for each cell: its parameters, and whether it finished."""
    measures: pd.DataFrame
    """Each finished cell's measures.csv, with its parameters and reference groups."""
    distinct: pd.DataFrame
    """The same, with only the parameters that apply to each subject, and so without repeats."""

    @property
    def failed(self) -> pd.DataFrame:
        return self.cells[self.cells.status == "failed"]

    @property
    def settings(self) -> list[str]:
        return [axis for axis in self.axes if axis != "seed"]


def tabulate(entries: Sequence[tuple[SweepCell, dict[str, Any]]]) -> SweepTables:
    """From each cell and what was stored of it. Studies and slices are put in order of name."""
    axes = sorted(dict.fromkeys(key for c, _ in entries for key in c.changes), key="seed".__eq__)
    rows, parts, distinct, seen = [], [], [], set()
    for cell, entry in sorted(entries, key=lambda pair: _population(pair[0])):
        labels, result = (
            {"cell": cell.id, **dict.fromkeys(axes, ""), **cell.labels},
            entry["result"],
        )
        gates = " ".join(result["failed_gates"]) if result else ""
        status = "finished" if result else "failed"
        rows.append(labels | {"status": status, "failed_gates": gates, "error": entry["error"]})
        if not result:
            continue
        part = pd.DataFrame(labels | result["measures"])
        parts.append(part.assign(reference=part.attribute.map(result["references"])))
        for subject, own in part.groupby("subject", sort=False):
            apart = {key: "" for key, subjects in cell.scopes.items() if subject not in subjects}
            if (key := (subject, *((labels | apart)[axis] for axis in axes))) not in seen:
                seen.add(key)
                distinct.append(
                    own.assign(**apart, first_attribute=next(iter(result["references"])))
                )
    tidy = (
        pd.concat(own, ignore_index=True) if own else pd.DataFrame(columns=["cell"])
        for own in (parts, distinct)
    )
    return SweepTables(axes, pd.DataFrame(rows), *tidy)


def _population(cell: SweepCell) -> list[list[str | int]]:
    """A key that sorts numbers within names by value, so that 2 comes before 10."""
    names = (label for key, label in cell.labels.items() if key == STUDY or key.startswith(WHERE))
    return [[int(p) if k % 2 else p for k, p in enumerate(re.split(r"(\d+)", n))] for n in names]
