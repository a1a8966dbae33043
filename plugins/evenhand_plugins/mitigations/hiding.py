"""Keep a model from reading some of its features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand import Learner, People, Scorer


def without_features(model: Learner, columns: Sequence[str]) -> Learner:
    """The same model with these features held constant, in training and after.

    Each keeps its commonest value, so a pipeline that expects the column still finds it valid.
    """
    if not (hidden := [column for column in columns if column in model.features]):
        return model

    def fit(training: People) -> Scorer:
        commonest = {column: training.frame[column].mode().reindex([0]) for column in hidden}

        def hide(people: People) -> People:
            everyone = np.zeros(len(people), dtype=np.intp)
            constants = {column: one.array.take(everyone) for column, one in commonest.items()}
            return replace(people, frame=people.frame.assign(**constants))

        scorer = model.fit(hide(training))
        return lambda people: scorer(hide(people))

    return replace(model, fit=fit, features=tuple(c for c in model.features if c not in hidden))
