"""The results, indexed for the questions that the report asks of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from evenhand.model.catalogue import definition_of
from evenhand.model.comparators import FEWEST_TO_JUDGE
from evenhand.model.measure import Measure
from evenhand.report.claims import clearance, known, one_of
from evenhand.report.names import named, segment_named
from evenhand.report.significance import ALPHA, Significance, p_value
from evenhand.report.subject_words import describe
from evenhand.report.units import UNITS, Unit, counted
from evenhand.results.spanning import estimates_of, spanning
from evenhand.results.withholding import as_measured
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
        """The subjects that can be set side by side: all but the amounts."""
        self.references = self.measured.references
        self.protected = [name for name in self.references if name in self.study.data.protected]
        """The attributes that are not intersections."""
        self.intersections = [name for name in self.references if name not in self.protected]
        recorded = [
            name
            for name, d in self.study.decisions.items()
            if not d.is_learned or (d.pretrained and not d.mitigation)
        ]
        funnels = [name for name in self.study.funnels if not self.subjects[name].held_out]
        self.stages = {stage for stages in self.study.funnels.values() for stage in stages}
        self.lead = next(iter(funnels or recorded or self.subjects))
        """What is audited first: a funnel, a record or a fitted model, or else the outcome."""
        self.mitigated = [
            name
            for name, subject in self.subjects.items()
            if subject.unmitigated is not None or (subject.kind == "system" and subject.held_out)
        ]
        """With the systems of learned decisions: the subjects that are trials, not the record."""
        self.audited = sorted(
            (name for name in self.subjects if name not in self.mitigated),
            key=lambda name: (name != self.lead, name == OUTCOME),
        )
        """The other subjects, in the order of their findings."""
        self._rows: dict[tuple[str, ...], dict[str, Measure]] = defaultdict(dict)
        for row in spanning(self.measured.rows):
            self._rows[row.subject, row.measure, row.attribute, row.segment][row.group] = row
        self.segments = list(
            dict.fromkeys(row.segment for row in self.measured.rows if row.segment)
        )
        tested = spanning(map(as_measured, self.measured.rows))
        self._significance = Significance(tested, self.protected, self.mitigated)

    def row(
        self, subject: str, measure: str, attribute: str = "", group: str = "", segment: str = ""
    ) -> Measure:
        """A row; or, if there is none, one with no estimate and no reason."""
        return self._rows[subject, measure, attribute, segment].get(group) or Measure(
            measure, attribute=attribute, group=group, subject=subject, segment=segment
        )

    def by_group(self, subject: str, measure: str, attribute: str) -> list[Measure]:
        return list(self._rows[subject, measure, attribute, ""].values())

    def by_segment(self, subject: str, measure: str, attribute: str) -> list[Measure]:
        groups = (self._rows[subject, measure, attribute, segment] for segment in self.segments)
        return [row for own in groups for row in own.values()]

    def ranked(self, subject: str, attribute: str) -> list[Measure]:
        """Each group's rate: in the data's order, or highest first if there are many."""
        rows = self.by_group(subject, self.rate(subject), attribute)
        if len(rows) > FEW_GROUPS:
            rows.sort(key=lambda row: -row.estimate if known(row) else inf)
        return rows

    def beside(
        self, row: Measure, measure: str = "", subject: str = "", group: str = ""
    ) -> Measure:
        """The same row, but for another measure, subject or group."""
        subject, measure = subject or row.subject, measure or row.measure
        return self.row(subject, measure, row.attribute, group or row.group, row.segment)

    def is_significant(self, row: Measure) -> bool:
        """Whether chance does not explain the row, allowing for all of the report's tests."""
        return p_value(row) <= (self._significance.level(row) or -1)

    def is_unsettled(self, row: Measure) -> bool:
        """Whether the row is significant by itself, but not among the report's other tests."""
        return p_value(row) <= ALPHA and not self.is_significant(row)

    def firm(self, row: Measure) -> Measure:
        """The row, with its interval widened for the tests that the report makes beside it."""
        groups = len(self.by_group(row.subject, "parity_difference", row.attribute))
        return one_of(row, ALPHA / (self._significance.level(row) or ALPHA / max(groups, 1)))

    def harm(self, gap: Measure) -> int:
        """+1 if a gap leaves its group worse off, −1 if better off, and 0 if that is unknown."""
        way = {"higher": -1, "lower": 1, None: 0}[self.subjects[gap.subject].better]
        return way * (int(gap.estimate > 0) - int(gap.estimate < 0))

    def main_gap(self, attribute: str) -> Measure:
        """The lead's clearest gap, among those that leave a group worse off if any is shown."""

        def rank(gap: Measure) -> tuple[bool, float]:
            return self.is_significant(gap) and self.harm(gap) > 0, clearance(self.firm(gap))

        absent = self.row(self.lead, "parity_difference", attribute)
        return max(self.by_group(self.lead, absent.measure, attribute), key=rank, default=absent)

    def people(self, row: Measure) -> float:
        return self.beside(row, "people").estimate

    def is_small(self, row: Measure) -> bool:
        """Whether the row's group is under 2% of the people."""
        return self.beside(row, "people").has("small_group")

    def can_be_judged(self, row: Measure) -> bool:
        return self.people(row) >= max(FEWEST_TO_JUDGE, self.study.data.min_group)

    def group(self, row: Measure, group: str = "") -> str:
        """The row's group, or another beside it, for a sentence."""
        return named(group or row.group, row.attribute)

    def reference(self, attribute: str) -> str:
        return named(self.references[attribute], attribute)

    def name(self, row: Measure, group: str = "") -> str:
        """As `group`, but a small one gets its size."""
        own = self.beside(row, "people", group=group)
        return self.group(own) + self._size(own)

    def segment_name(self, row: Measure) -> str:
        return segment_named(row.segment, self.study.data.segment_nouns)

    def where(self, row: Measure) -> str:
        """` in department A`, to follow a name; or nothing, for a row of the whole table."""
        return f" in {self.segment_name(row)}" if row.segment else ""

    def who(self, row: Measure) -> str:
        """As `name`, for a sentence that does not say by which column."""
        if not row.group:
            return row.attribute or "everyone"
        is_one_of_several = row.attribute in self.protected and len(self.protected) > 1
        return named(row.group, row.attribute, is_one_of_several) + self._size(row)

    def _size(self, row: Measure) -> str:
        small = row.group and (self.is_small(row) or self.people(row) < FEWEST_TO_JUDGE)
        return f" ({counted(self.people(row), 'person', 'people')})" if small else ""

    def farthest(self, subject: str, attribute: str) -> Measure:
        """The disparate impact farthest from 1. That of a very few people must be significant."""

        def rank(row: Measure) -> tuple[bool, float]:
            counts = self.can_be_judged(row) or self.is_significant(
                self.beside(row, "parity_difference")
            )
            return not counts, nearness(row)

        rows = self.by_group(subject, "disparate_impact", attribute)
        absent = next(iter(rows), self.row(subject, "disparate_impact", attribute))
        return min(filter(known, rows), key=rank, default=absent)

    def rate(self, subject: str) -> str:
        """The measure that a subject's gaps are gaps in."""
        return "selection_rate" if subject in self.chances else "mean"

    def rate_name(self, subject: str) -> str:
        if subject == OUTCOME and (outcome := self.study.data.outcome):
            mean = f"{'geometric ' * outcome.log}mean {outcome.column}"
            return "favourable rate" if subject in self.chances else mean
        decision = self.study.decisions.get(subject)
        if subject not in self.chances:
            return "mean amount"
        at_median = decision and decision.score and not decision.top and decision.threshold is None
        return "scoring rate" if at_median else "selection rate"

    def unit(self, subject: str, measure: str) -> Unit:
        """How a subject's measure is written."""
        entry = definition_of(measure)
        own = self.subjects[subject]
        unit = UNITS["log" if own.log else own.scale][entry.unit if entry else "number"]
        if unit.decimals is not None or not entry or entry.unit not in ("level", "gap"):
            return unit

        def decimals(measure: str, digits: int) -> int:
            rows = (row for name in self.protected for row in self.by_group(subject, measure, name))
            return unit.shared_by((row.estimate for row in rows), digits).decimals or 0

        # All its amounts get three digits of the largest mean, and two of the largest gap.
        of_gaps = 0 if own.log else decimals("parity_difference", 2)
        return replace(unit, decimals=max(decimals("mean", 3), of_gaps))

    def level(self, subject: str) -> Unit:
        return self.unit(subject, self.rate(subject))

    def difference(self, subject: str) -> Unit:
        return self.unit(subject, "parity_difference")

    def size(self, first: Measure, second: Measure | None = None) -> str:
        """How large a gap is, or that between two rates. With two estimates it is a range."""
        unit, gaps = self.difference(first.subject), [own.estimate for own in estimates_of(first)]
        if second:
            gaps = [a - b.estimate for a, b in zip(gaps, estimates_of(second), strict=True)]
        low, high = (unit.size(end(gaps, key=abs)) for end in (min, max))
        return high if low == high else f"{low.removesuffix(unit.word)} to {high}"

    def difference_name(self, subject: str) -> str:
        return "points" if subject in self.chances else f"in {self._amount_name(subject)}"

    def _amount_name(self, subject: str) -> str:
        outcome, decision = self.study.data.outcome, self.study.decisions.get(subject)
        if decision:
            return decision.amount or "prediction"
        return outcome.column if outcome else subject

    def comparator_name(self, subject: str) -> str:
        """Whom the impact ratios are against. An amount with no direction has no best-off group."""
        return "the best-off group" if self.subjects[subject].better else "the highest mean"

    def title(self, subject: str) -> str:
        return f"the {subject}" if subject in (OUTCOME, "decision") else subject

    def introduce(self, subject: str) -> str:
        return f"{self.title(subject)} ({self.describe(subject)})"

    def quoted(self, subject: str) -> str:
        """As `introduce`, for the opening, where a bare name could be taken for a word."""
        return f"“{subject}” ({self.describe(subject)})"

    def describe(self, subject: str) -> str:
        return describe(self.results, subject)


def nearness(ratio: Measure) -> float:
    """The lower of two rates as a share of the higher."""
    return ratio.estimate if ratio.estimate <= 1 else 1 / ratio.estimate
