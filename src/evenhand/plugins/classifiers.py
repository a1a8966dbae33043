"""Make a model plugin of any scikit-learn classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand.model.arrays import Floats
    from evenhand.plugins.kinds import Predictor


def fit_classifier(
    classifier: Any, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
) -> Predictor:
    """Fit a copy of a scikit-learn classifier on encoded features, and give its predictor.

    Parameters
    ----------
    classifier : It has `predict_proba`. If it takes no `sample_weight`, rows are resampled by
        weight, so that neither survey weights nor reweighing are silently dropped.
    features, outcome, weight : As `Model.fit` is given them.
    rng : Every unset `random_state` in the classifier is drawn from it.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.tree import DecisionTreeClassifier as Tree
    >>> ages, rng = pd.DataFrame({"age": [20.0, 60.0]}), np.random.default_rng(0)
    >>> fit_classifier(Tree(), ages, np.array([0, 1]), np.ones(2), rng)(ages)
    array([0., 1.])
    """
    from evenhand.model.encoding import Encoder

    encoder = Encoder.fit(features)
    fitted = fit_weighted(classifier, encoder.dense(features), outcome, weight, rng)
    return lambda frame: fitted.predict_proba(encoder.dense(frame))[:, 1]


def fit_weighted(estimator: Any, table: Any, labels: Any, weight: Floats, rng: Generator) -> Any:
    """A seeded clone, fitted with these weights or else on rows resampled by them."""
    from sklearn.base import clone
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    fitted = clone(estimator)
    for name, value in sorted(fitted.get_params().items()):
        if name.rpartition("__")[2] == "random_state" and value is None:
            fitted.set_params(**{name: int(rng.integers(2**31))})
    last, prefix = fitted, ""
    while isinstance(last, Pipeline):
        last, prefix = last.steps[-1][1], f"{prefix}{last.steps[-1][0]}__"
    if (weight == weight[0]).all():
        fitted.fit(table, labels)
    elif has_fit_parameter(last, "sample_weight"):
        fitted.fit(table, labels, **{f"{prefix}sample_weight": weight / weight.mean()})
    else:
        rows = rng.choice(len(weight), len(weight), p=weight / weight.sum())
        fitted.fit(table.take(rows, axis=0), labels[rows])
    return fitted
