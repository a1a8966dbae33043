"""Apply a fitted decision or system to new people."""

import logging
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from evenhand.decisions.fitted import FittedDecision
from evenhand.decisions.thresholds import threshold_table
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.people import UNKNOWN, People
from evenhand.people.profile import Profile, new_people
from evenhand.study.study import OUTCOME, Study
from evenhand.systems.fitted import FittedSystems
from evenhand.tables.frames import as_pandas
from evenhand.tables.spelling import label_key

SMALL_BATCH = 30
"""Fewer rows may well come again in another call, so their contents cannot seed their coins."""


@dataclass(repr=False, eq=False)
class FittedPolicy(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A decision or system, ready for new people. `Results.policy` and `load_policy` give one.

    It is a fitted scikit-learn classifier, whose class 1 is the favourable result.

    Parameters
    ----------
    subject : The name of the decision or system.
    decisions, systems : The fitted parts that it needs.
    seed : The seed of its draws, unless a call gives another.

    Examples
    --------
    >>> results.policy("model").predict_proba(sample_table().head(3)).shape
    (3, 2)
    """

    subject: str
    decisions: Mapping[str, FittedDecision]
    systems: FittedSystems
    seed: int

    @property
    def classes_(self) -> Ints:
        return np.array([0, 1])

    @property
    def columns(self) -> list[str]:
        """The columns that a new table should have. The study's id is needed only for a draw."""
        return sorted({*self._inputs, *filter(None, [self._profile.data.id])})

    def fit(self, table: Any = None, outcome: Any = None) -> Self:
        """Nothing is learned: the policy stays the one that was audited."""
        return self

    def predict_proba(self, table: Any) -> Floats:
        """Each row's exact chance of the unfavourable and of the favourable result."""
        people = self._people(as_pandas(table), with_ids=False)
        chance = self.systems.run(people, self.decisions).chances(self.subject)
        return np.column_stack([1 - chance, chance])

    def predict(self, table: Any, seed: int | None = None) -> Ints:
        """A draw, as in `apply`: 1 for each row that is selected."""
        probability, selected = self._drawn(as_pandas(table), seed)
        if blank := np.isnan(probability).sum():
            raise StudyError(f"{blank} rows have no decision; `apply` shows which")
        return selected.astype(np.intp)

    def apply(self, table: Any, seed: int | None = None) -> pd.DataFrame:
        """`probability` and `selected`, on the table's index; blank where a needed record is.

        With `data.id`, a person's draw depends on the seed and their id alone. With none, it
        depends on the seed and the batch, and a batch of under 30 rows gets a fresh seed.
        """
        probability, selected = self._drawn(table := as_pandas(table), seed)
        drawn = pd.arrays.IntegerArray(selected.astype(np.int64), np.isnan(probability))
        return pd.DataFrame({"probability": probability, "selected": drawn}, table.index)

    def thresholds(self) -> dict[str, Any]:
        """The policy as a table for JSON, if it is just thresholds on a score, by group."""
        if self.subject not in self.decisions:
            raise StudyError(f"{self.subject!r} is a system, and not just thresholds by group")
        return threshold_table(self.subject, self.decisions[self.subject])

    def __repr__(self) -> str:
        return f"FittedPolicy({self.subject!r}, reading {listing(self.columns)})"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    @property
    def _profile(self) -> Profile:
        return next(iter(self.decisions.values())).profile

    @property
    def _inputs(self) -> list[str]:
        own = {column for decision in self.decisions.values() for column in decision.columns}
        for name in self.systems.ranked_by(self.subject):
            own.update(self.decisions[name].ranks_by)
        return sorted(own.union(self.systems.columns_of(self.subject)))

    def _drawn(self, table: pd.DataFrame, seed: int | None) -> tuple[Floats, Bools]:
        key = self._profile.data.id
        people = self._people(table, with_ids=_has_column(table, key))
        fresh = seed is None and people.ids is None and len(people) < SMALL_BATCH
        seed = secrets.randbits(64) if fresh else self.seed if seed is None else seed
        probability, selected = self.systems.apply(self.subject, people, self.decisions, seed)
        if ((probability > 0) & (probability < 1)).any():
            if key and people.ids is None:
                raise StudyError(f"each person's draw follows their id, so give the column {key!r}")
            if fresh and self.systems.competes(self.subject):
                raise StudyError(
                    f"{self.subject!r} shares its slots, so its tasks need one joint draw. "
                    "Set `data.id`, or give each visit a seed of its own, the same for each task"
                )
        return probability, selected

    def _people(self, table: pd.DataFrame, with_ids: bool) -> People:
        if table.empty:
            raise StudyError("the table has no rows")
        if any(decision.scale == "amount" for decision in self.decisions.values()):
            raise StudyError(f"{self.subject!r} gives an amount, and selects nobody")
        profile = self._profile
        if _has_column(table, count := profile.data.count):
            logging.getLogger("evenhand").warning(
                f"Each row is decided as one person: {count!r} is not read."
            )
        new = new_people(table, profile, self.columns if with_ids else self._inputs)
        people, unseen = new.people, new.unseen
        needed = {name for decision in self.decisions.values() for name in decision.attributes}
        needed.update(
            name for name in self.systems.columns_of(self.subject) if name in people.groups
        )
        for name in sorted(needed):
            if unseen.get(name):
                raise StudyError(
                    f"{self.subject!r} decides by {name}, and was not fitted for "
                    f"{listing(unseen[name])}. It knows {listing(people.groups[name].labels)}"
                )
            if blank := (people.groups[name].codes == UNKNOWN).sum():
                logging.getLogger("evenhand").warning(
                    f"{blank:,} people have a blank or unknown {name}, and are decided without it."
                )
        return people


def check_applicable(subject: str, study: Study) -> None:
    if subject == OUTCOME or subject not in study.subjects:
        choices = [name for name in study.subjects if name != OUTCOME]
        raise StudyError(unknown("decision or system", subject, choices))


def _has_column(table: pd.DataFrame, name: str | None) -> bool:
    return name is not None and label_key(name) in map(label_key, map(str, table))
