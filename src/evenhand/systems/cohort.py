"""Choose exactly n of N people: each rule's exact chances, and a real draw (Definition 4)."""

from typing import get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from evenhand.individual.sampling import shift_for, systematic
from evenhand.model.arrays import Bools, Floats
from evenhand.model.inputs import as_chances, check_choice, check_size
from evenhand.study.systems import CohortRule
from evenhand.systems.poisson_binomial import expected


def cohort_chances(
    chances: ArrayLike, size: int, rule: CohortRule = "permute-then-classify"
) -> Floats:
    """Each person's exact chance of being in a cohort of fixed size.

    Parameters
    ----------
    chances : Each person's chance under the decision, in order of arrival.
    size : The number of seats.
    rule : permute-then-classify, weighted-sampling, optimal, lottery, top or first-come.

    Examples
    --------
    >>> cohort_chances([0.9, 0.7, 0.5, 0.1], 2, "optimal").round(3).tolist()
    [0.85, 0.65, 0.45, 0.05]
    """
    p = _checked(chances, size, rule)
    n, people = size, len(p)
    if n == people or rule == "lottery" or (rule == "weighted-sampling" and not p.any()):
        return np.full(people, n / people)
    if rule == "permute-then-classify":
        return _permute_then_classify(p, n)
    if rule == "weighted-sampling":
        return np.asarray(((people - n) * p / p.sum() + n - 1) / (people - 1))
    if rule == "optimal":
        return (p + shift_for(p, n)).clip(0, 1)
    if rule == "top":
        cut = float(np.partition(p, -n)[-n])
        tied = float((n - (p > cut).sum()) / (p == cut).sum())
        return np.asarray(np.where(p == cut, tied, p > cut))
    return _first_come(p, n)


def draw_cohort(
    chances: ArrayLike,
    size: int,
    rule: CohortRule = "permute-then-classify",
    seed: int | Generator | None = None,
) -> Bools:
    """Draw one cohort: true for exactly `size` people, each with the chance in `cohort_chances`.

    Parameters
    ----------
    chances, size, rule : As in `cohort_chances`.
    seed : A number or a generator, for a draw that can be repeated.

    Examples
    --------
    >>> int(draw_cohort([0.9, 0.7, 0.5, 0.1], 2, seed=0).sum())
    2
    """
    p, rng = _checked(chances, size, rule), np.random.default_rng(seed)
    order = np.arange(len(p)) if rule == "first-come" else rng.permutation(len(p))
    selected = np.zeros(len(p), dtype=bool)
    if rule in ("permute-then-classify", "first-come"):
        accepted = rng.random(len(p)) < p[order]
        accepted |= np.cumsum(~accepted) > len(p) - size  # no seat is left to spare
        selected[order[accepted][:size]] = True
    elif rule == "weighted-sampling" and p.any():
        # Midzuno's method: one person in proportion to p, and the rest by lot.
        selected[first := rng.choice(len(p), p=p / p.sum())] = True
        selected[order[order != first][: size - 1]] = True
    else:
        selected[order] = systematic(cohort_chances(p, size, rule)[order], rng.random())
    return selected


def lipschitz_bound(chances: Floats, size: int, rule: CohortRule) -> float:
    """A bound on |q_u − q_v| / |p_u − p_v|. At 1 or below, fair chances give a fair cohort."""
    people = len(chances)
    if size == people or rule == "lottery" or (rule == "weighted-sampling" and not chances.any()):
        return 0
    if rule == "weighted-sampling":
        return float((people - size) / (people - 1) / chances.sum())
    return np.inf if rule in ("top", "first-come") else 1


def _checked(chances: ArrayLike, size: int, rule: str) -> Floats:
    check_choice("rule", rule, get_args(CohortRule))
    p = as_chances(chances)
    check_size(size, len(p))
    return p


def _permute_then_classify(p: Floats, n: int) -> Floats:
    """q_u = E g(K) + p_u E (f − g)(K₋ᵤ + 1), where K counts the acceptances.

    With k acceptances, an accepted person is in with chance f(k) = min(1, n/k), and a rejected one
    with g(k) = max(n − k, 0)/(N − k). The constant E g(K) follows from Σq = n.
    """
    k = np.arange(1, len(p) + 1)
    gain = p * expected(np.minimum(1, n / k) - (n - k).clip(0) / (len(p) - k).clip(1), p)
    return np.asarray(gain + (n - gain.sum()) / len(p)).clip(0, 1)


def _first_come(p: Floats, n: int) -> Floats:
    """A seat is won if accepted before n others, or if N − n earlier ones were rejected."""
    k = np.arange(len(p))
    full = expected((k >= n).astype(np.float64), p, earlier_only=True)
    forced = expected((k >= len(p) - n).astype(np.float64), 1 - p, earlier_only=True)
    return (p * (1 - full - forced) + forced).clip(0, 1)
