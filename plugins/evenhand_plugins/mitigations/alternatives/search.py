"""Which candidates to try. Each round's depend on the last's results, and never on the cores."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

import numpy as np
import optuna

from evenhand_plugins.mitigations.alternatives.recipes import GapPenalty, Recipe
from evenhand_plugins.mitigations.alternatives.validation import CrossValidation

ROUND = 4
"""How many sets of hyperparameters are tried side by side."""
STRENGTHS = (0.25, 0.5, 1.0, 2.0)
STRONGEST = 4.0
HALVINGS = 4
PRICE = 100.0
"""To the sampler, AUC lost beyond the limit costs this many times as much impact ratio."""


def drop_features(validation: CrossValidation, protected: tuple[str, ...]) -> None:
    """Each feature in turn, and then together those that helped alone, the most helpful first."""
    features = [name for name in validation.model.features if name not in protected]
    if protected:
        validation.run([Recipe("features", protected)])
    if len(features) > 1:
        alone = validation.run(Recipe("features", (*protected, name)) for name in features)
        helpful = [f for f in alone if validation.gain(f) > 0 >= validation.excess_loss(f)]
        helpful.sort(key=lambda found: -validation.gain(found))
        names = [found.recipe.dropped[-1] for found in helpful][: len(features) - 1]
        validation.run(
            Recipe("features", (*protected, *names[:k])) for k in range(2, len(names) + 1)
        )


def tune(
    validation: CrossValidation,
    protected: tuple[str, ...],
    space: Mapping[str, Sequence[object]],
    trials: int,
    rng: np.random.Generator,
) -> None:
    """Every combination, if the trials allow. Or else Optuna's tree-structured Parzen estimator,
    over the positions in each list of values."""
    if prod(map(len, space.values())) <= trials:
        every = (tuple(zip(space, values, strict=True)) for values in product(*space.values()))
        validation.run(Recipe("hyperparameters", protected, options) for options in every)
        return
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=ROUND, seed=int(rng.integers(2**31)))
    study = optuna.create_study(direction="maximize", sampler=sampler)

    def recipe(trial: optuna.Trial) -> Recipe:
        options = ((n, own[trial.suggest_int(n, 0, len(own) - 1)]) for n, own in space.items())
        return Recipe("hyperparameters", protected, tuple(options))

    for start in range(0, trials, ROUND):
        asked = [study.ask() for _ in range(min(ROUND, trials - start))]
        for trial, found in zip(asked, validation.run(map(recipe, asked)), strict=True):
            study.tell(
                trial, validation.gain(found) - PRICE * max(validation.excess_loss(found), 0)
            )


def penalise(validation: CrossValidation, protected: tuple[str, ...]) -> None:
    """A ladder of strengths, and then a bisection for the strongest that is allowed.

    It starts from the hyperparameters of the highest AUC, which leave the most room.
    """
    among = {
        n: large
        for (n, large), s in zip(validation.comparators.items(), validation.served, strict=True)
        if s
    }
    cut = float(np.quantile(validation.scores, 1 - validation.rate))
    validation.penalty = GapPenalty.fit(validation.people, validation.chances, cut, among)
    untuned = validation.tried.get(Recipe("features", protected), validation.baseline)
    tuned = (found for found in validation.tried.values() if found.recipe.options)
    options = max(untuned, *tuned, untuned, key=lambda found: float(found.auc.after)).recipe.options

    def allowed(*strengths: float) -> list[float]:
        tried = validation.run(Recipe("penalty", protected, options, s) for s in strengths)
        return [f.recipe.penalty for f in tried if validation.objection(f) in (None, "no_gain")]

    weak = max(allowed(*STRENGTHS), default=0.0)
    strong = next(strength for strength in (*STRENGTHS, STRONGEST) if strength > weak)
    for _ in range(HALVINGS):
        middle = round((weak + strong) / 2, 4)
        weak, strong = (middle, strong) if allowed(middle) else (weak, middle)
