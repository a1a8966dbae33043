"""The search for a badly treated subgroup (Zhang and Neill, 2016)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evenhand import Check

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Floats, Measure, People


class SubgroupScan(Check):
    """Find the worst-treated subgroup that nobody named, and test whether it is chance."""

    name = "subgroup-scan"
    over: tuple[str, ...] | None = Field(
        None,
        alias="columns",
        min_length=1,
        description="The columns to search. By default, the features and the protected columns.",
    )
    against: Literal["like-people", "same-outcome", "everyone"] = Field(
        "like-people",
        description="Whom to compare with. With `like-people`, the subgroup is part of a protected "
        "group. With the others it is any subgroup.",
    )
    direction: Literal["worse", "better"] = Field(
        "worse", description="Look for the worst-treated subgroup, or the best-treated."
    )
    penalty: float = Field(
        1.0, ge=0, description="What each value in the description costs, in log-likelihood."
    )
    min_people: int = Field(10, ge=1, description="The smallest subgroup to report.")
    bins: int = Field(10, ge=2, le=100, description="Quantile bins for a numeric column.")
    restarts: int = Field(
        10, ge=0, le=1000, description="Random starts, beside one for each column."
    )
    permutations: int = Field(
        1999, ge=19, le=99_999, description="The most shuffles, unless against like people."
    )
    prefix: str = Field(
        "subgroup",
        pattern=r"^[a-z][a-z0-9_]*$",
        description="Starts each measure's name. A second scan needs its own.",
    )

    def columns(self) -> Iterable[str]:
        return self.over or ()

    def check(self, people: People, chances: Floats, rng: Generator) -> Iterable[Measure]:
        from evenhand_plugins.checks.measures import scan_measures

        rows = scan_measures(self, people, chances, rng)
        return [row._replace(measure=f"{self.prefix}_{row.measure}") for row in rows]
