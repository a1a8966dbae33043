"""The results, indexed for the questions that the report asks of them."""

from __future__ import annotations

from collections import defaultdict
from math import inf
from typing import TYPE_CHECKING

from evenhand.model.catalogue import definition_of
from evenhand.model.measure import Measure
from evenhand.report.claims import clearance, direction, far_from_parity, known, one_of
from evenhand.report.units import UNITS, Unit
from evenhand.study.study import OUTCOME

if TYPE_CHECKING:
    from evenhand.results.record import StudyRecord


FEW_GROUPS = 8


class View:
    def __init__(self, results: StudyRecord) -> None:
        self.results, self.study, self.measured = results, results.study, results.measured
        self.subjects = self.measured.subjects
        self.decisions = list(self.study.decisions)
        self.chances = [
            name for name, subject in self.subjects.items() if subject.scale == "chance"
        ]
        """The subjects that can be set side by side: all but an outcome that is an amount."""
        self.references = self.measured.references
        self.protected = [name for name in self.references if name in self.study.data.protected]
        """The attributes that are not intersections."""
        recorded = [name for name, d in self.study.decisions.items() if not d.is_learned]
        self.lead = next(iter(recorded or self.subjects))
        """The subject that is audited first: a decision on record, or else the outcome."""
        self._rows: dict[tuple[str, str, str], dict[str, Measure]] = defaultdict(dict)
        for row in self.measured.rows:
            self._rows[row.subject, row.measure, row.attribute][row.group] = row

    def row(self, subject: str, measure: str, attribute: str = "", group: str = "") -> Measure:
        """A row; or, if there is none, one with no estimate and no reason."""
        absent = Measure(measure, attribute=attribute, group=group, subject=subject)
        return self._rows[subject, measure, attribute].get(group, absent)

    def by_group(self, subject: str, measure: str, attribute: str) -> list[Measure]:
        return list(self._rows[subject, measure, attribute].values())

    def ranked(self, subject: str, attribute: str) -> list[Measure]:
        """Each group's rate: in the data's order, or highest first if there are many."""
        rows = self.by_group(subject, self.rate(subject), attribute)
        if len(rows) > FEW_GROUPS:
            rows.sort(key=lambda row: -row.estimate if known(row) else inf)
        return rows

    def beside(self, row: Measure, measure: str = "", subject: str = "") -> Measure:
        """The row of the same group for another measure, or another subject."""
        return self.row(subject or row.subject, measure or row.measure, row.attribute, row.group)

    def firm(self, row: Measure) -> Measure:
        """The row, with its interval widened for the number of groups that are compared."""
        return one_of(row, len(self._rows[row.subject, "parity_difference", row.attribute]))

    def main_gap(self, attribute: str) -> Measure:
        """The lead's clearest gap. A group that is worse off counts double."""

        def weight(gap: Measure) -> float:
            return clearance(firm := self.firm(gap)) * (2 if direction(firm) < 0 else 1)

        absent = self.row(self.lead, "parity_difference", attribute)
        return max(self.by_group(self.lead, absent.measure, attribute), key=weight, default=absent)

    def is_small(self, row: Measure) -> bool:
        return self.beside(row, "people").has("small_group")

    def ratios(self, subject: str, attribute: str) -> list[Measure]:
        """The ratios that subjects are compared by: a small group's, only if it shows a gap."""
        rows = self.by_group(subject, "disparate_impact", attribute)
        return [
            row for row in rows if far_from_parity(self.firm(row)) or not self.is_small(row)
        ] or rows

    def farthest(self, subject: str, attribute: str) -> Measure:
        """Of those ratios, the one farthest from 1."""
        rows = self.ratios(subject, attribute) or [self.row(subject, "disparate_impact", attribute)]
        return min(rows, key=lambda row: nearness(row) if known(row) else 2)

    def rate(self, subject: str) -> str:
        """The measure that a subject's gaps are gaps in."""
        return "selection_rate" if subject in self.chances else "mean"

    def rate_name(self, subject: str) -> str:
        if subject == OUTCOME and (outcome := self.study.data.outcome):
            return "favourable rate" if subject in self.chances else f"mean {outcome.column}"
        decision = self.study.decisions.get(subject)
        at_median = decision and decision.score and decision.threshold is None
        return "scoring rate" if at_median else "selection rate"

    def unit(self, subject: str, measure: str) -> Unit:
        """How a subject's measure is written."""
        entry = definition_of(measure)
        return UNITS[self.subjects[subject].scale][entry.unit if entry else "number"]

    def level(self, subject: str) -> Unit:
        return self.unit(subject, self.rate(subject))

    def difference(self, subject: str) -> Unit:
        return self.unit(subject, "parity_difference")

    def difference_name(self, subject: str) -> str:
        outcome = self.study.data.outcome
        return f"in {outcome.column}" if outcome and subject not in self.chances else "points"

    def introduce(self, subject: str) -> str:
        named = f"the {subject}" if subject in (OUTCOME, "decision") else subject
        return f"{named} ({self.describe(subject)})"

    def describe(self, subject: str) -> str:
        """What a subject is, in a few words."""
        if subject == OUTCOME and (outcome := self.study.data.outcome):
            if outcome.at_least is not None:
                return f"{outcome.column} is at least {outcome.at_least:g}"
            labels = " or ".join(outcome.favorable or ())
            return f"{outcome.column} is {labels}" if labels else f"{outcome.column}, an amount"
        if not (decision := self.study.decisions.get(subject)):
            systems = self.measured.composition.systems.values()
            system = next(system.settings for system in systems if subject in system.subjects)
            return f"{system.kind}: {', '.join(system.parts)}; {system.chosen_rule}"
        if decision.model:
            base = "randomized " * decision.randomized + decision.model.name
        elif decision.column:
            base = f"{decision.column} is {' or '.join(decision.favorable or ())}"
        elif decision.score:
            at = decision.threshold
            base = f"{decision.score} is {'above the median' if at is None else f'at least {at:g}'}"
        else:
            base = f"the chance in {decision.probability}"
        return f"{base} with {decision.mitigation.name}" if decision.mitigation else base


def nearness(ratio: Measure) -> float:
    """The lower of two rates as a share of the higher."""
    return ratio.estimate if ratio.estimate <= 1 else 1 / ratio.estimate


def who(row: Measure) -> str:
    return f"{row.attribute} = {row.group}" if row.group else row.attribute or "everyone"
