"""The people behind a finding. Results hold no individuals, so these are worked out on request."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evenhand.adjusted.cases import matched_files
from evenhand.adjusted.gap import LikePeople
from evenhand.decisions.decide import decide
from evenhand.effects.inputs import Inputs, given_columns
from evenhand.effects.pair import GroupPair
from evenhand.individual.check import DistinctPoints
from evenhand.individual.similarities import fit_similarities
from evenhand.model.errors import StudyError, setting
from evenhand.model.subject import Subject
from evenhand.people.prepare import Prepared
from evenhand.results.measuring import outcome_subject
from evenhand.results.notes import in_words
from evenhand.study.consistency import needs_known_group, require
from evenhand.study.study import OUTCOME, Study
from evenhand.study.system_graph import SystemGraph
from evenhand.systems.compose import compose

PAIRS = 100


@dataclass
class Cases:
    prepared: Prepared
    study: Study
    name: str

    def __post_init__(self) -> None:
        require("SUBJECT", "subject", self.name, self.study.subjects)
        self.people, self.notes = self.prepared.people, list[str]()

    @cached_property
    def subject(self) -> Subject:
        """Fitted as the study fits it, from the same seed."""
        prepared, study = self.prepared, self.study
        if self.name == OUTCOME and study.data.outcome:
            return outcome_subject(self.people, study.data.outcome)
        is_stage = any(
            self.name in system.parts for system in study.systems.values() if system.stages
        )
        if self.name in study.decisions and not is_stage:
            return decide(prepared, study, self.name)[0].on_everyone(prepared.held_out)
        fitted = {name: decide(prepared, study, name) for name in study.decisions}
        decisions = {name: subject for name, (subject, _) in fitted.items()}
        systems = compose(prepared, study, decisions, lambda name: fitted[name][1]).subjects
        return next(s for s in systems if s.name == self.name).on_everyone(prepared.held_out)

    @property
    def ids(self) -> "pd.Series[Any]":
        """Each row's `data.id`, or else its number in the table."""
        frame, column = self.people.frame, self.study.data.id
        return frame[column] if column else frame.index.to_series()

    @property
    def similarity(self) -> str | None:
        if self.name == OUTCOME:
            return None
        return SystemGraph(self.study.systems).similarity(self.name, self.study.decisions)

    def members(self, attribute: str | None = None, group: str | None = None) -> pd.DataFrame:
        """Each member of the compared groups beside like people in the reference, worst first."""
        if attribute in (probable := self.study.data.probable) or not self.people.groups:
            raise StudyError(needs_known_group(attribute or probable[0]))
        if attribute:
            require("--attribute", "attribute", attribute, self.people.groups)
        known = [name for name in self.study.data.protected if name in self.people.groups]
        attributes = [attribute] if attribute else known
        pairs = [
            (name, GroupPair(self.people, self.people.groups[name], code, self.study.seed))
            for name in attributes
            for code in self.people.groups[name].compared
        ]
        if group:
            require("--group", "compared group", group, (pair.labels[1] for _, pair in pairs))
        chosen = [(name, pair) for name, pair in pairs if group in (None, pair.labels[1])]
        if not (tables := list(self._tables(chosen))):
            raise StudyError(" ".join(["there is nobody to list.", *self.notes]))
        worst_is_lowest = self.subject.better != "lower"
        return pd.concat(tables).sort_values("difference", ascending=worst_is_lowest, kind="stable")

    def _tables(self, pairs: list[tuple[str, GroupPair]]) -> Iterator[pd.DataFrame]:
        inputs = Inputs(None, given_columns(self.name, self.study))
        for attribute, pair in pairs:
            like = LikePeople(
                pair.weighted_for(self.subject),
                self.subject,
                self._controls(attribute),
                inputs,
                self.study.data.min_group,
            )
            estimate, reason = like.gap
            if not estimate and reason:
                self.notes.append(
                    f"{attribute} = {pair.labels[1]} is left out: {in_words(reason)}."
                )
                continue
            table = matched_files(like, self.ids)
            table.insert(0, "attribute", attribute)
            yield table

    def _controls(self, attribute: str) -> tuple[str, ...]:
        """With no controls, the direct effect's: the other columns of the tiers."""
        tiers = self.study.causal.columns if self.study.causal else ()
        own = self.people.groups[attribute].columns
        if not (controls := self.study.data.controls or [c for c in tiers if c not in own]):
            raise StudyError(f"say what makes people alike, with {setting('data.controls')}")
        return tuple(sorted(controls))

    def pairs(self) -> pd.DataFrame:
        """The worst pair of each of the people who fall furthest short of someone like them."""
        if not self.similarity:
            raise StudyError(f"{self.name!r} has no similarity, so no individual check", "--pairs")
        subject = self.subject
        trained = self.prepared.training(self.study) if subject.held_out else self.people
        metric = fit_similarities(trained, self.study, [self.similarity])[self.similarity]
        rows = np.flatnonzero(~np.isnan(subject.values))
        if not len(rows):
            raise StudyError(f"{self.name!r} gives nobody a chance")
        points = DistinctPoints(*metric.locate(self.people.take(rows).without_outcome()))
        check = points.check(subject.values[rows], metric.budget, witnesses=PAIRS)
        if not check.max_excess.is_exact:
            self.notes.append("The similarity's budget ran out, so there may be worse pairs.")
        found = pd.DataFrame(check.witnesses, columns=["lower", "higher", "distance", "excess"])
        table, frame = found[["excess", "distance"]].copy(), self.people.frame
        for side in ("lower", "higher"):
            own = rows[found[side].to_numpy(np.intp)]
            table[f"{side}_id"], table[f"{side}_chance"] = self.ids.array[own], subject.values[own]
            for column in (column for column in metric.columns if column in frame):
                table[f"{side}:{column}"] = frame[column].array[own]
        return table
