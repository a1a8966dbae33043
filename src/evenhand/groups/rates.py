"""Rates for everyone and for each group, and the gaps between groups."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.intervals import (
    Interval,
    Mean,
    critical,
    difference,
    magnitude,
    means,
    ratio,
)
from evenhand.model.measure import Measure
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.model.subject import Subject

SMALL_GROUP = 0.02
NOBODY = {
    "true_positive_rate": "nobody in {} has the favourable outcome",
    "false_positive_rate": "nobody in {} has the unfavourable outcome",
    "precision": "nobody in {} with a known outcome is selected",
    "accuracy": "nobody in {} has a known outcome",
}
Rates = Mapping[str, Sequence[Mean]]


def group_measures(people: People, subject: Subject, truth: Floats | None) -> Iterator[Measure]:
    """Every statistical measure of a subject. `truth` is the 0/1 outcome to judge it against."""
    known = ~np.isnan(subject.values)
    terms = _terms(subject, people.weight * known, truth)
    everyone = Groups(("",), np.zeros(len(people), dtype=np.intp), 0, ())
    for attribute, groups in {"": everyone, **people.groups}.items():
        size = len(groups.labels)
        rates = {
            name: means(values, weight, groups.codes, size, not subject.is_amount)
            for name, (values, weight) in terms.items()
        }
        counts = np.bincount(groups.codes[known] + 1, minlength=size + 1)[1:]
        for code, label in enumerate(groups.labels):
            small = f"under {SMALL_GROUP:.0%} of the people"
            mark = small if counts[code] < SMALL_GROUP * counts.sum() else ""
            rows = [Measure.exact("people", int(counts[code])), *_levels(rates, groups, code)]
            if attribute:
                rows += _gaps(rates, groups, code)
            for row in rows:
                note = "; ".join(filter(None, (row.note, mark)))
                yield row._replace(attribute=attribute, group=label, note=note)
        if not attribute and not known.all():
            note = f"their {'outcome' if subject.kind == 'outcome' else 'decision'} is blank"
            yield Measure.exact("people_left_out", int((~known).sum()), note=note)
        if unknown := int((groups.codes[known] == UNKNOWN).sum()):
            note = "left out of this attribute's measures"
            yield Measure.exact("people_unknown_group", unknown, attribute=attribute, note=note)


def _terms(
    subject: Subject, weight: Floats, truth: Floats | None
) -> dict[str, tuple[Floats, Floats]]:
    """Each rate as a weighted mean: its values and their weights. The first is the main rate."""
    chance = np.nan_to_num(subject.values)
    terms = {"mean" if subject.is_amount else "selection_rate": (chance, weight)}
    if truth is not None:
        y, judged = np.nan_to_num(truth), weight * ~np.isnan(truth)
        terms["true_positive_rate"] = chance, judged * y
        terms["false_positive_rate"] = chance, judged * (1 - y)
        terms["precision"] = y, judged * chance
        terms["accuracy"] = chance * y + (1 - chance) * (1 - y), judged
    if subject.unmitigated is not None:
        change = chance - np.nan_to_num(subject.unmitigated)
        terms["share_gained"] = change.clip(0), weight
        terms["share_lost"] = (-change).clip(0), weight
    return terms


def _row(
    name: str, value: Interval, rates: Rates, groups: Groups, needs: Sequence[str], *codes: int
) -> Measure:
    """A row, or the reason why one of the rates that it needs has nobody behind it."""
    for rate in needs:
        for code in codes:
            if not rates[rate][code].size:
                where = groups.labels[code] if groups.columns else "the measured rows"
                return Measure(
                    name, note=NOBODY.get(rate, "nobody in {} is measured").format(where)
                )
    return Measure(name, *value)


def _levels(rates: Rates, groups: Groups, code: int) -> Iterator[Measure]:
    for name, by_group in rates.items():
        yield _row(name, by_group[code].interval(), rates, groups, [name], code)
    if "accuracy" in rates:
        both = ("true_positive_rate", "false_positive_rate")
        informedness = difference(*(rates[name][code].interval() for name in both))
        balanced = Interval(*((1 + end) / 2 for end in informedness))
        yield _row("balanced_accuracy", balanced, rates, groups, both, code)


def _gaps(rates: Rates, groups: Groups, code: int) -> Iterator[Measure]:
    main, reference = next(iter(rates)), groups.reference

    def gap(rate: str, comparisons: int = 1) -> Interval:
        z = critical(comparisons)
        return difference(rates[rate][code].interval(z), rates[rate][reference].interval(z))

    def row(name: str, value: Interval, *needs: str) -> Measure:
        return _row(name, value, rates, groups, needs, code, reference)

    if code != reference:
        yield row("parity_difference", gap(main), main)
        impact = ratio(rates[main][code].interval(), rates[main][reference].interval())
        yield _explained(row("disparate_impact", impact, main), main, groups.labels[reference])
    yield _impact_ratio(rates, groups, code)
    if code != reference and "accuracy" in rates:
        both = ("true_positive_rate", "false_positive_rate")
        yield row("equal_opportunity_difference", gap(both[0]), both[0])
        # The larger of two gaps: either may be the one that is too high, so the low end is joint.
        single, joint = ([magnitude(gap(rate, n)) for rate in both] for n in (1, 2))
        odds = Interval(
            max(g.estimate for g in single), max(g.low for g in joint), max(g.high for g in single)
        )
        yield row("equalized_odds_difference", odds, *both)
        yield row("predictive_parity_difference", gap("precision"), "precision")


def _impact_ratio(rates: Rates, groups: Groups, code: int) -> Measure:
    """Against the best-off group. The interval allows that another group may truly be the best."""
    main = next(iter(rates))
    by_group = rates[main]
    present = [other for other, mean in enumerate(by_group) if mean.size]
    if code not in present:
        return _row("impact_ratio", Interval(), rates, groups, [main], code)
    best = max(present, key=lambda other: by_group[other].value)
    estimate = ratio(by_group[code].interval(), by_group[best].interval()).estimate
    if isnan(estimate):
        return _explained(Measure("impact_ratio"), main, "any group")
    rivals = [by_group[other] for other in present if other != code]
    if not rivals:
        return Measure("impact_ratio", note="no other group is measured")
    own, z = by_group[code], critical(len(rivals))
    lows = (_ratio_floor(own.interval(), rival.interval()) for rival in rivals)
    highs = (ratio(own.interval(z), rival.interval(z)).high for rival in rivals if rival.value > 0)
    note = f"against {groups.labels[best]}"
    return Measure("impact_ratio", estimate, min(1, *lows), min([1, *highs]), note=note)


def _ratio_floor(own: Interval, rival: Interval) -> float:
    """The low end of own / rival, which exists even if nobody in the rival group is selected."""
    return ratio(own, rival._replace(estimate=max(rival.estimate, 1e-300))).low


def _explained(row: Measure, rate: str, base: str) -> Measure:
    if row.note or not isnan(row.estimate):
        return row
    reason = "a ratio needs positive means" if rate == "mean" else f"nobody in {base} is selected"
    return row._replace(note=reason)
