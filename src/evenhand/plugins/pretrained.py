"""The kind of model that was trained outside the study, and has scikit-learn's interface."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr

from evenhand.model.errors import StudyError, unknown
from evenhand.plugins.classifiers import fit_weighted
from evenhand.plugins.kinds import Model

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand.model.arrays import Floats
    from evenhand.plugins.kinds import Predictor

VALUES: dict[str, Sequence[float]] = {
    "learning_rate": (0.03, 0.06, 0.1, 0.2),
    "max_depth": (2, 3, 5, 8),
    "max_leaf_nodes": (4, 8, 16, 32),
    "min_child_samples": (5, 20, 80, 320),
    "min_child_weight": (1, 5, 20),
    "min_samples_leaf": (5, 20, 80, 320),
    "num_leaves": (4, 8, 16, 32),
}
"""Values to search, for the hyperparameters of trees in scikit-learn, LightGBM and XGBoost."""
MULTIPLES: dict[str, Sequence[float]] = {
    "C": (0.001, 0.01, 0.1, 10),
    "alpha": (0.1, 10, 100, 1000),
    "n_neighbors": (2, 4),
}
"""For those that have no scale of their own, multiples of the model's value."""


class Pretrained(Model):
    """A model that is already trained. It is given the columns in the table's own types.

    Parameters
    ----------
    unseen, clone, favorable : Options that every such model has. Their fields describe them.

    Examples
    --------
    >>> class Registered(Pretrained):
    ...     name = "registered"
    ...     uri: str
    ...     def load(self):
    ...         import mlflow.sklearn
    ...         return mlflow.sklearn.load_model(self.uri)
    """

    unseen: bool = Field(False, description="The model was trained on none of this table's rows.")
    clone: bool = Field(False, description="A mitigation may train fresh copies of the model.")
    favorable: Annotated[str, BeforeValidator(str, json_schema_input_type=Any)] | None = Field(
        None, description="The model's favourable class. By default, the outcome's; or else 1."
    )
    _changes: Mapping[str, object] = PrivateAttr({})

    @abstractmethod
    def load(self) -> Any:
        """The fitted classifier or regressor."""

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The columns that it was fitted on, if it names them. Reading this loads it."""
        return tuple(map(str, getattr(self.load(), "feature_names_in_", ())))

    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        """Train a clone, on the model's own classes. The original is left as it is."""
        import numpy as np
        from sklearn.base import clone

        original = self.load()
        classes = np.asarray(original.classes_)
        place = [*map(str, classes)].index(self.favorable) if self.favorable else 1
        labels = classes[np.where(outcome == 1, place, 1 - place)]
        fitted = fit_weighted(
            clone(self._refittable()).set_params(**self._changes),
            as_expected(original, features),
            labels,
            weight,
            rng,
        )
        return lambda frame: class_scores(fitted, frame, place)

    def space(self) -> Mapping[str, Sequence[object]]:
        """Of each classifier at any depth of a pipeline, by the names in `get_params`.

        The model's own value is always among those to try.
        """
        from sklearn.base import ClassifierMixin

        estimator, space = self._refittable(), dict[str, list[Any]]()
        for name, now in (params := estimator.get_params()).items():
            owner, _, last = name.rpartition("__")
            if isinstance(params.get(owner, estimator), ClassifierMixin):
                if last in MULTIPLES and isinstance(now, int | float):
                    space[name] = sorted({now, *(now * k for k in MULTIPLES[last])})
                elif last in VALUES and isinstance(now, int | float):
                    space[name] = sorted({now, *VALUES[last]})
                elif last in VALUES and now is None:
                    space[name] = [*VALUES[last], None]
        return space

    def _refittable(self) -> Any:
        """Of a search such as GridSearchCV, its choice. The search would overrule any change."""
        return getattr(estimator := self.load(), "best_estimator_", estimator)

    def tuned(self, options: Mapping[str, object]) -> Model:
        known = self._refittable().get_params()
        for name in options.keys() - known.keys():
            raise StudyError(unknown("hyperparameter", name, known), f"space.{name}")
        tuned = self.model_copy()
        tuned._changes = options
        return tuned


def class_scores(estimator: Any, frame: pd.DataFrame, place: int) -> Floats:
    """The probability of one class or, if the model gives none, a score in [0, 1] in its order."""
    import numpy as np

    frame = as_expected(estimator, frame)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(frame), dtype=float)[:, place]
    if hasattr(estimator, "decision_function"):
        margin = np.asarray(estimator.decision_function(frame), dtype=float) * (2 * place - 1)
        return np.asarray((1 + margin / (1 + abs(margin))) / 2)
    return np.asarray(estimator.predict(frame) == estimator.classes_[place], dtype=float)


def as_expected(estimator: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that the model was fitted on, in its order, with categories where it had them.

    A text file has no categories. LightGBM and XGBoost record which of their columns were.
    """
    from evenhand.model.encoding import select

    # LightGBM writes a space in a name as an underscore.
    names = frame.columns.tolist()
    given = {name.replace(" ", "_"): name for name in names} | {name: name for name in names}
    wanted = list(map(str, getattr(estimator, "feature_names_in_", names)))
    if lacking := [name for name in wanted if name not in given]:
        raise StudyError(f"it also reads {lacking}. List them in the decision's `features`")
    frame = select(frame, (given[name] for name in wanted))
    places = []
    if hasattr(estimator, "get_booster"):
        kinds = estimator.get_booster().feature_types or ()
        places = [place for place, kind in enumerate(kinds) if kind == "c"]
        plain = [name for name in frame.columns[places] if frame[name].dtype != "category"]
        if plain and not hasattr(estimator.get_booster(), "get_categories"):
            raise StudyError(
                f"XGBoost before 3.1 does not record the categories of {plain}, so their codes "
                "would depend on who else is in the table. Give the table as Parquet, with the "
                "categories that the model was trained on"
            )
    elif getattr(getattr(estimator, "booster_", None), "pandas_categorical", None):
        places = estimator.booster_.params.get("categorical_column", [])
    return frame.astype(dict.fromkeys(frame.columns[places], "category")) if places else frame
