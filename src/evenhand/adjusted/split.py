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


def explained_by(like: LikePeople, adjusted: EffectEstimate) -> dict[str, EffectEstimate]:
    pair, sample, among, values = like.pair, like.sample, like.among, like.values
    weight = sample.weight * len(values)
    terms = [_terms(sample.binned(column)) for column in like.controls]
    sides = sparse.csr_array(np.column_stack([~sample.group, sample.group]).astype(float))
    design = sparse.hstack([*(block for block, _ in terms), sides], format="csr")
    ridge = np.concatenate([*(own for _, own in terms), [0, 0]])
    centred = values - sample.weight @ values
    fit = fit_glm(design, centred, weight, ridge, "identity")
    residuals = weight * (centred - fit.mean) / np.sqrt(max(1 - len(ridge) / len(values), 0.5))
    means = (sides.T * weight) @ design / (weight @ sides)[:, None]
    imbalance = np.diff(means.toarray(), axis=0)[0]

    parts, start = {}, 0
    for column, (_, own) in zip(like.controls, terms, strict=True):
        chosen = np.zeros(len(ridge))
        chosen[start : (start := start + len(own))] = 1
        through_fit = design @ fit.solve(chosen * imbalance) * residuals
        parts[column] = pair.gap(among, design @ (chosen * fit.coefficients))
        parts[column] += pair.estimate(among, 0.0, through_fit, values)
    joint = pair.gap(among, values) - adjusted
    for part in parts.values():
        joint -= part
    sizes = np.array([abs(part.value) for part in parts.values()])
    shares = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
    return {c: part + joint * share for (c, part), share in zip(parts.items(), shares, strict=True)}


def _terms(column: BinnedColumn) -> tuple[sparse.csr_array, list[float]]:
    """A control's columns of the design, and the ridge on each."""
    blocks, ridge = [], []
    if column.ordered:
        blocks.append(sparse.csr_array(column.basis[:, :CURVE]))
        ridge += [RIDGE] * CURVE
    if column.nominal:
        blocks.append(sparse.eye_array(column.size))
        ridge += [CODE_RIDGE if column.ordered else RIDGE] * column.size
    return sparse.hstack(blocks, format="csr")[column.codes], ridge
