"""How one subject treats the groups of one attribute: the facts behind each verdict on a gap."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evenhand.model.catalogue import ACCUSING, FOUR_FIFTHS
from evenhand.model.measure import Measure
from evenhand.report.claims import Tone, at_least, known, screen
from evenhand.report.significance import SEGMENTS, p_value
from evenhand.report.view import View
from evenhand.results.spanning import estimates_of

NEARLY_ALL = 0.98


class Disparity(NamedTuple):
    """Two groups' rates or means, and the row that tests their gap."""

    worse: Measure
    """With no direction given, it is simply the group that is not the reference."""
    better: Measure
    test: Measure


@dataclass(frozen=True)
class Standing:
    view: View
    subject: str
    attribute: str

    @cached_property
    def ratios(self) -> list[Measure]:
        """The impact ratios, lowest first, where the four-fifths screen applies."""
        rows = self._rows("impact_ratio") if self.subject in self.view.chances else []
        return sorted(rows, key=lambda row: row.estimate if known(row) else 2)

    @cached_property
    def disparities(self) -> list[Disparity]:
        """Each group beside the reference and the comparator, with the largest shown gaps first.

        Nobody counts as worse off beside a group that is too small to be the comparator.
        """
        view, found = self.view, {}
        reference = view.references[self.attribute]
        for test in filter(known, (*self._rows("impact_ratio"), *self._rows("parity_difference"))):
            own, other = (
                view.beside(test, view.rate(self.subject), group=g)
                for g in (test.group, test.versus)
            )
            is_ahead = view.harm(own._replace(estimate=own.estimate - other.estimate)) < 0
            worse, better = (other, own) if is_ahead else (own, other)
            sets_standard = view.beside(better, "people").has("possible_comparator")
            if own.group != other.group and (sets_standard or not is_ahead):
                found[frozenset((own.group, other.group))] = Disparity(worse, better, test)

        def rank(disparity: Disparity) -> tuple[bool, bool, float, float]:
            test = disparity.test
            if not view.is_significant(test):
                return True, False, 0, p_value(test)
            assured = at_least(test) if test.measure == "parity_difference" else 0
            return False, disparity.better.group != reference, -assured, p_value(test)

        return sorted(found.values(), key=rank)

    @cached_property
    def shown(self) -> list[Disparity]:
        """The disparities that chance does not explain. Those that may be serious come first."""
        shown = [own for own in self.disparities if self.view.is_significant(own.test)]
        return sorted(shown, key=lambda own: self._is_shown_to_clear(own.worse))

    @cached_property
    def below(self) -> list[Measure]:
        return [row for row in self.ratios if screen(row) == "below"]

    @cached_property
    def open(self) -> list[Measure]:
        """The impact ratios that are not shown to be at least four fifths."""
        return [row for row in self.ratios if self.view.people(row) and not row.low >= FOUR_FIFTHS]

    @property
    def clears_where_judged(self) -> bool:
        """Whether only very small groups are open, none is below, and two others were judged."""
        judged = [row for row in self.ratios if self.view.can_be_judged(row)]
        return len(judged) > 1 and not self.below and not set(judged) & set(self.open)

    @property
    def is_uniform(self) -> bool:
        """Whether nearly everyone, or nearly nobody, gets the favourable result."""
        rate = self.view.row(self.subject, "selection_rate").estimate
        return rate > NEARLY_ALL or rate == 0

    @property
    def has_deeper_gap(self) -> bool:
        """Whether a gap is shown among like people, in a segment or in an intersection."""
        view, column = self.view, self.attribute
        attributes = [
            a for a, columns in view.measured.attributes.items() if column in (a, *columns)
        ]
        deeper = [name for name in ACCUSING if not name.startswith("improvement")]
        rows = [
            row for a in attributes for m in deeper for row in view.by_group(self.subject, m, a)
        ]
        rows += [row for m in SEGMENTS for row in view.by_segment(self.subject, m, column)]
        return any(map(view.is_significant, rows))

    @cached_property
    def tone(self) -> Tone:
        if self.shown and not self._is_shown_to_clear(self.shown[0].worse):
            return "unsure" if self.estimates_differ else "bad"
        if not (self.clears_where_judged or (self.ratios and not self.open)):
            return "unsure"
        return (
            "plain" if self.shown or self.open or self.is_uniform or self.has_deeper_gap else "good"
        )

    @property
    def estimates_differ(self) -> bool:
        """Whether each gap that may be serious is shown to clear four fifths by one estimate."""
        worse = [own.worse for own in self.shown if not self._is_shown_to_clear(own.worse)]
        ratios = (self.view.beside(row, "impact_ratio") for row in worse)
        clear = [any(own.low >= FOUR_FIFTHS for own in estimates_of(row)) for row in ratios]
        return bool(self.ratios and clear) and all(clear)

    def _is_shown_to_clear(self, row: Measure) -> bool:
        return bool(self.ratios) and self.view.beside(row, "impact_ratio").low >= FOUR_FIFTHS

    def _rows(self, measure: str) -> list[Measure]:
        return self.view.by_group(self.subject, measure, self.attribute)
