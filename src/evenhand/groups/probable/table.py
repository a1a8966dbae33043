"""Rates, gaps and ratios of probable groups: by regression, and again as `weighted:` measures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from evenhand.groups.formulas import FORMULAS
from evenhand.groups.intervals import Intervals
from evenhand.groups.probable import estimators
from evenhand.groups.probable.estimators import JointEstimates, Rows, joint_estimates
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats, Ints
from evenhand.model.catalogue import CATALOGUE, WEIGHTED, Definition
from evenhand.model.intervals import Z, critical
from evenhand.model.measure import Fact
from evenhand.model.people import GroupProbabilities, Groups, People
from evenhand.model.subject import Subject
from evenhand.study.data import Data

METHODS = {
    "": (estimators.regression, estimators.pooled_regression),
    WEIGHTED: (estimators.weighted, estimators.pooled_weighted),
}
"""By the prefix of their measures: the estimator of the means, and that of the pooled gaps."""
NOT_APART, NEEDS_GROUP = Fact("not_told_apart"), Fact("needs_known_group")


class ProbableTable(GroupTable):
    """Its cells hold expected people. `cell` gives only a row's segment."""

    def __init__(
        self, people: People, subject: Subject, data: Data, of: GroupProbabilities, segments: Groups
    ) -> None:
        super().__init__(people, subject, data, of.known, segments)
        person = np.arange(len(self.cell)) if self.ids is None else self.ids
        self.rows = Rows(of.values[self.counted], self.values, self.weight, person)
        self.segment, self.is_rate = self.cell // self.shape[1], subject.scale == "chance"

    @cached_property
    def people(self) -> Floats:
        """Rounded so that they sum to the segment's people."""
        first = slice(None) if self.ids is None else self._persons[0]
        columns, segment = self.rows.probabilities[first].T, self.segment[first]
        expected = np.column_stack([np.bincount(segment, own, self.shape[0]) for own in columns])
        running: Floats = np.rint(expected.cumsum(axis=1, dtype=np.float64))
        return np.diff(running, axis=1, prepend=0)

    def measures(self, entries: Sequence[Definition]) -> dict[Definition, Estimates]:
        """The entries that have no `weighted:` twin need a known group, and are refused."""
        found: dict[Definition, Estimates] = {}
        with np.errstate(all="ignore"):
            for entry in entries:
                found.update(self._measure(entry))
        return found

    def _measure(self, entry: Definition) -> Iterator[tuple[Definition, Estimates]]:
        if entry.name == "people":
            counts = FORMULAS["people"](self)
            assert isinstance(counts, Estimates)
            yield entry, counts
        elif WEIGHTED + entry.name not in CATALOGUE:
            if not self.segments.columns or "segments" in entry.needs:
                yield entry, Estimates.none(self.shape, NEEDS_GROUP)
        else:
            for prefix in METHODS:
                yield CATALOGUE[prefix + entry.name], self._estimate(entry, prefix)

    def _estimate(self, entry: Definition, method: str) -> Estimates:
        if entry.name == "pooled_gap":
            return self._pooled(method)
        means = self._means[method]
        if not entry.versus:
            half = Z * np.sqrt(means.covariance.diagonal(axis1=1, axis2=2))
            ends = (means.value + side * half for side in (0, -1, 1))
            rates = Intervals(*(end.clip(0, 1) if self.is_rate else end for end in ends))
            return Estimates(rates, undefined=lambda _: NOT_APART)
        if entry.versus == "comparator":
            return self._impact_ratios(means)
        gaps, tests = _gaps(means, self.reference)
        if entry.unit == "gap":
            return Estimates(gaps, (), self.reference, lambda _: NOT_APART, tests)
        ratios = self._ratios(means, self.reference)
        return Estimates(ratios, (), self.reference, self._no_ratio(means))

    def _impact_ratios(self, means: JointEstimates) -> Estimates:
        """As for known groups, the interval allows that another comparator may be the best."""
        lower, candidates = (
            self.subject.better == "lower",
            self.comparators & ~np.isnan(means.value),
        )
        best = np.where(candidates, -means.value if lower else means.value, -np.inf).argmax(axis=1)
        jointly = critical(int(candidates.sum(axis=1).max()) - 1)
        adverse, codes = np.fmax if lower else np.fmin, np.arange(self.shape[1])
        low = high = np.where(candidates, 1, np.nan)
        for code in np.flatnonzero(candidates.any(axis=0)):
            rival, is_rival = np.full(len(best), code), candidates[:, [code]] & (codes != code)
            single, joint = self._ratios(means, rival), self._ratios(means, rival, jointly)
            low = np.where(is_rival, adverse(low, (joint if lower else single).low), low)
            high = np.where(is_rival, adverse(high, (single if lower else joint).high), high)
        estimate = np.where(
            candidates.any(axis=1, keepdims=True), self._ratios(means, best).estimate, np.nan
        )
        tests = np.where(codes == best[:, None], np.nan, _gaps(means, best)[1])
        return Estimates(Intervals(estimate, low, high), (), best, self._no_ratio(means), tests)

    def _ratios(self, means: JointEstimates, base: Ints, z: float = Z) -> Intervals:
        """For logs, that of the geometric means."""
        if not self.subject.log:
            return _fieller(means, base, z)
        gaps = _gaps(means, base)[0]
        return Intervals(*(np.exp(gaps.estimate + (end - gaps.estimate) * z / Z) for end in gaps))

    def _no_ratio(self, means: JointEstimates) -> Callable[[int], Fact]:
        return lambda at: NOT_APART if np.isnan(means.value[at]).any() else Fact("not_positive")

    @cached_property
    def _means(self) -> dict[str, JointEstimates]:
        """By method, with a first axis for the segments. A group of nobody has no mean."""
        order = np.argsort(self.segment, kind="stable")
        parts = np.split(order, np.bincount(self.segment, minlength=self.shape[0]).cumsum()[:-1])
        square, found = (*self.shape, self.shape[1]), {}
        for method, (estimator, _) in METHODS.items():
            means = JointEstimates(*(np.full(own, np.nan) for own in (self.shape, square, square)))
            for at, rows in enumerate(map(self.rows.take, parts)):
                if len(np.unique(rows.person)) > (self.people[at] > 0).sum():
                    own = joint_estimates(estimator(rows), rows, self.is_rate)
                    means.value[at], means.covariance[at], means.null_covariance[at] = own
            means.value[self.people == 0] = np.nan
            found[method] = means
        return found

    def _pooled(self, method: str) -> Estimates:
        gap = error = null = np.full((1, self.shape[1]), np.nan)
        if len(self.segment):
            segment = np.unique(self.segment, return_inverse=True)[1]
            fit = METHODS[method][1](self.rows, segment, self.groups.reference)
            value, *covariances = joint_estimates(fit, self.rows, self.is_rate)
            gap, (error, null) = value[None], (np.sqrt(c.diagonal())[None] for c in covariances)
        gaps, tests = _normal(gap, error, null * self.is_rate)
        return Estimates(gaps, (), self.reference[:1], lambda _: NOT_APART, tests)


