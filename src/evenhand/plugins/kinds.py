"""The five kinds of plugin. Each is a frozen model of its options, with one method.

A plugin imports heavy libraries inside that method, and takes all its randomness from `rng`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from evenhand.model.settings import Settings

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand.model.arrays import Floats
    from evenhand.model.graph import Graph, Knowledge
    from evenhand.model.measure import Measure
    from evenhand.model.metric import Metric
    from evenhand.model.people import People
    from evenhand.plugins.context import Context, Learner

Predictor = Callable[["pd.DataFrame"], "Floats"]
"""Features in, each row's probability of the favourable outcome out."""

Policy = Callable[["People"], "Floats"]
"""People in, without their outcome; each one's chance of the favourable result out."""


class Plugin(Settings):
    kind: ClassVar[str]
    name: ClassVar[str]
    requires: ClassVar[tuple[str, ...]] = ()
    """Optional distributions that the method imports, by the names that pip knows."""

    def columns(self) -> Iterable[str]:
        """The columns that the options name, so that the study checks and loads them."""
        return ()


class Discovery(Plugin):
    kind = "discovery"
    trusted: ClassVar[bool] = False
    """Whether a missing edge is knowledge, as in an expert's graph, and not a weak test."""

    @abstractmethod
    def discover(self, people: People, knowledge: Knowledge, rng: Generator) -> Graph:
        """Find a graph over the columns of `people.frame` that keeps to the knowledge."""


class Model(Plugin):
    kind = "model"

    @abstractmethod
    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        """Learn the probability that the outcome, which is 0 or 1, is 1."""


class Mitigation(Plugin):
    kind = "mitigation"
    needs: ClassVar[tuple[Literal["graph", "similarities"], ...]] = ()
    """The parts of the context that it reads; a change to one of them refits it."""
    trains: ClassVar[bool] = False
    """Whether it must train a model, and so cannot work on a recorded score."""
    needs_outcome: ClassVar[bool] = True

    @abstractmethod
    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        """Build a fairer policy from the training people."""


class Similarity(Plugin):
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
    kind = "check"

    @abstractmethod
    def check(self, people: People, chances: Floats, rng: Generator) -> Iterable[Measure]:
        """Measure one subject's chances."""


KINDS: tuple[type[Plugin], ...] = (Discovery, Model, Mitigation, Similarity, Check)
