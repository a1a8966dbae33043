"""The most accurate policy with no direct, interaction or proxy effect.

A policy that does not read the attribute has no direct or interaction effect. Its proxy effect in
each group is linear in its chances, E[h · chance] with h a function of the features, so by
Lagrange the best one that cancels them selects where score − Σ λ·h reaches the threshold.

h is estimated, so it gives only the direction of the change. λ is adjusted until the doubly robust
estimate of the remaining effect is within the tolerance. For that, h is cross-fitted: on the people
it was learnt from it knows who is in which group, and too small a λ would seem to be enough. Last,
λ is shrunk where the proxies are so weak that cancelling the estimate's noise would cost much.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan

import numpy as np
import pandas as pd
from lightgbm import Booster
from numpy.random import Generator
from scipy.special import expit, logit

from evenhand import Context, EffectGauge, Encoder, Floats, Learner, People, Policy, Scorer
from evenhand.kit import Ints, fit_glm, in_parallel, listing, note_of, top_chances
from evenhand_plugins.estimators.robust import Robust
from evenhand_plugins.mitigations.groups import EligibleGroups, note_if_uniform
from evenhand_plugins.mitigations.hiding import without_features
from evenhand_plugins.mitigations.tuning import FOLDS, TuningScores, folds_of
from evenhand_plugins.models.trees import Trees, grow

EFFECT = "proxy_effect"
ROUNDS = 6
CLOSE = 0.001
WORTH = 0.4
"""To remove an effect as large as its interval is wide, this share of decisions halves λ."""
SOFTNESS = 0.01
"""While λ is solved for, the threshold is a sigmoid this wide, so that Newton's method applies."""
TREES = {"objective": "l2", "num_iterations": 60, "num_leaves": 15, "learning_rate": 0.1}


def without_unfair_paths(
    people: People, model: Learner, context: Context, tolerance: float, rng: Generator
) -> Policy:
    model = without_features(model, [context.attribute])
    gauge = EffectGauge(people, context, EFFECT, model.features, Robust())
    groups = people.groups[context.attribute]
    eligible = EligibleGroups.find(people, context).labels
    compared = [label for label in eligible if label != groups.labels[groups.reference]]
    proxies = [c for block in gauge.paths.blocks if block.role == "proxy" for c in block.columns]
    trials = [gauge.measure(np.zeros(len(people)), group) for group in compared]
    if refused := [row for row in trials if isnan(row.estimate)]:
        model = without_features(model, proxies)
        for row in refused:
            compared.remove(row.group)
            context.note(
                f"The proxy effect in {row.group!r} cannot be estimated ({note_of(row)}), so "
                f"it cannot be cancelled. The model is only kept from seeing {listing(proxies)}."
            )

    tuning = TuningScores.fit(people, model, rng)
    plain = tuning.decisions(model)
    left = np.array([gauge.measure(plain, group).estimate for group in compared])
    if not model.features or (np.abs(left) <= tolerance).all():
        return model.decide(tuning.scorer)
    fold = folds_of(people, FOLDS, rng)
    fits = [Direction.fit(people, model.features, gauge.weights(g), fold, rng) for g in compared]
    directions, h = [own for own, _ in fits], np.array([unseen for _, unseen in fits])
    policy = TiltedPolicy(tuning.scorer, model.threshold, model.top, directions, np.zeros(len(h)))
    share = people.weight / people.weight.sum()
    goal, wanted = left.clip(-tolerance, tolerance), h @ (share * plain)
    tried = [(np.abs(left - goal).max(), 0, policy, left)]
    for attempt in range(1, ROUNDS + 1):
        wanted -= left - goal
        tilt = _solve(policy.margin(tuning.scores), h, share, wanted, model.top)
        policy = replace(policy, tilt=tilt)
        chances = policy.chances(tuning.scores, h, people.weight)
        left = np.array([gauge.measure(chances, group).estimate for group in compared])
        tried.append((np.abs(left - goal).max(), attempt, policy, left))
        if tried[-1][0] <= CLOSE:
            break
    _, _, policy, left = min(tried)

    def under(tilt: Floats) -> Floats:
        return replace(policy, tilt=tilt).chances(tuning.scores, h, people.weight)

    def worthwhile(k: int) -> float:
        """The part of one group's λ to keep: little, if it changes many decisions for little."""
        untilted = under(policy.tilt * (np.arange(len(h)) != k))
        row, changed = (
            gauge.measure(untilted, compared[k]),
            share @ abs(under(policy.tilt) - untilted),
        )
        removed, noise = row.estimate - left[k], (row.high - row.low) * changed / WORTH
        return float(removed**2 / (removed**2 + noise**2 or 1))

    policy = replace(policy, tilt=policy.tilt * [worthwhile(k) for k in range(len(h))])
    chances = under(policy.tilt)
    for group in compared:
        if abs(effect := gauge.measure(chances, group).estimate) > tolerance + 10 * CLOSE:
            context.note(f"A proxy effect of {effect:+.3f} is left in {group!r}, even in training.")
    note_if_uniform(people, chances, context)
    return policy


