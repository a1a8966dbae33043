"""A sweep's points: one measure against another, with the spread over seeds and the frontier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand import Point, StudyError, scatter_svg
from evenhand.host import (
    CATALOGUE,
    FOUR_FIFTHS,
    Study,
    definition_of,
    frontier,
    possible_comparators,
    unknown,
)
from evenhand_flows.grid.plan import STUDY, SweepGrid
from evenhand_flows.grid.tables import SweepTables
from evenhand_flows.overrides import WHERE

SPREAD = {"mean": "", "min": "_min", "max": "_max", "std": "_sd"}
UNLIKE = 0.02
"""Selecting more people raises a ratio, so the chart says when the shares are this far apart."""


def check_axes(grid: SweepGrid, cells: Sequence[Study]) -> None:
    """Refuse a chart that none of these can give. Only a check's own measures are unknown yet."""
    judged = any(s.decisions and s.data.outcome and s.data.outcome.scale == "chance" for s in cells)
    needs = {
        "outcome": (judged, "a two-valued outcome and a decision"),
        "mitigation": (
            any(d.mitigation for s in cells for d in s.decisions.values()),
            "a mitigation",
        ),
        "causal": (any(s.causal for s in cells), "a `causal` section"),
        "similarity": (any(s.similarities for s in cells), "a similarity"),
        "segments": (any(s.data.by for s in cells), "`data.by`"),
    }
    against = grid.against or ("accuracy" if judged else "selection_rate")
    if grid.measure == against:
        raise StudyError(f"{against} is already the chart's other axis", "measure")
    for key, measure in (("measure", grid.measure), ("against", grid.against or "people")):
        if not (entry := definition_of(measure)) and not any(s.checks for s in cells):
            raise StudyError(unknown("measure", measure, CATALOGUE), key)
        for has, what in (needs[n] for n in (entry.needs if entry else ()) if n in needs):
            if not has:
                raise StudyError(f"{measure} needs {what}, which the study does not have", key)
    protected = dict.fromkeys(column for study in cells for column in study.data.protected)
    if (
        (chosen := grid.attribute)
        and chosen not in protected
        and {*chosen.split(" & ")} - {*protected}
    ):
        raise StudyError(unknown("attribute", chosen, protected), "attribute")


