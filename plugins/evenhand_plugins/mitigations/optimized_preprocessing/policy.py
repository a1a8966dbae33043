"""Train on the transformed people, and transform new people with their outcome summed out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from evenhand import Context, Floats, Learner, People, Policy, Scorer, StudyError
from evenhand.kit import Ints, listing, unknown
from evenhand_plugins.mitigations.groups import EligibleGroups, noted_if_uniform
from evenhand_plugins.mitigations.optimized_preprocessing import OptimizedPreprocessing
from evenhand_plugins.mitigations.optimized_preprocessing.cells import FeatureGrid
from evenhand_plugins.mitigations.optimized_preprocessing.program import Moves, solve
from evenhand_plugins.mitigations.seats import fill_by_shift


@dataclass(frozen=True)
class PreprocessedPolicy:
    """A person's chance is Σ P(x̂ | group, x) · decision(x̂), their outcome being summed out."""

    eligible: EligibleGroups
    cells: FeatureGrid
    shares: Any
    """From each group and cell, and from a last cell for the unseen, to each cell."""
    scorer: Scorer
    threshold: float | None
    top: float | None

    def __call__(self, people: People) -> Floats:
        origins = self.eligible.codes(people) * (len(self.cells) + 1) + self.cells.of(people.frame)
        person, cell, chance = _destinations(self.shares, origins)
        scores = self.scorer(_moved(people.take(person), self.cells, cell))

        def shifted(shift: float) -> Floats:
            decisions = scores if self.threshold is None else scores + shift >= self.threshold
            return np.bincount(person, chance * decisions, len(people)).astype(np.float64)

        return fill_by_shift(shifted, people.weight, self.top)


def fit_policy(
    options: OptimizedPreprocessing, people: People, model: Learner, context: Context
) -> Policy:
    protected = {column for groups in people.groups.values() for column in groups.columns}
    movable = [name for name in model.features if name not in protected]
    for name in options.costs:
        if name not in movable:
            raise StudyError(unknown("unprotected feature", name, movable), "costs")
    if not (eligible := EligibleGroups.find(people, context)):
        return model.decide(model.fit(people))
    cells = FeatureGrid.fit(people, movable, eligible.codes(people), options.bins)
    if fixed := sorted(set(movable) - {feature.name for feature in cells.features}):
        context.note(
            f"The linear program has no room for {listing(fixed)}, which it leaves unchanged. "
            "Fewer `bins` would make room."
        )

    moves = best_moves(options, people, eligible, cells)
    if (gap := moves.gap(eligible.comparators)) > options.bound + 1e-6:
        context.note(
            f"The limits on distortion leave a gap of {gap:.3f} between the groups' favourable "
            f"rates, above the bound of {options.bound:g}."
        )

    groups, states = len(eligible) + 1, 2 * len(cells)

    def shares(rows: Ints, columns: Ints, height: int) -> Any:
        return sparse.csr_array((moves.share, (rows, columns)), shape=(height, states))

    by_state = shares(moves.group * states + moves.origin, moves.target, groups * states)
    person, state, chance = _destinations(by_state, _kinds(people, eligible, cells))
    training = _moved(people.take(person), cells, state // 2)
    training = replace(training, outcome=(state % 2).astype(float), weight=training.weight * chance)
    size = len(cells) + 1
    by_cell = shares(moves.group * size + moves.origin // 2, moves.target // 2, groups * size)
    policy = PreprocessedPolicy(
        eligible, cells, by_cell, model.fit(training), model.threshold, model.top
    )
    return noted_if_uniform(policy, people, context)


def best_moves(
    options: OptimizedPreprocessing, people: People, eligible: EligibleGroups, cells: FeatureGrid
) -> Moves:
    shape = len(eligible) + 1, 2 * len(cells)
    weights = np.bincount(_kinds(people, eligible, cells), people.weight, shape[0] * shape[1])
    joint = weights.reshape(shape) / people.weight.sum()
    return solve(
        joint, _distortion(options, cells), options.limits, options.bound, eligible.comparators
    )


def _kinds(people: People, eligible: EligibleGroups, cells: FeatureGrid) -> Ints:
    """Each training person's group, cell and outcome, as one number."""
    cell = eligible.codes(people) * len(cells) + cells.of(people.frame)
    return 2 * cell + people.labels.astype(np.intp)


def _distortion(options: OptimizedPreprocessing, cells: FeatureGrid) -> Floats:
    """The cost of going from each state to each: the sum over the features and the outcome."""
    between_cells = np.zeros((len(cells), len(cells)))
    for feature, bins in zip(cells.features, cells.bins.T, strict=True):
        between_cells += feature.costs(bins, options.costs.get(feature.name))
    between_outcomes = np.array([[0, options.promotion], [options.demotion, 0]])
    both: Floats = between_cells[:, None, :, None] + between_outcomes[:, None, :]
    return both.reshape(2 * len(cells), -1)


def _destinations(shares: Any, origins: Ints) -> tuple[Ints, Ints, Floats]:
    """Each person, once for each place they may go, with its chance. −1 if their row is empty."""
    entries, totals = shares[origins].tocoo(), shares.sum(axis=1)[origins]
    unseen = np.flatnonzero(totals == 0)
    return (
        np.append(entries.row, unseen),
        np.append(entries.col, np.full(len(unseen), -1)),
        np.append(entries.data / totals[entries.row], np.ones(len(unseen))),
    )


def _moved(people: People, cells: FeatureGrid, cell: Ints) -> People:
    """The people with the features of these cells; for −1, with their own."""
    frame = people.frame.reset_index(drop=True)
    for feature, bins in zip(cells.features, cells.bins.T, strict=True):
        frame[feature.name] = feature.moved(frame, np.where(cell < 0, -1, bins[cell]))
    return replace(people, frame=frame)
