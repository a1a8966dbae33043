"""The six kinds of plugin. Each is a frozen model of its options, with one method.

A plugin imports heavy libraries inside that method, and takes all its randomness from `rng`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from evenhand.model.settings import Settings
from evenhand.plugins.input_file import InputFile

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand.model.arrays import Floats
    from evenhand.model.glm import LinkFunction
    from evenhand.model.graph import Graph, Knowledge
    from evenhand.model.measure import Measure
    from evenhand.model.metric import Metric
    from evenhand.model.people import People
    from evenhand.model.theta import Theta
    from evenhand.nuisance.sample import Sample
    from evenhand.plugins.context import Context, Learner

Predictor = Callable[["pd.DataFrame"], "Floats"]
"""Features in, each row's probability of the favourable outcome out."""

Policy = Callable[["People"], "Floats"]
"""People in, without their outcome; each one's chance of the favourable result out."""


class Plugin(Settings):
    """The base of every kind. A subclass's fields are its options in `params.yaml`.

    Parameters
    ----------
    name : What `use:` says. Like the kinds' own parameters, it is a class attribute.
    requires : Optional modules that the method imports. A distribution's name also serves.

    Examples
    --------
    >>> class Strict(Plugin):
    ...     name = "strict"
    ...     level: float = 0.05
    >>> Strict(level=0.01).level
    0.01
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()

    def columns(self) -> Iterable[str]:
        """The columns that the options name, so that the study checks and loads them."""
        return ()

    def input_files(self) -> Iterable[InputFile]:
        """The files that it reads: by default, each option that is one, or a list of them."""
        for _, option in self:
            values = option if isinstance(option, list | tuple) else [option]
            yield from (value for value in values if isinstance(value, InputFile))

    @classmethod
    def indefinite(cls) -> str:
        """The kind with its article, for a message."""
        return f"{'an' if cls.kind[0] in 'aeiou' else 'a'} {cls.kind}"


class Discovery(Plugin):
    """A method that finds a causal graph.

    Parameters
    ----------
    trusted : Whether a missing edge is knowledge, as in an expert's graph, and not a weak test.

    Examples
    --------
    >>> from evenhand import Graph
    >>> class Empty(Discovery):
    ...     name = "empty"
    ...     def discover(self, people, knowledge, rng):
    ...         return Graph(knowledge.nodes, ())
    """

    kind = "discovery"
    trusted: ClassVar[bool] = False

    @abstractmethod
    def discover(self, people: People, knowledge: Knowledge, rng: Generator) -> Graph:
        """Find a graph over the columns of `people.frame` that keeps to the knowledge."""


class Model(Plugin):
    """A model that predicts the outcome.

    Parameters
    ----------
    name, requires : As for any `Plugin`.

    Examples
    --------
    >>> class BaseRate(Model):
    ...     name = "base-rate"
    ...     def fit(self, features, outcome, weight, rng):
    ...         return lambda frame: [weight @ outcome / weight.sum()] * len(frame)
    """

    kind = "model"

    @abstractmethod
    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        """Learn the probability that the outcome, which is 0 or 1, is 1."""

    def space(self) -> Mapping[str, Sequence[object]]:
        """For a search among models: the values to try for some of its options, each in order."""
        return {}

    def tuned(self, options: Mapping[str, object]) -> Model:
        """The same model with some of those options changed."""
        return type(self)(**(dict(self) | dict(options)))


class Mitigation(Plugin):
    """A way to make a decision fairer, before, during or after training.

    Parameters
    ----------
    needs : The parts of the context that it reads. A change to one of them refits it.
    trains : Whether it must train a model, and so cannot work on a recorded score.
    needs_outcome : Whether the study must have an outcome.
    serves_all : Whether it evens out all of `context.attributes` at once.

    Examples
    --------
    >>> class Lottery(Mitigation):
    ...     name = "lottery"
    ...     def fit(self, people, model, context, rng):
    ...         return model.fit(people)  # each score is a chance, with no threshold
    """

    kind = "mitigation"
    needs: ClassVar[tuple[Literal["graph", "similarities"], ...]] = ()
    trains: ClassVar[bool] = False
    needs_outcome: ClassVar[bool] = True
    serves_all: ClassVar[bool] = False

    @abstractmethod
    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        """Build a fairer policy from the training people."""


class Similarity(Plugin):
    """A way to say which people are alike.

    Parameters
    ----------
    over, budget : Options that every similarity has. Their fields describe them.

    Examples
    --------
    >>> from evenhand import Metric
    >>> class ByAge(Similarity):
    ...     name = "by-age"
    ...     def fit(self, people, rng):
    ...         return Metric(lambda some: some.frame[["age"]].to_numpy() / 50, 1, ("age",))
    """

    kind = "similarity"
    over: Literal["features", "accepted"] = Field(
        "features",
        description="The columns to use where the options name none: the unprotected features, "
        "or just the covariates and the explaining columns.",
    )
    budget: float = Field(
        60, gt=0, description="Seconds of work after which a check gives bounds, and no pass."
    )

    @abstractmethod
    def fit(self, people: People, rng: Generator) -> Metric:
        """Say how far apart any two people are, as points under a norm."""


class Check(Plugin):
    """Extra measures of a subject.

    Parameters
    ----------
    name, requires : As for any `Plugin`.

    Examples
    --------
    >>> from evenhand import Measure
    >>> class Highest(Check):
    ...     name = "highest"
    ...     def check(self, people, chances, rng):
    ...         yield Measure.exact("highest_chance", chances.max())
    """

    kind = "check"

    @abstractmethod
    def check(self, people: People, chances: Floats, rng: Generator) -> Iterable[Measure]:
        """Measure one subject's chances.

        Add a parameter `scores` to be given the scores behind them, or None if there are none.
        """


class Estimator(Plugin):
    """A way to estimate the counterfactual means that path effects are made of.

    Parameters
    ----------
    assumption : A sentence for the report, on what the estimates rest on.

    Examples
    --------
    >>> class Weighting(Estimator):
    ...     name = "weighting"
    ...     def scores(self, sample, values, link, thetas, rng):
    ...         for weights in map(sample.reweighting, thetas):
    ...             mean = sample.weight @ (weights * values)
    ...             yield mean + weights * (values - mean)
    """

    kind = "estimator"
    assumption: ClassVar[str] = ""

    @abstractmethod
    def scores(
        self,
        sample: Sample,
        values: Floats,
        link: LinkFunction,
        thetas: Sequence[Theta],
        rng: Generator,
    ) -> Iterable[Floats]:
        """For each θ, each person's score: the estimate plus their influence function.

        The scores' weighted mean is the estimate, and their spread gives its interval. The thetas
        all have the same columns. The link is `logit` for chances and `identity` for amounts.
        """

    def refusal(self, sample: Sample, theta: Theta) -> str:
        """Why it cannot estimate this mean, if it cannot. The core checks overlap itself."""
        return ""

    def caveats(self, frame: pd.DataFrame) -> Iterable[str]:
        """Sentences for the report, on how it reads the columns of the tiers."""
        return ()


KINDS: tuple[type[Plugin], ...] = (Discovery, Model, Mitigation, Similarity, Check, Estimator)
