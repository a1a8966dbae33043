"""The decisions of a model that was trained outside the study."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.decisions.fitted import unless_given
from evenhand.decisions.misread import check_types
from evenhand.decisions.recorded import runs_against
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing, setting, unknown
from evenhand.model.people import People
from evenhand.model.subject import Better
from evenhand.model.top import top_chances, top_threshold
from evenhand.plugins.boundary import calling, checked_chances
from evenhand.plugins.context import Learner, Scorer
from evenhand.plugins.kinds import Model
from evenhand.plugins.pretrained import Pretrained, as_expected, class_scores
from evenhand.runtime.randomness import stream
from evenhand.study.data import Outcome
from evenhand.study.decisions import Decision
from evenhand.study.study import Study
from evenhand.tables.spelling import as_text, matching


@dataclass(frozen=True)
class Deployed:
    """A pretrained model as a policy. With no rule of the study's, it is the model's `predict`."""

    decision: Decision
    model: Pretrained
    estimator: Any
    examples: Mapping[str, "pd.Series[Any]"]
    """For each feature, what `Originals.restored` needs."""
    place: int | None
    """The position of the favourable class. None for a regressor."""
    better: Better | None
    """Which way a regressor's prediction favours a person."""

    @classmethod
    def load(cls, people: People, study: Study, decision: Decision, key: str) -> "Deployed":
        from sklearn.base import is_regressor

        model, outcome = decision.model, study.data.outcome
        assert isinstance(model, Pretrained) and people.originals
        with calling(model):
            estimator = model.load()
        _check_fitted(estimator, model, f"{key}.model")
        examples = {name: people.originals.examples(name) for name in study.features_of(decision)}
        if hasattr(estimator, "classes_") or not is_regressor(estimator):
            place = _favourable_place(estimator, model, outcome, f"{key}.model.favorable")
            named = model.model_copy(update={"favorable": str(estimator.classes_[place])})
            deployed = cls(decision, named, estimator, examples, place, "higher")
        else:
            inherited = outcome.better if outcome else None
            deployed = cls(decision, model, estimator, examples, None, decision.better or inherited)
        deployed._check_keys(key)
        cells = deployed._cells(people).set_axis(people.frame.index)
        check_types(cells, deployed._scores, f"{key}.model")
        stated = model.favorable or decision.better
        if not (stated or deployed.is_amount) and runs_against(
            deployed.values(people), people, outcome
        ):
            advice = f"the model's favourable class in {setting(f'{key}.model.favorable')}"
            advice = "`better`" if deployed.place is None else advice
            raise StudyError(f"a better score goes with a worse outcome. Give {advice}", key)
        return deployed

    @property
    def is_amount(self) -> bool:
        return self.place is None and self.decision.threshold is None and not self.decision.top

    @property
    def gives_probabilities(self) -> bool:
        return self.place is not None and hasattr(self.estimator, "predict_proba")

    @property
    def sign(self) -> int:
        return -1 if self.better == "lower" and not self.is_amount else 1

    def values(self, people: People) -> Floats:
        """Scores, of which the higher are favoured; or amounts."""
        return unless_given(self._predicted)(people)

    def __call__(self, people: People) -> Floats:
        if top := self.decision.top:
            return top_chances(self.values(people), people.weight, top)
        if (threshold := self.decision.threshold) is not None:
            return (self.values(people) >= self.sign * threshold).astype(np.float64)
        if self.place is None or self.decision.randomized:
            return self.values(people)
        with calling(self.model):
            predicted = self.estimator.predict(as_expected(self.estimator, self._cells(people)))
        return np.asarray(predicted == self.estimator.classes_[self.place], dtype=np.float64)

    def learner(self, training: People, seed: int) -> Learner:
        """It gives the model itself or, for other people and where that is allowed, a clone."""

        def refit(model: Model, people: People) -> Scorer:
            inputs = self._cells(people), people.labels, people.weight
            with calling(model):
                predict = model.fit(*inputs, stream(seed, "model"))
            return lambda new: checked_chances(model, predict(self._cells(new)), len(new))

        def fit(people: People) -> Scorer:
            if people is training or not self.model.clone:
                _check_unchanged(people, training)
                return self.values
            return refit(self.model, people)

        return Learner(
            fit,
            tuple(self.examples),
            self._threshold(training),
            self.decision.top,
            refits=self.model.clone,
            space=self.model.space(),
            tuned=lambda options: partial(refit, self.model.tuned(options)),
            unseen=self.model.unseen,
        )

    def _threshold(self, training: People) -> float | None:
        """A model may have been given a threshold of its own, which shows in its decisions."""
        if self.decision.randomized or self.decision.threshold is not None:
            return self.decision.threshold
        scores = self.values(training)
        if self.decision.top:
            return top_threshold(scores, training.weight, self.decision.top)
        selected = self(training) == 1
        return 0.5 if (selected == (scores >= 0.5)).all() else scores[selected].min(initial=1)

    def _predicted(self, people: People) -> Floats:
        return self._scores(self._cells(people))

    def _scores(self, cells: pd.DataFrame) -> Floats:
        with calling(self.model):
            if self.place is not None:
                scores = class_scores(self.estimator, cells, self.place)
                return checked_chances(self.model, scores, len(cells))
            predicted = self.estimator.predict(as_expected(self.estimator, cells))
            return self.sign * np.asarray(predicted, dtype=np.float64).reshape(len(cells))

    def _cells(self, people: People) -> pd.DataFrame:
        assert people.originals
        restored = people.originals.restored
        columns = {n: restored(people.frame[n], own).array for n, own in self.examples.items()}
        return pd.DataFrame(columns, copy=False)

    def _check_keys(self, key: str) -> None:
        decision, threshold = self.decision, self.decision.threshold
        faults: dict[str, object]
        if self.place is None:
            faults = {
                "mitigation": decision.mitigation,
                "randomized": decision.randomized,
                "similarity": decision.similarity and self.is_amount,
            }
            what = "a regressor"
        else:
            scaled = self.gives_probabilities
            faults = {
                "better": decision.better,
                "threshold": threshold is not None and not (scaled and 0 <= threshold <= 1),
                "randomized": decision.randomized and not scaled,
            }
            what = f"a classifier that gives {'' if scaled else 'no '}probabilities"
        if wrong := next((name for name, fault in faults.items() if fault), None):
            raise StudyError(f"as it stands, it has no meaning for {what}", f"{key}.{wrong}")


