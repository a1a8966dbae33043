"""Every subject's gaps among like people, as rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import exp

import numpy as np

from evenhand.adjusted.gap import LikePeople
from evenhand.adjusted.probable import probable_rows, regress_by_weighting
from evenhand.adjusted.proxies import group_auc
from evenhand.adjusted.regression import Coefficient, regress
from evenhand.adjusted.split import explained_by, summing_to
from evenhand.effects.inputs import Inputs, inputs_by_subject
from evenhand.effects.pair import MIN_PEOPLE, GroupPair
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import UNKNOWN, People
from evenhand.model.subject import Subject
from evenhand.nuisance.sample import Cache
from evenhand.runtime.progress import with_progress
from evenhand.runtime.threads import in_parallel
from evenhand.study.study import Study

BLANKS = "explained_by:(blanks)"
"""The part of a gap that goes when the people with a blank control are left out."""


@dataclass(frozen=True)
class Adjusted:
    measures: tuple[Measure, ...] = ()
    coefficients: Mapping[tuple[str, str], Sequence[Coefficient]] = field(default_factory=dict)
    """Each regression's table, by subject and attribute."""


def adjust(people: People, subjects: Sequence[Subject], study: Study) -> Adjusted:
    """Each subject has a value for everyone: NaN for the people whom it is not measured on."""
    if not study.data.controls:
        return Adjusted()
    inputs, rows = inputs_by_subject(subjects, people, study), list[Measure]()
    tables: dict[tuple[str, str], Sequence[Coefficient]] = {}
    for attribute, groups in people.groups.items():
        comparison = ControlledComparison(people, study, attribute, subjects, inputs)
        for code in with_progress(groups.compared, "Adjusted gaps", "group"):
            pair = GroupPair(people, groups, code, study.seed)
            rows += comparison.rows(pair)
            rows += comparison.by_segment(pair, code)
        tables |= {(s.name, attribute): comparison.coefficients(s) for s in subjects}
    for (attribute, of), subject in product(people.probabilities.items(), subjects):
        given = people, attribute, subject, inputs[subject.name], study
        both = _coefficients(*given), _coefficients(*given, by_weighting=True)
        tables[subject.name, attribute] = both[0]
        rows += (row._replace(subject=subject.name) for row in probable_rows(of, attribute, both))
    return Adjusted(tuple(rows), tables)


@dataclass(frozen=True)
class ControlledComparison:
    """The groups of one attribute."""

    people: People
    study: Study
    attribute: str
    subjects: Sequence[Subject]
    inputs: Mapping[str, Inputs]
    _tables: Cache = field(default_factory=Cache)

    def like(self, pair: GroupPair, subject: Subject) -> LikePeople:
        data, inputs = self.study.data, self.inputs[subject.name]
        return LikePeople(
            pair.weighted_for(subject),
            subject,
            tuple(sorted(data.controls)),
            inputs,
            data.min_group,
        )

    def coefficients(self, subject: Subject) -> list[Coefficient]:
        given = self.people, self.attribute, subject, self.inputs[subject.name], self.study
        return self._tables.once(subject.name, lambda: _coefficients(*given))

    def rows(self, pair: GroupPair) -> Iterator[Measure]:
        likes = [self.like(pair, subject) for subject in self.subjects]
        # The split comes last, since it waits for the gap.
        kinds = _gap_rows, self._coefficient_rows, self._proxy_rows, _split_rows
        jobs = list(product(likes, kinds))
        made = in_parallel(lambda job: list(job[1](job[0])), jobs)
        for (like, _), rows in zip(jobs, made, strict=True):
            yield from (
                r._replace(subject=like.subject.name, attribute=self.attribute) for r in rows
            )

    def by_segment(self, pair: GroupPair, code: int) -> Iterator[Measure]:
        """The adjusted gap in each segment that has the people for it."""
        if not (segments := pair.people.segments):
            return
        codes = segments.codes[pair.rows]
        sizes = (
            np.bincount(codes[pair.group == s] + 1, None, len(segments.labels) + 1) for s in (0, 1)
        )
        for segment in np.flatnonzero(np.minimum(*sizes)[1:] >= MIN_PEOPLE).tolist():
            people = pair.people.take(rows := pair.rows[codes == segment])
            within = GroupPair(people, people.groups[self.attribute], code, pair.seed)
            for subject in self.subjects:
                like = self.like(within, subject.among(rows))
                for row in () if like.too_few else _gap_rows(like):
                    yield row._replace(
                        subject=subject.name,
                        attribute=self.attribute,
                        segment=segments.labels[segment],
                    )

    def _coefficient_rows(self, like: LikePeople) -> Iterator[Measure]:
        yield _coefficient_row(like, self.attribute, self.coefficients(like.subject))

    def _proxy_rows(self, like: LikePeople) -> Iterator[Measure]:
        pair = like.pair
        yield group_auc("group_auc", pair, like.among, like.controls)
        if self.attribute in self.study.data.protected and not like.too_few:
            yield from (group_auc(f"group_auc:{c}", pair, like.among, (c,)) for c in like.controls)
        if features := tuple(sorted(like.inputs.given.difference(self.study.data.protected))):
            yield group_auc("features_group_auc", pair, pair.known(like.subject), features)


