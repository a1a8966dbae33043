"""The adjusted gap: a doubly robust mean over the group's own people.

With μ the reference's mean given the controls, and e the chance of being in the group given them,
it is the group's mean of Y − μ, less the reference's mean of Y − μ weighted by e / (1 − e).
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evenhand.effects.estimates import EffectEstimate
from evenhand.effects.inputs import Inputs
from evenhand.effects.means import LINKS
from evenhand.effects.pair import MIN_PEOPLE, GroupPair, Qualified, is_binary
from evenhand.model.arrays import Bools, Floats
from evenhand.model.encoding import is_nominal
from evenhand.model.measure import Fact
from evenhand.model.subject import Subject
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import MAX_ODDS_RATIO, Cache, Sample

MOST_UNMATCHED = 0.5
"""The share of a group that may be left out for having a label that the reference lacks."""
REPEATS, FEW_ROWS = 4, 5000
"""Among few rows the fits are averaged over several deals of the folds, so seeds matter less."""
THIN, TOO_THIN = 0.02, 0.10
"""Shares of the rest with next to no counterparts: worth a note, and too many for an estimate."""


@dataclass(frozen=True)
class LikePeople:
    """One subject in one pair of groups, with the controls held equal."""

    pair: GroupPair
    subject: Subject
    controls: tuple[str, ...]
    inputs: Inputs
    min_group: int
    _shared: Cache = field(default_factory=Cache, init=False)
    """For what is slow: under Python 3.11, a `cached_property` serves one subject at a time."""

    @cached_property
    def complete(self) -> tuple[Bools, list[Fact]]:
        return self.pair.complete(self.subject, set(self.controls) - self.inputs.given)

    @property
    def among(self) -> Bools:
        return self.complete[0]

    @cached_property
    def sample(self) -> Sample:
        return self.pair.sample(self.among)

    @cached_property
    def repeats(self) -> list[Sample]:
        count = REPEATS if self.among.sum() <= FEW_ROWS else 1
        return [self.pair.sample(self.among, repeat) for repeat in range(count)]

    @cached_property
    def values(self) -> Floats:
        return self.subject.values[self.pair.rows[self.among]]

    @property
    def is_fixed(self) -> bool:
        """Whether the controls alone are known to fix the subject, so that no gap is left."""
        return self.inputs.fixing is not None and self.inputs.fixing <= set(self.controls)

    @property
    def expected(self) -> Floats:
        """μ: what like people in the reference get, learned without the person's own value."""
        return self.values if self.is_fixed else self._shared.once("expected", self._expected)

    def _expected(self) -> Floats:
        link, fits = LINKS[self.subject.scale], (s.cross_fit(self.controls) for s in self.repeats)
        mean: Floats = np.mean([fit.regress_by_group(self.values, link)[0] for fit in fits], axis=0)
        return mean

    @cached_property
    def too_few(self) -> Fact | None:
        return self.pair.too_few(self.among, max(MIN_PEOPLE, self.min_group))

    @cached_property
    def matched(self) -> Bools:
        """Which of the sample have no label that the other group lacks."""
        return ~_unmatched(self.sample, self.controls)

    @cached_property
    def used(self) -> Bools:
        """The rows of the pair that the estimate rests on."""
        used = self.among.copy()
        used[self.among] = True if self.too_few or self.is_fixed else self.matched
        return used

    @cached_property
    def flags(self) -> list[Fact]:
        left_out = self.pair.count(self.among & self.pair.group & ~self.used)
        if not left_out:
            return self.complete[1]
        columns = tuple(
            c for c in self.controls if _unmatched(self.sample, [c])[self.sample.group].any()
        )
        return [*self.complete[1], Fact.of("unmatched", people=left_out, columns=columns)]

    @property
    def gap(self) -> Qualified:
        return self._shared.once("gap", self._gap)

    def _gap(self) -> Qualified:
        if self.too_few:
            return None, self.too_few
        pair, sample = self.pair, self.sample
        if self.is_fixed:
            return pair.gap(self.among, np.zeros(len(self.values))), None
        unmatched, thin = _lacking_counterparts(sample, self.controls)
        if unmatched > MOST_UNMATCHED or thin > TOO_THIN:
            share = unmatched + (1 - unmatched) * thin
            return None, Fact.of("no_overlap", columns=self._blamed(), share=share)
        if too_few := pair.too_few(self.used, max(MIN_PEOPLE, self.min_group)):
            return None, too_few
        return self._estimate(), Fact.of("thin_overlap", share=thin) if thin > THIN else None

    def _estimate(self) -> EffectEstimate:
        pair, sample = self.pair, self.sample
        theta = Theta((), self.controls, b=False, a=True)
        to_group = np.mean([own.reweighting(theta) for own in self.repeats], axis=0)
        weight = sample.weight * np.where(sample.group, 1, to_group) * self.matched
        scale = np.where(sample.group, 1, sample.cross_fit(self.controls).residual_scale)
        residuals = (self.values - self.expected) * scale
        size = float(np.sqrt(np.mean(self.values**2)))
        estimate = replace(pair.gap(self.among, residuals, weight), size=size)
        if not is_binary(self.subject, self.values):
            return estimate
        weight /= np.where(sample.group, weight[sample.group].sum(), -weight[~sample.group].sum())
        rate = float(abs(weight) @ self.values / 2)
        return estimate.for_rate(rate, pair.by_person(self.among, weight))

    def _blamed(self) -> tuple[str, ...]:
        """The controls that leave too few counterparts alone; or else all of them."""
        shares = {c: _lacking_counterparts(self.sample, (c,)) for c in self.controls}
        alone = (
            c for c, (lost, thin) in shares.items() if lost > MOST_UNMATCHED or thin > TOO_THIN
        )
        return tuple(alone) or self.controls


def _unmatched(sample: Sample, columns: Collection[str]) -> Bools:
    """Who has a label, such as a job, that nobody in the other group has."""
    unmatched = np.zeros(len(sample.group), dtype=bool)
    for binned in (sample.binned(c) for c in columns if is_nominal(sample.frame[c])):
        counts = np.bincount(2 * binned.codes + sample.group, minlength=2 * binned.size)
        unmatched |= (counts.reshape(-1, 2).min(axis=1) == 0)[binned.codes]
    return unmatched


def _lacking_counterparts(sample: Sample, columns: tuple[str, ...]) -> tuple[float, float]:
    """The share of the group that is unmatched, and of the rest whose odds are out of range."""
    weight = sample.weight * sample.group
    rest = weight * ~_unmatched(sample, columns)
    beyond = sample.relative_odds(columns) > MAX_ODDS_RATIO
    return float(1 - rest.sum() / weight.sum()), float(rest @ beyond / (rest.sum() or 1))
