"""Tasks that compete for a person's slots (Definition 2). Arrays have a row for each task."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from numbers import Integral
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from evenhand.model.arrays import Bools, Floats
from evenhand.model.errors import StudyError, unknown
from evenhand.model.inputs import as_chances, check_choice
from evenhand.study.systems import CompeteRule, shares_fault

ENUMERATED = 5
"""Up to this many tasks, ties with unequal weights are summed case by case, not integrated."""
NEGLIGIBLE = 1e-15
CHUNK = 8192


def compete_chances(
    chances: ArrayLike,
    rule: CompeteRule = "priority",
    *,
    slots: int = 1,
    shares: ArrayLike | Literal["optimal"] | None = None,
) -> Floats:
    """Each task's exact chance of being shown to each person, for independent tasks.

    Parameters
    ----------
    chances : A row for each task, of its chance of accepting each person.
    rule : priority, random-tie, randomize-then-classify or cap.
    slots : How many tasks a person can get.
    shares : A weight or cap for each task, or "optimal"; equal by default. The weights of
        random-tie may also be a row of people for each task.

    Examples
    --------
    >>> compete_chances([[0.25, 0.75], [0.5, 0.5]], "priority").tolist()
    [[0.25, 0.75], [0.375, 0.125]]
    """
    p = as_chances(chances, dimensions=2)
    check_choice("rule", rule, get_args(CompeteRule))
    if not isinstance(slots, Integral) or slots < 1:
        raise StudyError(f"give a whole number from 1 up, not {slots!r}", "slots")
    if shares is None:
        given = equal_shares(len(p), slots)
    elif rule == "priority" or (isinstance(shares, str) and rule == "random-tie"):
        raise StudyError(f"{shares!r} has no meaning for {rule!r}", "shares")
    elif isinstance(shares, str):
        if shares != "optimal":
            raise StudyError(unknown("value", shares, ["optimal"]), "shares")
        given = optimal_shares(p, np.ones(p.shape[1]), rule, slots)
    else:
        given = np.asarray(shares, dtype=np.float64)
        if given.shape not in (p.shape[:1], *([p.shape] if rule == "random-tie" else [])):
            raise StudyError(f"give one for each of the {len(p)} tasks", "shares")
        if fault := shares_fault(given.ravel().tolist(), rule, slots):
            raise StudyError(fault, "shares")
    return shown_chances(p, rule, slots, given.reshape(len(p), -1))


def shown_chances(p: Floats, rule: CompeteRule, slots: int, shares: Floats) -> Floats:
    """`shares` has a row for each task, and one column or one for each person."""
    if rule == "cap":
        return np.minimum(p, shares)
    if rule == "randomize-then-classify":
        return shares * p
    if slots >= len(p):
        return p
    if rule == "priority":
        return np.asarray(p * _counts_before(p, slots).sum(axis=1))
    weights = np.broadcast_to(_relative(shares), p.shape)
    chunks = (slice(start, start + CHUNK) for start in range(0, p.shape[1], CHUNK))
    return np.hstack([_random_tie(p[:, c], weights[:, c], slots) for c in chunks]).clip(0, 1)


def raised(p: Floats, caps: Floats) -> Floats:
    """`cap` is randomize-then-classify on these chances, since c · min(1, p/c) = min(p, c)."""
    return np.minimum(p, caps) / np.where(caps > 0, caps, 1)


def winners(
    accepting: Sequence[int], rule: CompeteRule, slots: int, shares: Floats
) -> Iterator[tuple[Floats | float, frozenset[int]]]:
    """Given the accepting tasks, the probability of each set that can be shown, and the set."""
    if rule in ("randomize-then-classify", "cap"):
        starts = np.unique(np.append(np.cumsum(shares) % 1, [0, 1]))
        for low, high in pairwise(starts):
            offered = np.flatnonzero(_offered(shares, np.array([(low + high) / 2])))
            yield high - low, frozenset(accepting).intersection(offered.tolist())
    elif rule == "priority" or len(accepting) <= slots or not slots:
        yield 1.0, frozenset(accepting[:slots])
    else:
        weights = _relative(shares)
        total = weights[list(accepting)].sum(axis=0)
        for task in accepting:
            others = [other for other in accepting if other != task]
            for chance, rest in winners(others, rule, slots - 1, shares):
                yield weights[task] / total * chance, rest | {task}


def draw_shown(
    accepted: Bools, rule: CompeteRule, slots: int, shares: Floats, rng: Generator
) -> Bools:
    """Which of the accepting tasks are shown: never more than `slots` to a person."""
    if rule == "priority":
        return accepted & (accepted.cumsum(axis=0) <= slots)
    if rule == "random-tie":
        clocks = rng.exponential(size=accepted.shape) / _relative(shares)
        ranks = np.where(accepted, clocks, np.inf).argsort(axis=0).argsort(axis=0)
        return accepted & (ranks < slots)
    shown = accepted & _offered(shares, rng.random(len(accepted.T)))
    return shown & (shown.cumsum(axis=0) <= slots)  # the shares' sum may be rounded up


def equal_shares(tasks: int, slots: int) -> Floats:
    return np.full(tasks, min(1, slots / tasks), dtype=np.float64)


def optimal_shares(p: Floats, weight: Floats, rule: CompeteRule, slots: int) -> Floats:
    """The weights or caps that fill the most slots for these people.

    Raising the cap c_i gains in proportion to P(p_i > c_i), so the best caps lie at one common
    quantile. Σ w_i E p_i is linear, so the best weights go wholly to the tasks that accept most.
    """
    if slots >= len(p):
        return np.ones(len(p))
    if rule != "cap":
        return (np.argsort(np.argsort(-(p @ weight), kind="stable")) < slots).astype(np.float64)
    order = p.argsort(axis=1)
    ranked = np.pad(np.take_along_axis(p, order, 1), ((0, 0), (0, 1)), constant_values=1)
    below = weight[order].cumsum(axis=1) / weight.sum()

    def quantiles(level: float) -> Floats:
        return np.array([ranked[task, below[task].searchsorted(level)] for task in range(len(p))])

    low, high, under, over = -1.0, 2.0, np.zeros(len(p)), np.ones(len(p))
    for _ in range(48):
        level = (low + high) / 2
        if (caps := quantiles(level) * (level > 0)).sum() < slots:
            low, under = level, caps
        else:
            high, over = level, caps
    return np.asarray(under + (over - under) * (slots - under.sum()) / (over - under).sum())


def _offered(shares: Floats, start: Floats) -> Bools:
    """Systematic sampling of the tasks, from each uniform start."""
    return np.asarray(np.diff(np.ceil(np.append(0, shares.cumsum())[:, None] - start), axis=0) > 0)


def _relative(weights: Floats) -> Floats:
    """Weights over their largest. A zero becomes tiny, so that it ties with other zeros."""
    largest = weights.max(axis=0)
    return np.asarray(np.maximum(weights / np.where(largest > 0, largest, 1), NEGLIGIBLE))


def _counts_before(p: Floats, slots: int) -> Floats:
    """For each task, the chance that exactly 0, 1, ... slots − 1 of the earlier tasks accept."""
    counts = np.zeros((len(p), slots, p.shape[1]))
    counts[0, 0] = 1
    for task, chance in enumerate(p[:-1]):
        counts[task + 1] = counts[task] * (1 - chance)
        counts[task + 1, 1:] += counts[task, :-1] * chance
    return counts


def _random_tie(p: Floats, weights: Floats, slots: int) -> Floats:
    """A race of exponential clocks: x_i = p_i ∫ w_i e^(−w_i t) P(a slot is free at t) dt.

    With equal weights the integrand is a polynomial in 1 − e^(−t), and Gauss's rule is exact.
    Otherwise the trapezoid rule in log t converges geometrically, here to rounding error.
    """

    def free(ahead: Floats) -> Floats:
        after = _counts_before(ahead[::-1], slots)[::-1].cumsum(axis=1)
        return np.asarray((_counts_before(ahead, slots) * after[:, ::-1]).sum(axis=1))

    shown = np.zeros(p.shape)
    if (weights == 1).all():
        for node, mass in zip(*np.polynomial.legendre.leggauss((len(p) + 1) // 2), strict=True):
            shown += mass / 2 * p * free(p * (node + 1) / 2)
    elif len(p) <= ENUMERATED:
        for answers in product((False, True), repeat=len(p)):
            case = np.where(np.array(answers)[:, None], p, 1 - p).prod(axis=0)
            accepting = np.flatnonzero(answers).tolist()
            for chance, tasks in winners(accepting, "random-tie", slots, weights):
                shown[list(tasks)] += case * chance
    else:
        step = 0.25 if slots < 4 else 0.5 / np.sqrt(slots + 1)
        for time in np.exp(np.arange(-31, np.log(35 / weights.min()), step)):
            elapsed = weights * time
            shown += step * p * elapsed * np.exp(-elapsed) * free(-p * np.expm1(-elapsed))
    return shown
