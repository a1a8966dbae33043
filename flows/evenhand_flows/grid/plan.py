"""From a grid to its cells. A cell is the study with some parameters changed, and nothing more."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from math import prod
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from evenhand import StudyError
from evenhand.host import ColumnParser, Study, code_fingerprint, parse_study, read_table, unknown
from evenhand_flows.home import Home
from evenhand_flows.overrides import WHERE, Changes, as_word, overridden, read_value, split_setting

MOST_CELLS = 10_000


class SweepGrid(BaseModel):
    """Every combination of these is a cell."""

    model_config = ConfigDict(extra="forbid")

    seeds: int = Field(1, ge=1, description="How many seeds, counting up from the study's own.")
    vary: list[str] = Field(
        default_factory=list,
        description="A parameter and its values as KEY=A,B,C, such as data.holdout=0.2,0.4.",
    )
    discovery: list[str] = Field(default_factory=list, description="Discovery methods, by name.")
    slice: str | None = Field(None, description="A column: each of its values is studied alone.")
    measure: str = Field("impact_ratio", description="The measure of fairness in the chart.")
    attribute: str | None = Field(None, description="The chart's attribute; the first protected.")
    name: str = Field(
        "latest", pattern=r"^[a-z0-9_-]+$", description="The folder under results/sweeps."
    )


@dataclass(frozen=True)
class SweepCell:
    changes: Changes
    params: dict[str, Any]
    data_sha256: str
    code: str

    @property
    def id(self) -> str:
        """A hash of the parameters, the data and the code, so that no stale result is reused."""
        whole = json.dumps([self.params, self.data_sha256, self.code])
        return "c" + sha256(whole.encode()).hexdigest()[:11]

    @property
    def labels(self) -> dict[str, str]:
        return {key: as_word(value) for key, value in self.changes.items()}


def plan(home: Home, grid: SweepGrid, data_sha256: str) -> Iterator[tuple[SweepCell, str]]:
    """Each cell, with what is wrong with its parameters, if anything."""
    axes, base = _axes(home, grid, home.study()), home.params()
    if (count := prod(map(len, axes.values()))) > MOST_CELLS:
        raise StudyError(f"the grid has {count:,} cells, and the limit is {MOST_CELLS:,}")
    for values in product(*axes.values()):
        changes = dict(zip(axes, values, strict=True))
        params = overridden(base, changes)
        try:
            code, fault = code_fingerprint(parse_study(params, home.registry)), ""
        except StudyError as error:
            code, fault = "", str(error)
        yield SweepCell(changes, params, data_sha256, code), fault


def _axes(home: Home, grid: SweepGrid, study: Study) -> dict[str, list[Any]]:
    axes: list[tuple[str, list[Any]]] = []
    if grid.slice:
        axes.append((WHERE + grid.slice, _slices(home, study, grid.slice)))
    if grid.discovery:
        axes.append(("causal.discovery", [{"use": name} for name in grid.discovery]))
    axes += [(key, read_value(key, f"[{text}]")) for key, text in map(split_setting, grid.vary)]
    if grid.seeds > 1 or "seed" not in dict(axes):
        axes.append(("seed", list(range(study.seed, study.seed + min(grid.seeds, 10**6)))))
    for position, (key, values) in enumerate(axes):
        if not values:
            raise StudyError(f"{key}: give at least one value")
        if key in dict(axes[:position]):
            raise StudyError(f"{key}: the grid varies it twice")
    return {key: list({repr(v): v for v in values}.values()) for key, values in axes}


def _slices(home: Home, study: Study, column: str) -> list[str]:
    """The column's values, the most frequent first, so that the longest cells start early."""
    if isinstance(values := study.data.where.get(column), tuple):
        return list(values)
    if values:
        raise StudyError(f"slice: data.where has a range for {column!r}. Slice another column")
    table = read_table(home.data_file(study), study.data)
    if column not in table:
        raise StudyError(f"slice: {unknown('column', column, table.columns)}")
    counts = ColumnParser(study.data).typed(table[column], "labels").value_counts()
    return [str(value) for value in counts[counts > 0].index]
