"""The kind of model that was trained outside the study, and has scikit-learn's interface."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from evenhand.model.errors import StudyError
from evenhand.plugins.classifiers import fit_weighted
from evenhand.plugins.kinds import Model

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand.model.arrays import Floats
    from evenhand.plugins.kinds import Predictor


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

    @abstractmethod
    def load(self) -> Any:
        """The fitted classifier or regressor."""

    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        """Train a clone, on the model's own classes. The original is left as it is."""
        import numpy as np

        original = self.load()
        classes = np.asarray(original.classes_)
        place = [*map(str, classes)].index(self.favorable) if self.favorable else 1
        labels = classes[np.where(outcome == 1, place, 1 - place)]
        fitted = fit_weighted(original, as_expected(original, features), labels, weight, rng)
        return lambda frame: class_scores(fitted, frame, place)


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
    # LightGBM writes a space in a name as an underscore.
    given = {name.replace(" ", "_"): name for name in frame.columns}
    given |= {name: name for name in frame.columns}
    wanted = list(map(str, getattr(estimator, "feature_names_in_", frame.columns)))
    if lacking := [name for name in wanted if name not in given]:
        raise StudyError(f"it also reads {lacking}. List them in the decision's `features`")
    frame = frame[[given[name] for name in wanted]]
    places = []
    if hasattr(estimator, "get_booster"):
        kinds = estimator.get_booster().feature_types or ()
        places = [place for place, kind in enumerate(kinds) if kind == "c"]
    elif getattr(getattr(estimator, "booster_", None), "pandas_categorical", None):
        places = estimator.booster_.params.get("categorical_column", [])
    return frame.astype(dict.fromkeys(frame.columns[places], "category")) if places else frame
