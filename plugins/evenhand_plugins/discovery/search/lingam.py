"""DirectLiNGAM: find a causal order within each tier, then test each coefficient."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr
from scipy.stats import jarque_bera

from evenhand import Floats, Graph, Knowledge, People, StudyError
from evenhand.kit import Bools, Ints, is_nominal, listing
from evenhand_plugins.discovery.search.pattern import EdgeRules, Pattern

SAMPLE = 10_000
"""The order is found on at most this many people; edges are tested on everyone."""
SPARE_ROWS = 10
INSTEAD = "Use pc, fci, ges or boss, which take any column"


def linear_graph(people: People, knowledge: Knowledge, alpha: float) -> Graph:
    rules = EdgeRules(knowledge)
    values, weight, binary, notes = _standardised(people, knowledge)
    varied = [node for node in rules.nodes if values[:, node].any()]
    causes = [node for node in varied if rules.names[node] != knowledge.outcome]
    _refuse_collinear(values[:, causes], [rules.names[node] for node in causes])
    sample = values[_systematic_sample(values[:, causes], weight)]
    # A binary column cannot be a linear function of others plus noise, so it comes first.
    order = [node for node in causes if node in binary]
    for tier in rules.tiers:
        nodes = [node for node in tier if node in varied and node not in order]
        if len(nodes) > 1:
            residuals = _residuals(sample[:, nodes], sample[:, order])
            nodes, gaussian = _ordered(residuals, nodes, rules)
            if len(gaussian) > 1:
                notes.append(
                    f"The noise in {listing(rules.names[node] for node in gaussian)} looks "
                    "Gaussian, so the direction of an edge between them is a guess."
                )
        order += nodes
    found = []
    for place, effect in enumerate(order):
        p_values = _p_values(values[:, order[:place]], values[:, effect], weight)
        found += [(order[index], effect) for index in np.flatnonzero(p_values <= alpha)]
    pattern = Pattern(rules, found)
    for cause, effect in found:
        if effect not in binary:
            pattern.orient(cause, effect)
    return pattern.graph(notes)


def _standardised(
    people: People, knowledge: Knowledge
) -> tuple[Floats, Floats, set[int], list[str]]:
    """Standardised columns and weights of the complete rows; the two-valued columns; notes."""
    frame, notes = people.frame[list(knowledge.nodes)].copy(), []
    if nominal := [name for name in frame if is_nominal(frame[name]) and frame[name].nunique() > 2]:
        raise StudyError(f"it needs numbers, but these are nominal: {listing(nominal)}. {INSTEAD}")
    binary = set()
    for node, name in enumerate(knowledge.nodes):
        if is_nominal(frame[name]):
            frame[name] = frame[name].cat.codes.where(frame[name].notna())
        if frame[name].nunique() != 2:
            continue
        binary.add(node)
        if name == knowledge.outcome:
            notes.append(f"{name!r} has two values, so its edges rest on a linear approximation.")
        elif knowledge.tier(name) or any(effect == name for _, effect in knowledge.required):
            raise StudyError(
                f"{name!r} has two values, so it cannot be a linear effect of earlier columns. "
                f"{INSTEAD}"
            )
    values = frame.to_numpy(dtype=float)
    complete = ~np.isnan(values[:, : len(frame.columns) - bool(knowledge.outcome)]).any(axis=1)
    values = values[complete]
    if (full := np.isfinite(values[:, -1]).sum()) < len(frame.columns) + SPARE_ROWS:
        raise StudyError(f"only {full} people have no blank, which is too few. {INSTEAD}")
    if not complete.all():
        notes.append(f"People with a blank were left out: {(~complete).sum():,}.")
    varied = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
    spread = np.where(varied, np.nanstd(values, axis=0), np.inf)
    values = (values - np.nanmean(values, axis=0)) / spread
    values[:, ~varied] = 0
    return values, people.weight[complete], binary, notes


def _refuse_collinear(values: Floats, names: Sequence[str]) -> None:
    variances, directions = np.linalg.eigh(values.T @ values / len(values))
    if len(names) and variances[0] < 1e-8:
        tied = [names[index] for index in np.flatnonzero(np.abs(directions[:, 0]) > 1e-3).tolist()]
        raise StudyError(f"one of {listing(tied)} is a linear function of the others. Drop one")


def _systematic_sample(values: Floats, weight: Floats) -> Ints:
    """A systematic sample in proportion to the weights, whatever the order of the rows."""
    order = np.argsort(values @ np.sqrt(np.arange(2, values.shape[1] + 2)))
    size, totals = min(len(weight), SAMPLE), weight[order].cumsum()
    chosen: Ints = order[np.searchsorted(totals, (np.arange(size) + 0.5) * totals[-1] / size)]
    return chosen


def _residuals(effects: Floats, causes: Floats) -> Floats:
    design = np.c_[np.ones(len(causes)), causes]
    residuals: Floats = effects - design @ np.linalg.lstsq(design, effects)[0]
    return residuals


def _ordered(values: Floats, nodes: list[int], rules: EdgeRules) -> tuple[list[int], list[int]]:
    """The nodes with causes first, and those whose noise cannot be told from Gaussian."""
    after = np.array([[x in rules.required[y] for x in nodes] for y in nodes])
    order = causal_order(values, after)
    noise = np.linalg.qr(values[:, order])[0]
    ordered = [nodes[index] for index in order]
    p_values = jarque_bera(noise, axis=0).pvalue
    return ordered, [node for node, p in zip(ordered, p_values, strict=True) if p > 0.01]


def causal_order(values: Floats, after: Bools) -> list[int]:
    """Take the most exogenous column, regress it out of the rest, and repeat.

    `after[i, j]` says that column i must come after column j.
    """
    left, order = list(range(values.shape[1])), []
    while left:
        blocked = after[np.ix_(left, left)].any(axis=1)
        first = int(np.where(blocked, np.inf, _endogeneity(values)).argmin())
        order.append(left.pop(first))
        values = _residuals(np.delete(values, first, axis=1), values[:, [first]])
    return order


def _endogeneity(values: Floats) -> Floats:
    """Each column's sum of squared likelihood ratios against it (Hyvärinen and Smith, 2013)."""
    columns = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)
    columns = np.ascontiguousarray(columns.T, np.float32)
    correlation = columns @ columns.T / columns.shape[1]
    spread = np.sqrt(np.maximum(1 - correlation**2, 1e-6))
    # Row i: the entropy of column i, and of each other's residual on it.
    entropy = _entropy(columns)[:, None] + [
        _entropy((columns - correlation[i, :, None] * columns[i]) / spread[i, :, None])
        for i in range(len(columns))
    ]
    return np.asarray((np.maximum(entropy - entropy.T, 0) ** 2).sum(axis=1))


def _entropy(rows: Any) -> Floats:
    """Each standardised row's entropy, less a Gaussian's, as Hyvärinen (1998) approximates it."""
    size = np.abs(rows)
    log_cosh = (size + np.log(1 + np.exp(-2 * size))).mean(axis=1, dtype=float) - np.log(2)
    skew = (rows * np.exp(-(size**2) / 2)).mean(axis=1, dtype=float)
    entropy: Floats = -79.047 * (log_cosh - 0.37457) ** 2 - 7.4129 * skew**2
    return entropy


def _p_values(causes: Floats, effect: Floats, weight: Floats) -> Floats:
    """Weighted least squares, with errors that allow unequal variances (HC1)."""
    known = np.isfinite(effect)
    root = np.sqrt(weight[known])
    design, target = np.c_[causes[known], np.ones(len(root))] * root[:, None], effect[known] * root
    influence = design @ np.linalg.pinv(design.T @ design, hermitian=True)
    slopes = target @ influence
    freedom = len(design) - design.shape[1]
    variance = (target - design @ slopes) ** 2 @ influence**2 * len(design) / freedom
    p_values: Floats = 2 * stdtr(freedom, -np.abs(slopes) / np.sqrt(variance + 1e-18))
    return p_values[:-1]
