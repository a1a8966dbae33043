"""Search from every point in turn, within a budget."""

from typing import NamedTuple

import numpy as np

from evenhand.individual.search import SearchFunction
from evenhand.model.arrays import Bools, Floats, Ints

BLOCK = 128
FIRST_ROUND = 1024


class Violations(NamedTuple):
    """For each query: its excess and its partner, if it has one, and whether it was tried."""

    excess: Floats
    partner: Ints
    tried: Bools
    seconds: float


def find_violations(
    search: SearchFunction,
    own: Floats,
    order: Ints,
    tolerance: float,
    budget: float,
    worst: int,
    *,
    count: bool = True,
) -> Violations:
    """Look, for each query u, for a point v with value[v] − own[u] > d(u, v) + tolerance.

    The `worst` largest excesses are exact. For the rest any partner will do, which is far quicker;
    and without `count` they need none. `order` lists the queries with neighbours together. They go
    in growing rounds, each of which starts from the excesses that the earlier ones found.
    """
    excess, partner = np.zeros(len(own)), np.full(len(own), -1, dtype=np.intp)
    tried, leaders = np.zeros(len(own), dtype=bool), np.full(worst, tolerance)
    waiting = np.random.default_rng(0).permutation(-(-len(order) // BLOCK))
    seconds, size = 0.0, FIRST_ROUND
    while len(waiting) and (seconds < budget or not seconds):
        blocks, waiting = np.split(waiting, [size // BLOCK])
        positions = (np.sort(blocks)[:, None] * BLOCK + np.arange(BLOCK)).ravel()
        who = order[positions[positions < len(order)]]
        base = own[who]
        then = base + leaders.min(initial=np.inf)
        found = search(who, base + tolerance if count else then, then)
        excess[who], partner[who], tried[who] = found.best - base, found.partner, True
        leaders = -np.partition(-np.append(leaders, found.best - base), worst)[:worst]
        seconds += found.seconds
        affordable = (budget - seconds) / 2 * len(who) / max(found.seconds, 1e-9)
        size = int(max(FIRST_ROUND, min(4 * size, affordable)))
    return Violations(excess, partner, tried, seconds)