def _check_fitted(estimator: Any, model: Pretrained, key: str) -> None:
    from sklearn.base import clone

    if not (hasattr(estimator, "predict") and hasattr(estimator, "__sklearn_tags__")):
        name = type(estimator).__name__
        raise StudyError(f"it should be a scikit-learn estimator, not a {name}", key)
    if not _is_fitted(estimator):
        raise StudyError("it has not been fitted", key)
    if model.clone and _is_fitted(clone(estimator)):
        raise StudyError("it is frozen, so training a clone would change nothing", f"{key}.clone")


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _favourable_place(estimator: Any, model: Pretrained, outcome: Outcome | None, key: str) -> int:
    """The class that is named; else the outcome's favourable value; else, of 0 and 1, 1."""
    classes = [as_text(label) for label in getattr(estimator, "classes_", ())]
    if len(classes) != 2:
        raise StudyError(f"a classifier should have two classes, not {len(classes)}", key)
    if model.favorable is not None:
        if (found := matching(model.favorable, classes)) is None:
            raise StudyError(unknown("class", model.favorable, classes), key)
        return classes.index(found)
    if outcome and outcome.scale == "chance":
        named = {matching(value, classes) for value in outcome.favorable or ()} - {None}
        if len(named := named or {matching("true", classes)} - {None}) == 1:
            return classes.index(str(named.pop()))
    raise StudyError(f"say which of the model's classes is favourable: {listing(classes)}", key)


def _check_unchanged(people: People, training: People) -> None:
    """Refuse new weights or outcomes for a model that cannot learn from them."""

    def rows(some: People) -> pd.MultiIndex:
        outcome = np.zeros(len(some)) if some.outcome is None else np.nan_to_num(some.outcome)
        return pd.MultiIndex.from_arrays([some.frame.index, some.weight, outcome])

    if people is not training and not rows(people).isin(rows(training)).all():
        raise StudyError("it trains the model anew, which needs `clone: true` on the model")
