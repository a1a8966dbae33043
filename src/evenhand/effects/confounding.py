"""Unmeasured confounding: the hidden causes that a graph shows, and the robustness value."""

from collections.abc import Iterator
from itertools import combinations
from math import sqrt

from evenhand.effects.contrasts import contrasts
from evenhand.effects.details import HiddenCause
from evenhand.effects.paths import Paths
from evenhand.model.graph import DiscoveredGraph
from evenhand.model.intervals import Interval
from evenhand.model.theta import Theta


def hidden_causes(
    attribute: str, outcome: str | None, paths: Paths, found: DiscoveredGraph
) -> Iterator[HiddenCause]:
    """The graph's bidirected edges that bias an effect.

    A mean needs no hidden cause between the attribute and anything after it, nor between its
    mediators and anything after them. Adjusting for a covariate joins the edges that meet there.
    """
    effects = contrasts(paths)
    columns = (attribute, *paths.mediators, *([outcome] if outcome else []))
    for first, second in combinations(columns, 2):
        if second not in _joined(first, paths, found):
            continue
        pair = first, second
        biased = tuple(
            name
            for name, contrast in effects.items()
            if contrast and (first == attribute or any(_separates(t, *pair) for t in contrast))
        )
        if biased:
            yield HiddenCause(found.method, pair, biased, second == outcome)


def _separates(theta: Theta, first: str, second: str) -> bool:
    return (first in theta.mediators) != (second in theta.mediators)


def _joined(column: str, paths: Paths, found: DiscoveredGraph) -> set[str]:
    """The columns that bidirected edges lead to, directly or by way of covariates."""
    pairs = [{e.source, e.target} for e in found.graph.edges if e.kind == "bidirected"]
    reached, waiting = {column}, [column]
    while waiting:
        here = waiting.pop()
        new = {other for pair in pairs if here in pair for other in pair} - reached
        reached |= new
        waiting += new.intersection(paths.covariates)
    return reached


def robustness(effect: Interval, leeway: float) -> Interval:
    """The robustness value of Cinelli and Hazlett (2020).

    A confounder that explains a share r of what is left unexplained at both ends of a link biases
    an estimate by up to leeway · r / √(1 − r). Solve for the r that erases the effect.
    """

    def share(size: float) -> float:
        return 2 * size / (size + sqrt(size**2 + 4 * leeway**2)) if size else 0.0

    nearest, farthest = max(effect.low, -effect.high, 0), max(effect.high, -effect.low)
    return Interval(share(abs(effect.estimate)), share(nearest), share(farthest))