@dataclass(frozen=True)
class Tradeoff:
    points: pd.DataFrame
    """A row for each subject under each combination of the settings that apply to it."""
    settings: list[str]
    x: str
    y: str

    @classmethod
    def of(cls, tables: SweepTables, grid: SweepGrid) -> "Tradeoff":
        """A study with no outcome to be accurate about has `selection_rate` for `accuracy`."""
        rows = tables.distinct.dropna(subset="estimate")
        rows = rows[rows.segment == ""]
        own = rows.attribute == (grid.attribute or rows.first_attribute)
        if not own.any():
            known = filter(None, rows.attribute.unique())
            raise StudyError(f"no chart: {unknown('attribute', grid.attribute, known)}")
        rows, keys = rows[own | (rows.attribute == "")], [*tables.settings, "subject"]
        y = grid.against or ("accuracy" if (rows.measure == "accuracy").any() else "selection_rate")
        up = _coordinate(rows, y, keys).drop(columns=["attribute", "seeds"])
        up = (
            up.rename(columns={"group": f"{y}_group"})
            if up.group.any()
            else up.drop(columns="group")
        )
        rates = rows[(rows.measure == "selection_rate") & (rows.attribute == "")]
        selected = rates.groupby(keys).estimate.mean().rename("selected").reset_index()
        points = up.merge(_coordinate(rows, grid.measure, keys), on=keys)
        found = cls(points.merge(selected, "left", keys), tables.settings, grid.measure, y)
        found.points["frontier"] = found.points.index.isin(
            [k for line in found._frontiers() for k in line]
        )
        return found

    @property
    def populations(self) -> list[str]:
        """The settings that change who is measured, across which no point beats another."""
        return [axis for axis in self.settings if axis == STUDY or axis.startswith(WHERE)]

    def chart(self) -> str:
        """Slices of the data are named points of one series. Any other setting makes a series."""
        slices = [axis for axis in self.settings if axis.startswith(WHERE)]

        def point(row: "pd.Series[float]") -> Point:
            named = (a for a in self.settings if a not in slices and row[a])
            label = ", ".join(
                [
                    str(row["subject"]),
                    *(
                        str(row[a]) if a == STUDY else f"{a.rpartition('.')[2]} {row[a]}"
                        for a in named
                    ),
                ]
            )
            x, y = ((row[m], row[f"{m}_min"], row[f"{m}_max"]) for m in (self.x, self.y))
            return Point(label, x, y, name=", ".join(str(row[axis]) for axis in slices))

        points = [point(row) for _, row in self.points.iterrows()]
        attributes = " or ".join(filter(None, self.points.attribute.unique()))
        worst = f" by {attributes}, for the group furthest from parity" * bool(attributes)
        fewest, most = self.points.selected.min(), self.points.selected.max()
        unlike = f". The points select from {fewest:.0%} to {most:.0%} of people"
        return scatter_svg(
            points,
            self.x + worst,
            f"{self.y} (mean and range over seeds)" + unlike * bool(most - fewest >= UNLIKE),
            x_bounds=(FOUR_FIFTHS,) if _is_ratio(self.x) else (),
            y_bounds=(FOUR_FIFTHS,) if _is_ratio(self.y) else (),
            outlines=[] if slices else [[points[k] for k in line] for line in self._frontiers()],
        )

    def _frontiers(self) -> list[list[int]]:
        """In each population, the positions of the points that no other beats on both axes."""
        x, y = (_merit(self.points[measure], measure) for measure in (self.x, self.y))
        alike = self.points.groupby(self.populations or np.zeros(len(x)), sort=False).indices
        return [
            [int(p.label) for p in frontier([Point(str(k), (x[k],) * 3, (y[k],) * 3) for k in own])]
            for own in alike.values()
        ]


def _coordinate(rows: pd.DataFrame, measure: str, keys: list[str]) -> pd.DataFrame:
    """A measure's spread over seeds: for everyone if it has such a row, and else for one group.

    That is the group furthest from parity on average, of those that could be the comparator.
    For an impact ratio it is each seed's lowest: a group that was best off in one has a ratio of 1.
    """
    own = rows[rows.measure == measure]
    if own.empty:
        raise StudyError(f"no chart: {unknown('measure', measure, rows.measure.unique())}")
    if (own.attribute == "").any():
        own = own[own.attribute == ""]
    elif own.group.any():
        people = rows[(rows.measure == "people") & (rows.group != "")]
        sizes = people.groupby([*keys, "group"]).estimate.mean().unstack(fill_value=0)
        large = pd.DataFrame(
            possible_comparators(sizes.to_numpy(float)), sizes.index, sizes.columns
        ).stack()
        own = own[
            pd.MultiIndex.from_frame(own[[*keys, "group"]]).isin(large.index[large.to_numpy(bool)])
        ]
    if measure == "impact_ratio":
        own = own.loc[own.groupby([*keys, "cell"]).estimate.idxmin()]
        own["group"] = own.groupby(keys).group.transform(lambda g: " or ".join(sorted(set(g))))
    found = own.groupby([*keys, "attribute", "group"], sort=False).estimate.agg([*SPREAD, "count"])
    found = found.set_axis(
        [*(measure + end for end in SPREAD.values()), "seeds"], axis=1
    ).reset_index()
    return found.loc[
        _merit(found[measure], measure).groupby([found[k] for k in keys], sort=False).idxmin()
    ]


def _merit(values: "pd.Series[float]", measure: str) -> "pd.Series[float]":
    """Higher is better: nearer to parity for a gap, a ratio or an effect."""
    entry = definition_of(measure)
    if _is_ratio(measure):
        return values.where(values <= 1, 1 / values)
    if entry and ("mitigation" in entry.needs or not entry.versus):
        return -values if entry.bad == "high" else values
    return -values.abs()


def _is_ratio(measure: str) -> bool:
    entry = definition_of(measure)
    return bool(entry and entry.unit == "ratio")
