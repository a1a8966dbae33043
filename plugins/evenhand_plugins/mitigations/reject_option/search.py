"""Two searches for each group's cut. Both sort once and then count."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from evenhand import Floats, People, Scorer
from evenhand.kit import Ints
from evenhand_plugins.mitigations.groups import GIVEN_OUTCOMES
from evenhand_plugins.mitigations.reject_option import RejectOption

CANDIDATES = 1000
"""How many cuts a group chooses from."""


@dataclass(frozen=True)
class Ranking:
    """One group's people in order of score."""

    scores: Floats
    above: Floats
    """For each outcome, the weight of the people from each position on."""

    @classmethod
    def of(cls, scores: Floats, outcome: Floats, weight: Floats) -> "Ranking":
        order = np.argsort(scores)
        by_outcome = np.array([weight * (1 - outcome), weight * outcome])[:, order]
        above = np.pad(by_outcome[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        return cls(scores[order], above)

    def selected(self, cuts: Floats) -> Floats:
        """The weight above each cut, for each outcome."""
        return self.above.take(np.searchsorted(self.scores, cuts, side="right"), axis=1)

    def candidates(self, most: int = CANDIDATES) -> Floats:
        """Cuts from selecting nobody to selecting everyone."""
        spaced = np.linspace(0, len(self.scores) - 1, most).astype(np.intp)
        return np.append(np.unique(self.scores[spaced])[::-1], -1e-9)

    def rate(self, cuts: Floats, measure: str) -> Floats:
        selected, everyone = self.selected(cuts), self.above[:, 0].clip(1e-300)
        rates = [selected[outcome] / everyone[outcome] for outcome in GIVEN_OUTCOMES[measure]]
        return np.asarray(np.mean(rates or [selected.sum(axis=0) / everyone.sum()], axis=0))


def narrowest_margins(
    options: RejectOption,
    people: People,
    scores: Floats,
    codes: Ints,
    comparators: Sequence[bool],
    threshold: float,
) -> tuple[Floats, float]:
    """The cut for each group and then for the rest, and the widest gap that the cuts leave.

    The groups' rates must lie in a window as wide as the bound. A group inside it keeps the
    threshold, and any other moves just to its edge. The window is put where the share selected
    stays as it was. Where tied scores allow no exact fit, the gap beyond the bound is traded
    against the square of the share's relative change. So selecting nobody or everyone never pays.
    """
    *rankings, _ = _rankings(people, scores, codes, len(comparators))
    own, tops = np.nextafter(threshold, -1), np.linspace(0, 1, 2 * CANDIDATES + 1)
    cuts = np.full((len(rankings), 1 + len(tops)), own)  # the first column changes nothing
    for ranking, cut in zip(rankings, cuts, strict=True):
        candidates = np.union1d(ranking.candidates(2 * CANDIDATES), own)[::-1]
        rates = ranking.rate(candidates, options.measure)
        lowest = np.searchsorted(rates, tops - options.bound).clip(max=len(rates) - 1)
        highest = np.searchsorted(rates, tops, side="right") - 1
        cut[1:] = candidates[np.maximum(lowest, highest.clip(max=(candidates > own).sum()))]
    pairs = list(zip(rankings, cuts, strict=True))
    gap = np.ptp([r.rate(cut, options.measure) for r, cut in compress(pairs, comparators)], axis=0)
    share = np.sum([r.selected(cut).sum(axis=0) for r, cut in pairs], axis=0) / people.weight.sum()
    moved = (share - share[0]) / max(min(share[0], 1 - share[0]), 1e-9)
    best = ((gap - options.bound).clip(0) + moved**2).argmin()
    return np.append(cuts[:, best], own), float(gap[best])


def best_on_grid(
    options: RejectOption, people: People, scores: Floats, codes: Ints, comparators: Sequence[bool]
) -> tuple[Floats, float]:
    """The same, from aif360's grid of thresholds and margins.

    The best-off group's cut is threshold + margin and the worst-off's is threshold − margin, as in
    aif360. Each group between takes its best cut that keeps every pair within the bound. Of the
    grid points within the bound, or else nearest to it, the best balanced accuracy wins. Only
    comparators can be the extremes or count in the gap: a tiny group follows them.
    """
    groups = len(comparators)
    rankings = _rankings(people, scores, codes, groups)
    worth = np.array([-1, 1]) / sum(ranking.above[:, 0] for ranking in rankings)

    def gain(code: int, cuts: Floats) -> Floats:
        """The group's part of the true minus the false positive rate."""
        part: Floats = (worth[:, None] * rankings[code].selected(cuts)).sum(axis=0)
        return part

    thresholds = np.linspace(0.01, 0.99, options.thresholds)
    margin = np.linspace(0, np.minimum(thresholds, 1 - thresholds), options.margins, axis=1).ravel()
    threshold = thresholds.repeat(options.margins)

    common = thresholds[[np.sum([gain(g, thresholds) for g in range(groups + 1)], axis=0).argmax()]]
    large = [code for code in range(groups) if comparators[code]]
    best_off, *_, worst_off = sorted(
        large, key=lambda g: -rankings[g].rate(common, options.measure)[0]
    )
    cuts = np.tile(threshold, (groups + 1, 1))
    cuts[best_off] += margin
    cuts[worst_off] -= margin
    top = np.maximum(*(rankings[g].rate(cuts[g], options.measure) for g in (best_off, worst_off)))
    for code in sorted({*range(groups)} - {best_off, worst_off}):
        candidates = rankings[code].candidates()
        rates = rankings[code].rate(candidates, options.measure)
        cuts[code] = candidates[_best_within(rates, gain(code, candidates), top, options.bound)]

    gap = np.ptp([rankings[g].rate(cuts[g], options.measure) for g in large], axis=0)
    total = np.sum([gain(code, cuts[code]) for code in range(groups + 1)], axis=0)
    best = np.where(gap <= max(options.bound, gap.min()), total, -np.inf).argmax()
    return cuts[:, best], float(gap[best])


def is_bunched(scores: Floats) -> bool:
    """Whether the interquartile range is too narrow for a grid over [0, 1]."""
    return bool(0 < np.ptp(np.quantile(scores, [0.25, 0.75])) < 0.05)


def ranked(scorer: Scorer, scores: Floats) -> Scorer:
    """A scorer that gives each person's quantile among these scores."""
    knots = np.quantile(scores, np.linspace(0, 1, CANDIDATES))
    return lambda people: np.searchsorted(knots, scorer(people)) / CANDIDATES


def _rankings(people: People, scores: Floats, codes: Ints, groups: int) -> list[Ranking]:
    masks = (codes == code for code in range(groups + 1))
    return [Ranking.of(scores[m], people.labels[m], people.weight[m]) for m in masks]


def _best_within(rates: Floats, gains: Floats, top: Floats, width: float) -> Ints:
    """For each top, the position of greatest gain whose rate is in [top − width, top].

    The rates ascend. Where none is in range, take the first above it.
    """
    starts = np.searchsorted(rates, top - width)
    ends = np.maximum(np.searchsorted(rates, top, side="right"), starts + 1)
    by_gain = np.argsort(gains, kind="stable")
    rank = np.append(np.argsort(by_gain), 0)
    return by_gain[np.maximum.reduceat(rank, np.column_stack([starts, ends]).ravel())[::2]]