def _gap_rows(like: LikePeople) -> Iterator[Measure]:
    row, estimate = like.pair.row("adjusted_gap", like.gap, *like.flags), like.gap[0]
    yield row._replace(p_value=estimate.p_value) if estimate else row
    yield like.pair.count_row("people_in_adjusted_gap", like.used, *like.flags)
    if like.subject.scale == "amount":
        cost, *ends = (_cost_to_close(like, gap) for gap in row.interval)
        members = like.pair.known(like.subject) & like.pair.group
        whom = Fact.of("cost_of", people=like.pair.count(members), rows=int(members.sum()))
        flags = (whom,) if estimate else ()
        row = row._replace(estimate=cost, low=min(ends), high=max(ends), flags=flags)
        yield row._replace(measure="cost_to_close")


def _cost_to_close(like: LikePeople, gap: float) -> float:
    """What the group's amounts would gain in all, if each moved by the adjusted gap."""
    pair, subject = like.pair, like.subject
    rows = pair.rows[pair.known(subject) & pair.group]
    weight, way = pair.people.weight[rows], -1 if subject.better == "lower" else 1
    if subject.log:
        return way * float(weight @ np.exp(subject.values[rows]) * np.expm1(-gap))
    return way * -gap * float(weight.sum())


def _split_rows(like: LikePeople) -> Iterator[Measure]:
    parts = {} if like.too_few else explained_by(like)  # while another thread fits the gap
    pair, (adjusted, reason) = like.pair, like.gap
    if not adjusted:
        yield from (pair.row(f"explained_by:{c}", (None, reason)) for c in like.controls)
        return
    for column, part in summing_to(pair.gap(like.among, like.values) - adjusted, parts).items():
        yield pair.row(f"explained_by:{column}", (part, None))
    if blanks := like.complete[1]:
        yield pair.row(BLANKS, (pair.gap_left_out(like.subject, like.among), None), *blanks)


def _coefficients(
    people: People,
    attribute: str,
    subject: Subject,
    inputs: Inputs,
    study: Study,
    by_weighting: bool = False,
) -> list[Coefficient]:
    """A term that rests on fewer than `min_group` people is left out, since it describes them."""
    data, of = study.data, people.probabilities.get(attribute)
    groups = of.known if of else people.groups[attribute]
    blank = people.frame[[c for c in data.controls if c not in inputs.given]].isna().any(axis=1)
    kept = ~np.isnan(subject.values) & (groups.codes != UNKNOWN) & ~blank.to_numpy()
    if (kept & (groups.codes == groups.reference)).sum() < data.min_group:
        return []
    own = subject.among(kept)
    people = (
        people if subject.reach is None else replace(people, weight=people.weight * subject.reach)
    )
    people = people.take(kept)
    if by_weighting:
        table = regress_by_weighting(people, attribute, own, data.controls)
    else:
        table = regress(
            people,
            people.probabilities.get(attribute) or people.groups[attribute],
            attribute,
            own,
            data.controls,
        )
    return [row for row in table if row.people >= data.min_group]


def _coefficient_row(like: LikePeople, attribute: str, table: Sequence[Coefficient]) -> Measure:
    row = like.pair.row("regression_coefficient", (None, like.too_few), *like.complete[1])
    if not (own := next((c for c in table if (c.term, c.level) == (attribute, row.group)), None)):
        return row
    if own.reason:
        return row._replace(reason=own.reason)
    is_logit = like.subject.scale == "chance"
    ratio = exp(own.estimate) if is_logit or like.subject.log else None
    fact = Fact.of("coefficient", error=own.standard_error, ratio=ratio, of_odds=is_logit)
    return row._replace(
        estimate=own.estimate,
        low=own.low,
        high=own.high,
        p_value=own.p_value,
        flags=(fact, *row.flags),
        reason=None,
    )
