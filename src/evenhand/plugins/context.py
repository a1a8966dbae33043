"""What a mitigation is given beside the training people."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.encoding import select
from evenhand.model.errors import StudyError
from evenhand.model.graph import DiscoveredGraph
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.model.search import Search
from evenhand.model.top import top_chances
from evenhand.plugins.boundary import calling, checked_chances
from evenhand.plugins.kinds import Model, Policy, Predictor
from evenhand.runtime.randomness import stream

Scorer = Callable[[People], Floats]
"""People in, scores in [0, 1] out; higher is more likely favourable."""


@dataclass(frozen=True)
class Learner:
    """The decision's model, not yet fitted; or a recorded score, which fitting leaves as it is.

    Parameters
    ----------
    fit : Trains on people's features, outcome and weight. The same people give the same scorer.
    features : The columns that the model sees; none for a recorded score.
    threshold : Favourable at or above it. None if the score is itself the chance.
    top : The share of people that the decision selects, if that is what it fixes. A mitigation
        should keep it. `threshold` is then where this share ends among the training people.
    refits : Whether `fit` learns from the people that it is given. If not, as for a recorded score
        or a fitted model that may not be cloned, it always gives the same scorer.
    space : The values worth trying for each of the model's hyperparameters.
    tuned : Given new values for some hyperparameters, the `fit` of that model.
    unseen : Whether the decision's own scorer was trained on none of the training people.
    has_default_threshold : Whether `threshold` is only the 0.5 of a decision that states none. A
        mitigation may then choose its own. Any other threshold is the user's, and should be kept.

    Examples
    --------
    >>> import numpy as np
    >>> learner = Learner(lambda training: lambda people: np.array([0.2, 0.7]), (), 0.5)
    >>> learner.decide(learner.fit(...))(...)
    array([0., 1.])
    """

    fit: Callable[[People], Scorer]
    features: tuple[str, ...]
    threshold: float | None
    top: float | None = None
    refits: bool = True
    space: Mapping[str, Sequence[object]] = field(default_factory=dict)
    tuned: Callable[[Mapping[str, object]], Callable[[People], Scorer]] | None = None
    unseen: bool = False
    has_default_threshold: bool = False

    def decide(self, scorer: Scorer) -> Policy:
        """Turn scores into chances as the unmitigated decision does."""
        if (share := self.top) is not None:
            return lambda people: top_chances(scorer(people), people.weight, share)
        if (threshold := self.threshold) is None:
            return scorer
        return lambda people: (scorer(people) >= threshold).astype(np.float64)


@dataclass(frozen=True)
class FittedModel:
    """A scorer that keeps a model to its features, and its output to its contract."""

    model: Model
    features: tuple[str, ...]
    predict: Predictor

    @classmethod
    def fit(cls, model: Model, features: tuple[str, ...], seed: int, people: People) -> FittedModel:
        frame, rng = people.frame[list(features)], stream(seed, "model")
        with calling(model):
            predict = model.fit(frame, people.labels.copy(), people.weight.copy(), rng)
        return cls(model, features, predict)

    def __call__(self, people: People) -> Floats:
        with calling(self.model):
            scores = self.predict(select(people.frame, self.features))
        return checked_chances(self.model, scores, len(people))


@dataclass
class Context:
    """The study around a mitigation. List `graph` and `similarities` in `needs` to read them.

    Parameters
    ----------
    attribute : The key in `people.groups` of the attribute to even out.
    seed, holdout : The study's seed, and the share of people on whom the policy will be measured.
    explaining : The study's accepted reasons for a gap.
    similarity : The name of the decision's own similarity, if it has one.
    find_graph, fit_similarities : What computes `graph` and `similarities`, when first read.
    notes : The sentences that `note` has been given.
    comparator : The study's `data.comparator`: whether a tiny group may set the standard.
    attributes : For a mitigation that `serves_all`: the decision's attribute, or else every one.
    search, scorer : What `record` has been given.

    Examples
    --------
    >>> context = Context("sex")
    >>> context.note("The bound cannot be met.")
    >>> context.notes
    ['The bound cannot be met.']
    """

    attribute: str
    seed: int = 0
    holdout: float = 0
    explaining: tuple[str, ...] = ()
    similarity: str | None = None
    find_graph: Callable[[], DiscoveredGraph] | None = None
    fit_similarities: Callable[[], Mapping[str, Metric]] | None = None
    notes: list[str] = field(default_factory=list)
    comparator: Literal["sizeable", "highest"] = "sizeable"
    attributes: tuple[str, ...] = ()
    search: Search | None = None
    scorer: Scorer | None = None

    def note(self, sentence: str) -> None:
        """Tell the reader of the results something, such as that a bound could not be met."""
        self.notes.append(sentence)

    def record(self, search: Search, scorer: Scorer) -> None:
        """Hand the report a search among models, and the scores of the one that the policy uses."""
        self.search, self.scorer = search, scorer

    @cached_property
    def graph(self) -> DiscoveredGraph:
        if not self.find_graph:
            raise StudyError("to read context.graph, declare needs = ('graph',)")
        return self.find_graph()

    @cached_property
    def similarities(self) -> Mapping[str, Metric]:
        if not self.fit_similarities:
            raise StudyError("to read context.similarities, declare needs = ('similarities',)")
        return self.fit_similarities()
