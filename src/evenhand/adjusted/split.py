"""How much of a gap each control explains, in no order (Gelbach 2016).

One additive regression gives each control a curve, or a value for each level. A control explains
the gap between the groups' means of its own term. What the controls explain only jointly is shared
out in proportion to those parts' sizes, so that they sum to the gap less the adjusted gap.
"""

import numpy as np
from scipy import sparse

from evenhand.adjusted.gap import LikePeople
from evenhand.effects.estimates import EffectEstimate
from evenhand.model.glm import fit_glm
from evenhand.nuisance.bins import BinnedColumn

CURVE = 3
"""How many of a quantity's smooth functions enter."""
RIDGE, CODE_RIDGE = 1e-3, 10.0
"""In people. The levels of numbers that may be codes are shrunk towards their curve."""


def explained_by(like: LikePeople) -> dict[str, EffectEstimate]:
    """The gap in each control's own term."""
    pair, sample, among, values = like.pair, like.sample, like.among, like.values
    weight = sample.weight * len(values)
    columns = [sample.binned(column) for column in like.controls]
    by_bin, ridges = zip(*map(_terms, columns), strict=True)
    sides = np.column_stack([~sample.group, sample.group]).astype(float)
    blocks = (own[column.codes] for own, column in zip(by_bin, columns, strict=True))
    design = sparse.hstack([*blocks, sparse.csr_array(sides)], format="csr")
    ridge = np.concatenate([*ridges, [0, 0]])
    centred = values - sample.weight @ values
    fit = fit_glm(design, centred, weight, ridge, "identity")
    residuals = weight * (centred - fit.mean) / np.sqrt(max(1 - len(ridge) / len(values), 0.5))
    imbalance = (weight * (sides @ ([-1, 1] / (weight @ sides)))) @ design
    owner = np.repeat(np.arange(len(columns) + 1), [*map(len, ridges), 2])

    def part(j: int) -> EffectEstimate:
        term = (by_bin[j] @ fit.coefficients[owner == j])[columns[j].codes]
        through_fit = design @ fit.solve(imbalance * (owner == j)) * residuals
        return pair.gap(among, term) + pair.estimate(among, 0.0, through_fit, values)

    return {name: part(j) for j, name in enumerate(like.controls)}


def summing_to(
    whole: EffectEstimate, parts: dict[str, EffectEstimate]
) -> dict[str, EffectEstimate]:
    """The parts, each with its share of what they explain only jointly."""
    joint = whole
    for part in parts.values():
        joint -= part
    sizes = np.array([abs(part.value) for part in parts.values()])
    shares = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
    return {c: part + joint * share for (c, part), share in zip(parts.items(), shares, strict=True)}


def _terms(column: BinnedColumn) -> tuple[sparse.csr_array, list[float]]:
    """A control's columns of the design, with a row for each bin; and the ridge on each."""
    blocks, ridge = [], []
    if column.ordered:
        blocks.append(sparse.csr_array(column.basis[:, :CURVE]))
        ridge += [RIDGE] * CURVE
    if column.nominal:
        blocks.append(sparse.eye_array(column.size))
        ridge += [CODE_RIDGE if column.ordered else RIDGE] * column.size
    return sparse.hstack(blocks, format="csr"), ridge