@dataclass(frozen=True)
class Direction:
    """h: how much selecting someone with these features adds to one group's proxy effect."""

    trees: Trees
    coefficients: Floats
    trust: float
    """What the trees are multiplied by."""

    @classmethod
    def fit(
        cls, people: People, features: Sequence[str], pull: Floats, fold: Ints, rng: Generator
    ) -> tuple[Direction, Floats]:
        """The mean of one fit without each fold. Each person's out-of-fold h comes with it.

        Noise in h makes λ overshoot. So h is a ridge regression, plus trees on what that leaves,
        and the trees count only as far as they help out of fold.
        """
        frame, weight = people.frame[list(features)], people.weight / people.weight.mean()
        target, encoder, streams = pull * len(people) / weight, Encoder.fit(frame), rng.spawn(FOLDS)
        least = round(len(people) ** 0.5)
        design, settings = encoder.sparse(frame), TREES | {"min_data_in_leaf": least}
        linear, rest = np.empty((2, len(people)))

        def without(k: int) -> tuple[Floats, Booster]:
            seen = fold != k
            line = fit_glm(design[seen], target[seen], weight[seen], least, "identity")
            residual = target[seen] - line.mean
            booster = grow(encoder, frame[seen], residual, weight[seen], settings, streams[k])
            linear[~seen] = design[~seen] @ line.coefficients
            rest[~seen] = Trees(encoder, [booster])(frame[~seen])
            return line.coefficients, booster

        lines, boosters = zip(*in_parallel(without, range(FOLDS)), strict=True)
        trust = float(np.clip(weight @ (rest * (target - linear)) / (weight @ rest**2 or 1), 0, 1))
        direction = cls(Trees(encoder, boosters, [1] * FOLDS), np.mean(lines, axis=0), trust)
        return direction, linear + trust * rest

    def __call__(self, frame: pd.DataFrame) -> Floats:
        linear: Floats = self.trees.encoder.sparse(frame) @ self.coefficients
        return linear + self.trust * self.trees(frame)


@dataclass(frozen=True)
class TiltedPolicy:
    """A policy whose margin over the threshold is shifted by −Σ λ·h."""

    scorer: Scorer
    threshold: float | None
    top: float | None
    directions: Sequence[Direction]
    tilt: Floats
    """λ, for each group."""

    def __call__(self, people: People) -> Floats:
        return self.chances(self.scorer(people), self.along(people), people.weight)

    def along(self, people: People) -> Floats:
        return np.array([direction(people.frame) for direction in self.directions])

    def margin(self, scores: Floats) -> Floats:
        """Where the score is itself the chance, tilting its logit changes it least (by KL)."""
        if self.threshold is None:
            return np.asarray(logit(scores.clip(1e-9, 1 - 1e-9)))
        return (scores - self.threshold) / SOFTNESS

    def chances(self, scores: Floats, h: Floats, weight: Floats) -> Floats:
        margin = self.margin(scores) - (self.tilt[:, None] * h).sum(axis=0)
        if self.top is not None:
            return top_chances(margin, weight, self.top)
        return np.asarray(expit(margin) if self.threshold is None else margin >= 0, np.float64)


def _solve(margin: Floats, h: Floats, share: Floats, wanted: Floats, top: float | None) -> Floats:
    """The λ for which E[h · expit(margin − λ·h)] is as wanted: the minimum of the convex dual."""
    if top is not None:  # one more constraint, on E[chance]
        return _solve(
            margin, np.vstack([h, np.ones(len(share))]), share, np.append(wanted, top), None
        )[:-1]
    ridge = 1e-6  # it keeps λ finite if no policy gives what is wanted

    def dual(tilt: Floats) -> float:
        softplus = share @ np.logaddexp(0, margin - tilt @ h)
        return float(softplus + tilt @ (wanted + ridge * tilt / 2))

    tilt = np.zeros(len(h))
    for _ in range(50):
        chance = expit(margin - tilt @ h)
        gradient = wanted + ridge * tilt - h @ (share * chance)
        if np.abs(gradient).max() < CLOSE / 100:
            break
        curvature = (h * (share * chance * (1 - chance))) @ h.T + ridge * np.eye(len(h))
        step, now = np.linalg.solve(curvature, gradient), dual(tilt)
        while dual(tilt - step) > now:
            step /= 2
        tilt = tilt - step
    return tilt