def _beside(covariance: Floats, base: Ints) -> tuple[Floats, Floats, Floats]:
    """Each group's variance, its covariance with its segment's base group, and the base's own."""
    at = np.arange(len(base))
    own = covariance.diagonal(axis1=1, axis2=2)
    return own, covariance[at, base], own[at, base, None]


def _gaps(means: JointEstimates, base: Ints) -> tuple[Intervals, Floats]:
    gap = means.value - np.take_along_axis(means.value, base[:, None], axis=1)
    parts = (_beside(covariance, base) for covariance in means[1:])
    error, null = (np.sqrt((own - 2 * both + other).clip(0)) for own, both, other in parts)
    return _normal(gap, error, null)


def _normal(gap: Floats, error: Floats, null_error: Floats) -> tuple[Intervals, Floats]:
    """The test takes the larger error, since a small group with rare results shows too little."""
    tests = np.where(abs(gap) < 1e-12, 1, 2 * ndtr(-abs(gap) / np.maximum(error, null_error)))
    return Intervals(gap, gap - Z * error, gap + Z * error), tests


def _fieller(means: JointEstimates, base: Ints, z: float) -> Intervals:
    """Fieller's interval. It has no ends if the base's mean may be 0."""
    a, b = means.value, np.take_along_axis(means.value, base[:, None], axis=1)
    own, both, other = _beside(means.covariance, base)
    square, linear, constant = b**2 - z**2 * other, a * b - z**2 * both, a**2 - z**2 * own
    root = np.sqrt((linear**2 - square * constant).clip(0))
    low = np.where(square > 0, (linear - root) / square, 0)
    high = np.where(square > 0, (linear + root) / square, np.inf)
    return Intervals(*(np.where(b > 0, end, np.nan).clip(0) + 0 * a for end in (a / b, low, high)))
