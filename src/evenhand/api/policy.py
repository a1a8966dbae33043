"""Apply a fitted decision or system to new people."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from evenhand.decisions.decide import FittedDecision
from evenhand.model.arrays import Floats, Ints
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.model.people import UNKNOWN, People
from evenhand.people.profile import Profile, new_people
from evenhand.study.study import OUTCOME, Study
from evenhand.systems.fitted import FittedSystems
from evenhand.tables.spelling import label_key


@dataclass(frozen=True, repr=False)
class FittedPolicy:
    """A decision or system, ready for new people. `Results.policy` and `load_policy` give one.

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
        """The columns that a new table must have."""
        own = {column for decision in self.decisions.values() for column in decision.columns}
        for name in self.systems.ranked_by(self.subject):
            own.update(self.decisions[name].ranks_by)
        return sorted(own.union(self.systems.columns_of(self.subject)))

    def predict_proba(self, table: pd.DataFrame) -> Floats:
        """Each row's exact chance of the unfavourable and of the favourable result."""
        chance = self.apply(table)["probability"].to_numpy()
        return np.column_stack([1 - chance, chance])

    def predict(self, table: pd.DataFrame, seed: int | None = None) -> Ints:
        """A seeded draw: 1 for each row that is selected."""
        selected = self.apply(table, seed)["selected"]
        if selected.hasnans:
            raise StudyError(f"{selected.isna().sum()} rows have no decision; `apply` shows which")
        return selected.to_numpy(np.intp)

    def apply(self, table: pd.DataFrame, seed: int | None = None) -> pd.DataFrame:
        """`probability` and `selected`, on the table's index; blank where a needed record is."""
        if not isinstance(table, pd.DataFrame):
            raise StudyError(
                f"give a pandas DataFrame with the columns {listing(self.columns)}, "
                f"not {type(table).__name__}"
            )
        if table.empty:
            raise StudyError("the table has no rows")
        people = self._people(table)
        seed = self.seed if seed is None else seed
        probability, selected = self.systems.apply(self.subject, people, self.decisions, seed)
        result = pd.DataFrame({"probability": probability, "selected": selected}, table.index)
        result["selected"] = result["selected"].astype("Int64").mask(np.isnan(probability))
        return result

    def __repr__(self) -> str:
        return f"FittedPolicy({self.subject!r}, reading {listing(self.columns)})"

    def _people(self, table: pd.DataFrame) -> People:
        profile: Profile = next(iter(self.decisions.values())).profile
        if (count := profile.data.count) and label_key(count) in map(label_key, map(str, table)):
            logging.getLogger("evenhand").warning(
                f"Each row is decided as one person: {count!r} is not read."
            )
        new = new_people(table, profile, self.columns)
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
        # With the other columns gone, a policy that reaches for one fails, and cannot see blanks.
        return replace(people, frame=people.frame[self.columns])


def check_applicable(subject: str, study: Study) -> None:
    if subject == OUTCOME or subject not in study.subjects:
        choices = [name for name in study.subjects if name != OUTCOME]
        raise StudyError(unknown("decision or system", subject, choices))
