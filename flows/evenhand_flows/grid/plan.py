"""From a grid to its cells. A cell is the study with some parameters changed, and nothing more."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import product
from math import prod
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from evenhand import StudyError
from evenhand.host import (
    Study,
    code_fingerprint,
    label_counts,
    parse_study,
    read_header,
    unknown,
)
from evenhand_flows.errors import StageInputError
from evenhand_flows.grid.scope import Scopes, decision_of
from evenhand_flows.home import Home
from evenhand_flows.overrides import (
    WHERE,
    Changes,
    as_word,
    overridden,
    read_value,
    refuse_repeats,
    split_setting,
)

MOST_CELLS = 10_000
STUDY = "study"
"""The axis of a sweep over several studies."""


class SweepGrid(BaseModel):
    """Every combination of these is run, but the options of separate decisions are not crossed."""

    model_config = ConfigDict(extra="forbid")

    seeds: int = Field(1, ge=1, description="How many seeds, counting up from the study's own.")
    vary: list[str] = Field(
        default_factory=list,
        description="A parameter and its values as KEY=A,B,C, such as data.holdout=0.2,0.4.",
    )
    discovery: list[str] = Field(default_factory=list, description="Discovery methods, by name.")
    slice: str | None = Field(None, description="A column: each of its values is studied alone.")
    measure: str = Field("impact_ratio", description="The measure of fairness in the chart.")
    against: str | None = Field(None, description="The chart's other axis; by default, accuracy.")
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
    scopes: dict[str, list[str]] = field(default_factory=dict)
    """The subjects that each change to a decision applies to. Other changes apply to all."""

    @property
    def id(self) -> str:
        """A hash of the parameters, the data and the code, so that no stale result is reused."""
        whole = json.dumps([self.params, self.data_sha256, self.code])
        return "c" + sha256(whole.encode()).hexdigest()[:11]

    @property
    def labels(self) -> dict[str, str]:
        return {key: as_word(value) for key, value in self.changes.items()}


def plan(
    home: Home, grid: SweepGrid, data_sha256: str, label: str = "", elsewhere: Collection[str] = ()
) -> Iterator[tuple[SweepCell, str]]:
    """Each cell, with what is wrong with its parameters, if anything.

    Among several studies this one has a `label`, and skips the keys of decisions that are only
    `elsewhere`.
    """
    study, base = home.study(), home.params()
    absent = {*elsewhere} - {*study.decisions}
    axes = {k: own for k, own in _axes(home, grid, study).items() if decision_of(k) not in absent}
    scopes = Scopes(study, axes)
    for changes, left_out in _combinations(axes, scopes):
        params = scopes.without(overridden(base, changes), left_out)
        try:
            code, fault = code_fingerprint(parse_study(params, home.registry)), ""
        except StudyError as error:
            code, fault = "", str(error)
        applies = {key: scopes.subjects(key) for key in changes if key in scopes.owners}
        labelled = ({STUDY: label} if label else {}) | changes
        yield SweepCell(labelled, params, data_sha256, code, applies), fault


def _combinations(axes: dict[str, list[Any]], scopes: Scopes) -> Iterator[tuple[Changes, set[str]]]:
    """Each cell's changes, and the decisions and systems that it leaves to other cells.

    A cell varies one family of decisions. The learned ones that nothing varies join the first.
    """
    shared = [key for key in axes if key not in scopes.owners]
    families = [(f, [k for k in axes if scopes.owners.get(k) in f]) for f in scopes.families()]
    varied = [(family, keys) for family, keys in families if keys] or [(set(), [])]
    fixed = {
        n for family, keys in families if not keys and scopes.is_learned(family) for n in family
    }
    count = sum(prod(len(axes[key]) for key in (*shared, *keys)) for _, keys in varied)
    if count > MOST_CELLS:
        raise StudyError(f"the grid has {count:,} cells, and the limit is {MOST_CELLS:,}")
    for family, keys in varied:
        others = {name for other, _ in varied if other is not family for name in other}
        own = [key for key in axes if key in shared or key in keys]
        for places in product(*(range(len(axes[key])) for key in own)):
            at = dict(zip(own, places, strict=True))
            first = family is varied[0][0] and not any(at[key] for key in keys)
            yield {key: axes[key][at[key]] for key in own}, others if first else others | fixed


def _axes(home: Home, grid: SweepGrid, study: Study) -> dict[str, list[Any]]:
    axes: list[tuple[str, list[Any]]] = []
    if grid.slice:
        axes.append((WHERE + grid.slice, _slices(home, study, grid.slice)))
    if grid.discovery:
        axes.append(("causal.discovery", [{"use": name} for name in grid.discovery]))
    axes += [(key, read_value(key, f"[{text}]")) for key, text in map(split_setting, grid.vary)]
    if grid.seeds > 1 or "seed" not in dict(axes):
        axes.append(("seed", list(range(study.seed, study.seed + min(grid.seeds, 10**6)))))
    refuse_repeats([key for key, _ in axes])
    for key, values in axes:
        if not values:
            raise StudyError("give at least one value", key)
    return {key: list({repr(v): v for v in values}.values()) for key, values in axes}


def _slices(home: Home, study: Study, column: str) -> list[str]:
    """The column's values, the most frequent first, so that the longest cells start early."""
    if isinstance(values := study.data.where.get(column), tuple):
        return list(values)
    if values:
        raise StudyError(f"data.where has a range for {column!r}. Slice another column", "slice")
    file = home.data_file(study)
    try:
        header = read_header(file, study.data)
        counts = label_counts(file, study.data, column) if column in header else None
    except StudyError as error:
        refusal = StageInputError("slice: the table cannot be read. `evenhand sweep` prints why")
        refusal.reason = str(error)
        raise refusal from None
    if counts is None:
        raise StudyError(unknown("column", column, header), "slice")
    return [str(value) for value in counts.index]
