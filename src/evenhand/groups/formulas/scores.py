"""The score behind a decision, and predictions judged against the outcome."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from evenhand.groups.formulas.base import formula
from evenhand.groups.intervals import Intervals, Means
from evenhand.groups.placements import placements
from evenhand.groups.table import Estimates, GroupTable
from evenhand.model.arrays import Floats
from evenhand.model.intervals import LEVEL
from evenhand.model.measure import Fact


@formula
def auc(table: GroupTable) -> Estimates:
    """The chance that someone with the favourable outcome outscores someone without; a tie is half.

    The variance is that of DeLong and others (1988). The interval is Wilson's, on as many trials
    as give that variance, so it keeps a width where the scores part the outcomes perfectly.
    """
    sides = [np.nan_to_num(table.truth), np.nan_to_num(1 - table.truth)]
    placed = placements(_scores(table), table.truth, table.weight, table.cell)
    good = table.mean(placed, sides[0], "nobody_favourable")
    bad = table.mean(placed, sides[1], "nobody_unfavourable")
    mass = sum(side * _own(table, table.total(table.weight * side)) for side in sides)
    influence = table.weight * (placed - _own(table, good.value)) / mass
    variance = table.squares(np.where(np.isfinite(influence), influence, 0))
    size = np.minimum(good.size, bad.size)
    area = Means(np.where(size > 0, good.value, np.nan), size, variance * size, "chance")
    return Estimates(area.intervals(), (good, bad))


@formula
def standardized_mean_difference(table: GroupTable) -> Estimates:
    """Cohen's d: the gap in mean score over the two groups' pooled standard deviation.

    Its variance comes from each person's influence on both, so the scores need not be normal.
    A sample that misses a long tail understates it, so it is at least that of normal scores.
    """
    scores, weight = _scores(table) * table.subject.score_sign, table.weight
    means, mass = table.mean(scores), table.total(weight)
    deviation = scores - _own(table, means.value)
    squares = table.total(weight * deviation**2)
    on_mean = weight * deviation / _own(table, mass)
    on_squares = weight * (deviation**2 - _own(table, squares / mass))
    mm, ss = table.squares(on_mean), table.squares(on_squares)
    ms = (table.squares(on_mean + on_squares) - mm - ss) / 2

    def base(cells: Floats) -> Floats:
        return np.take_along_axis(cells, table.reference[:, None], axis=1)

    size, pooled = means.size + base(means.size), squares + base(squares)
    spread = np.sqrt(pooled / (mass + base(mass)) * size / (size - 2))
    d = np.where(_varies(spread, scores), (means.value - base(means.value)) / spread, np.nan)
    a, b = 1 / spread, d / (2 * pooled)
    variance = a**2 * (mm + base(mm)) - 2 * a * b * (ms - base(ms)) + b**2 * (ss + base(ss))
    variance = np.maximum(variance, 1 / means.size + 1 / base(means.size) + d**2 / (2 * size))
    intervals = _student(d, variance, np.minimum(means.size, base(means.size)), 1)
    return Estimates(intervals, (means,), table.reference, lambda _: Fact("one_score"))


@formula
def mean_error(table: GroupTable) -> Means:
    """The prediction less the outcome. For a probability, this is calibration in the large."""
    predicted, truth = _prediction(table)
    errors = _mean_where_known(table, predicted - truth)
    if table.subject.scale == "amount":
        return errors
    # A rare outcome may not have occurred yet, so the variance is at least the one predicted.
    expected = _mean_where_known(table, predicted * (1 - predicted)).value
    return replace(errors, variance=np.maximum(errors.variance, expected))


@formula
def mean_absolute_error(table: GroupTable) -> Means:
    predicted, truth = _prediction(table)
    return _mean_where_known(table, abs(predicted - truth))


@formula
def calibration_slope(table: GroupTable) -> Estimates:
    """The least-squares slope of the outcome on the probability: 1 if that is calibrated.

    The variance is the sandwich estimate HC3, or that of a calibrated score if this is larger.
    """
    predicted, truth = _prediction(table)
    centres = [_mean_where_known(table, own) for own in (predicted, truth)]
    x, y = (own - _own(table, c.value) for own, c in zip((predicted, truth), centres, strict=True))
    x, y, weight = np.nan_to_num(x), np.nan_to_num(y), table.weight * ~np.isnan(truth)
    squares, mass = table.total(weight * x**2), table.total(weight)
    varies = _varies(np.sqrt(squares / mass), predicted)
    slope = np.where(varies, table.total(weight * x * y) / squares, np.nan)
    each = table.each_weight * ~np.isnan(truth)
    leverage = each * (1 / _own(table, mass) + x**2 / _own(table, squares))
    influence = weight * x * (y - _own(table, slope) * x) / (1 - leverage).clip(1e-9)
    expected = table.total(weight * each * x**2 * predicted * (1 - predicted))
    variance = np.maximum(table.squares(np.nan_to_num(influence)), expected) / squares**2
    intervals = _student(slope, variance, centres[0].size, 2)
    return Estimates(intervals, (centres[0],), undefined=lambda _: Fact("one_score"))


def _scores(table: GroupTable) -> Floats:
    assert table.subject.scores is not None
    return table.subject.scores


def _prediction(table: GroupTable) -> tuple[Floats, Floats]:
    """What was predicted, and what came. A probability that is better low is of the bad outcome."""
    if table.subject.scale == "amount":
        return table.values, table.truth
    if table.subject.score_sign < 0:
        return -_scores(table), 1 - table.truth
    return _scores(table), table.truth


def _mean_where_known(table: GroupTable, values: Floats) -> Means:
    means = table.mean(values, 1.0 - np.isnan(table.truth), "nobody_known")
    return replace(means, scale="amount")


def _own(table: GroupTable, cells: Floats) -> Floats:
    """Each person's cell's value."""
    return np.asarray(cells.ravel()[table.cell])


def _varies(spread: Floats, scores: Floats) -> Floats:
    """Whether a standard deviation is more than the rounding of equal scores."""
    return np.asarray(np.isfinite(spread) & (spread > 1e-10 * abs(scores).max(initial=0)))


def _student(estimate: Floats, variance: Floats, size: Floats, fitted: int) -> Intervals:
    free = size - fitted
    half = stdtrit(free, (1 + LEVEL) / 2) * np.sqrt(variance.clip(0) * size / free)
    half = np.where(free < 0.5, np.inf, half)
    return Intervals(estimate, estimate - half, estimate + half)
