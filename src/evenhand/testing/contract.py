"""The contract that every plugin keeps, as trials."""

import copy
import pickle
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar, get_args

import cloudpickle
import numpy as np
import pandas as pd

from evenhand.decisions.decide import context_for, learner_for
from evenhand.discovery.discover import graph_inputs
from evenhand.individual.similarities import fit_similarities
from evenhand.model.arrays import Floats
from evenhand.model.encoding import is_nominal
from evenhand.model.errors import StudyError
from evenhand.model.glm import LinkFunction
from evenhand.model.people import UNKNOWN, People
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Sample
from evenhand.people.prepare import Prepared, prepare
from evenhand.plugins import kinds
from evenhand.plugins.boundary import checked_chances, checked_scores, label
from evenhand.plugins.graphs import checked_graph
from evenhand.results.measuring import checked_row, run_check
from evenhand.runtime.randomness import stream
from evenhand.study.decisions import Decision
from evenhand.study.loading import parse_study
from evenhand.study.study import Study
from evenhand.tables.columns import check_columns
from evenhand.testing.imports import heavy_imports
from evenhand.testing.known_effects import CROSSED, TOTAL, exact_scores, known_table, known_values
from evenhand.testing.sample import numeric_sample, sample_study, sample_table

FittedPlugin = Callable[[People], Any]
Output = TypeVar("Output")
TOLERANCE = 1e-6
LEAST_ERROR = 0.85
"""An estimator's standard error must be this share of the efficient one, or more."""
RUNS = "runs on the sample"


class Breach(AssertionError):
    """A plugin broke its contract.

    Parameters
    ----------
    message : It names the plugin, the clause and the cause.
    clause : The clause that was broken.

    Examples
    --------
    >>> issubclass(Breach, AssertionError)  # so a test fails with it
    True
    """

    def __init__(self, message: str, clause: str = "") -> None:
        super().__init__(message)
        self.clause = clause


def check_plugin(
    plugin: kinds.Plugin | type[kinds.Plugin],
    table: pd.DataFrame | None = None,
    study: Mapping[str, Any] | None = None,
) -> None:
    """Raise `Breach` for the first clause of the contract that the plugin breaks.

    Parameters
    ----------
    plugin : An instance, or a class, which is tried with its default options.
    table, study : By default `sample_table()` and `sample_study()`; or a table of numbers, for a
        discovery method that refuses labels. The study's first decision must be a model.

    Examples
    --------
    >>> from evenhand import Model, Registry
    >>> check_plugin(Registry().find(Model, "logistic"))
    """
    plugin = plugin() if isinstance(plugin, type) else plugin
    try:
        _try(plugin, sample_table() if table is None else table, study or sample_study())
    except Breach as breach:
        refused = isinstance(breach.__cause__, StudyError) and breach.clause == RUNS
        if not (refused and isinstance(plugin, kinds.Discovery) and table is None and not study):
            raise
        _try(plugin, *numeric_sample())


def _try(plugin: kinds.Plugin, table: pd.DataFrame, study: Mapping[str, Any]) -> None:
    parsed = parse_study(study)
    named = [*parsed.named_columns(), *((label(plugin), column) for column in plugin.columns())]
    check_columns(table.columns, named)
    trial = Trial(plugin, prepare(table, parsed, {column for _, column in named}), parsed)
    with trial.clause("no heavy import at registration"):
        heavy = heavy_imports(type(plugin))
        assert not heavy, f"its module imports {', '.join(heavy)}; import that inside the method"
    if isinstance(plugin, kinds.Discovery):
        trial.try_discovery(plugin)
    elif isinstance(plugin, kinds.Check):
        trial.try_check(plugin)
    elif isinstance(plugin, kinds.Estimator):
        trial.try_estimator(plugin)
    else:
        trial.try_scoring()


class Trial:
    def __init__(self, plugin: kinds.Plugin, prepared: Prepared, study: Study) -> None:
        self.plugin, self.prepared, self.study = plugin, prepared, study
        training = prepared.training(study)
        self.training = training.take(~np.isnan(training.labels))
        self.new = prepared.measured(study)

    @property
    def decision(self) -> Decision:
        return next(iter(self.study.decisions.values()))

    @contextmanager
    def clause(self, name: str) -> Iterator[None]:
        try:
            yield
        except Breach:
            raise
        except Exception as error:
            reason = str(error) or type(error).__name__
            raise Breach(f"{label(self.plugin)} breaks '{name}': {reason}", name) from error

    def guarded(self, call: Callable[..., Output], *inputs: Any) -> Output:
        """Call the plugin on copies, and see that it changes neither them nor global state."""
        random.random(), np.random.random()  # noqa: NPY002 - so that reseeding shows too
        given, generators, modules = copy.deepcopy(inputs), _global_generators(), len(sys.modules)
        output = call(*given)
        with self.clause("inputs unchanged"):
            assert _same(given, inputs), "it changed what it was given"
        with self.clause("same seed, same result"):
            imported = len(sys.modules) > modules  # a library may draw as it loads
            assert imported or _global_generators() == generators, "it uses a global generator"
        return output

    def try_discovery(self, method: kinds.Discovery) -> None:
        people, knowledge = graph_inputs(self.prepared.people, self.study)

        def edges(people: People) -> set[Any]:
            graph = self.guarded(lambda p: method.discover(p, knowledge, stream(0)), people)
            with self.clause("tiers kept"):
                return set(checked_graph(method, graph, knowledge).edges)

        self.try_repeating(edges, people)
        with self.clause("no dependence on column order"):
            flipped = replace(people, frame=people.frame.iloc[:, ::-1])
            assert edges(flipped) == edges(people), "the graph changed"

    def try_check(self, check: kinds.Check) -> None:
        score = learner_for(self.training, self.study, self.decision).fit(self.training)

        def estimates(people: People) -> Any:
            rows = self.guarded(
                lambda p, own: run_check(check, p, own, own.copy(), stream(0)),
                people,
                score(people),
            )
            with self.clause("rows of measures"):
                rows = [checked_row(check, row) for row in rows]
            return {(row.measure, row.attribute, row.group): row.estimate for row in rows}

        self.try_repeating(estimates, self.new)

    def try_estimator(self, estimator: kinds.Estimator) -> None:
        def scores(sample: Sample, values: Floats, link: LinkFunction, thetas: list[Theta]) -> Any:
            output = self.guarded(
                lambda s, y: list(estimator.scores(s, y, link, thetas, stream(0))),
                replace(sample),  # with nothing cached, so that it can be copied
                values,
            )
            with self.clause("a finite score for each person"):
                return checked_scores(estimator, output, thetas, len(values))

        people, groups = self.training, next(iter(self.training.groups.values()))
        sample = Sample(people.frame, groups.codes != groups.reference, people.weight)
        covariate, *mediators = self.study.features_of(self.decision)
        theta = Theta((covariate,), tuple(sorted(mediators)), True, not mediators)
        with self.clause(RUNS):
            first, second = (scores(sample, people.labels, "logit", [theta]) for _ in range(2))
        with self.clause("same seed, same result"):
            assert _same(first, second), "a second run gave another result"

        table, sample = known_table()
        for link, thetas in product(get_args(LinkFunction), (TOTAL, CROSSED)):
            values = known_values(table, link)
            with self.clause(RUNS):
                given = scores(sample, values, link, thetas)
            for theta in thetas:
                mean, error = _mean_and_error(given[theta], sample.weight)
                truth = exact_scores(table, values, theta)
                exact, efficient = _mean_and_error(truth, sample.weight)
                with self.clause("known effects"):
                    assert abs(mean - exact) < efficient, f"{theta} is {exact:.4f}, not {mean:.4f}"
                with self.clause("honest intervals"):
                    assert error > LEAST_ERROR * efficient, (
                        f"the standard error of {theta} is about {efficient:.4f}, not {error:.4f}"
                    )

    def try_repeating(self, result: Callable[[People], Any], people: People) -> None:
        with self.clause(RUNS):
            first = result(people)
        with self.clause("same seed, same result"):
            assert _same(result(people), first), "a second run gave another result"
        with self.clause("no dependence on row order"):
            shuffled = people.take(stream(0).permutation(len(people)))
            assert _same(result(shuffled), first, TOLERANCE), "shuffled rows gave another result"

    def try_scoring(self) -> None:
        """Models, mitigations and similarities: fitted once, then applied to new people."""
        people = self.new.without_outcome()
        with self.clause(RUNS):
            fitted = self.fit()
            first = self.score(fitted, people)
        with self.clause("same seed, same result"):
            assert _same(self.score(fitted, people), first), "scoring twice gave two results"
            assert _same(self.score(self.fit(), people), first), "fitting twice gave two results"
        with self.clause("no dependence on row order"):
            order = stream(0).permutation(len(people))
            shuffled = self.score(fitted, people.take(order))
            assert _same(shuffled, first[order], TOLERANCE), "shuffled rows gave another result"
        with self.clause("no dependence on the batch"):
            for rows in (order[:1], order[1:2], order[:40]):
                alone = self.score(fitted, people.take(rows))
                assert _same(alone, first[rows], TOLERANCE), "fewer rows gave another result"
        with self.clause("unseen categories"):
            others = self.score(fitted, _with_unseen_category(people))[1:]
            assert _same(others, first[1:], TOLERANCE), "one new category moved other people"
        if isinstance(self.plugin, kinds.Mitigation):
            with self.clause("a blank group is decided on its merits"):
                blank = self.score(fitted, _with_blank_groups(people))
                for end in (0, 1):
                    assert (blank != end).any() or (first == end).all(), f"all of them get {end}"
        with self.clause("save and load"):
            loaded = pickle.loads(cloudpickle.dumps(fitted))
            assert _same(self.score(loaded, people), first), "the loaded copy gave another result"

    def fit(self) -> FittedPlugin:
        plugin, people, study = self.plugin, self.training, self.study
        if isinstance(plugin, kinds.Model):
            features = list(study.features_of(self.decision))
            inputs = people.frame[features], people.labels, people.weight
            predict = self.guarded(lambda x, y, w: plugin.fit(x, y, w, stream(0)), *inputs)
            return lambda people: predict(people.frame[features])
        if isinstance(plugin, kinds.Mitigation):
            model = learner_for(people, study, self.decision)
            context = context_for(self.prepared, study, self.decision, plugin, "decision")
            return self.guarded(lambda p: plugin.fit(p, model, context, stream(0)), people)
        alone = study.model_copy(update={"similarities": {"tried": plugin}})
        return self.guarded(lambda p: fit_similarities(p, alone)["tried"].points, people)

    def score(self, fitted: FittedPlugin, people: People) -> Floats:
        output = self.guarded(fitted, people)
        if isinstance(self.plugin, kinds.Similarity):
            with self.clause("a finite point for each person"):
                points = np.asarray(output, dtype=np.float64)
                assert points.shape[:-1] == (len(people),), f"the points have shape {points.shape}"
                assert np.isfinite(points).all(), "some points are not finite"
                return points
        with self.clause("chances within [0, 1]"):
            return checked_chances(self.plugin, output, len(people))


def _mean_and_error(scores: Floats, weight: Floats) -> tuple[float, float]:
    mean = float(weight @ scores)
    return mean, float(np.linalg.norm(weight * (scores - mean)))


def _with_unseen_category(people: People) -> People:
    """The first person gets a new level in each unprotected nominal column, listed first."""
    frame = people.frame.copy()
    for name in frame.columns.difference(list(people.groups)):
        if is_nominal(frame[name]):
            levels = ["(unseen)", *frame[name].cat.categories]
            frame[name] = pd.Categorical([levels[0], *frame[name].iloc[1:]], levels)
    return replace(people, frame=frame)


def _with_blank_groups(people: People) -> People:
    everyone = np.ones(len(people), dtype=bool)
    blanks = {c: people.frame[c].mask(everyone) for g in people.groups.values() for c in g.columns}
    codes = np.full(len(people), UNKNOWN)
    groups = {name: replace(own, codes=codes) for name, own in people.groups.items()}
    return replace(people, frame=people.frame.assign(**blanks), groups=groups)


def _same(a: Any, b: Any, tolerance: float = 0) -> bool:
    if isinstance(a, pd.DataFrame):
        return bool(a.equals(b))
    if isinstance(a, np.ndarray | float):
        same_shape = np.shape(a) == np.shape(b)
        return same_shape and bool(np.allclose(a, b, tolerance, tolerance, equal_nan=True))
    if isinstance(a, tuple):
        return len(a) == len(b) and all(_same(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key], tolerance) for key in a)
    if hasattr(a, "__dataclass_fields__"):
        return all(_same(getattr(a, f), getattr(b, f)) for f in a.__dataclass_fields__)
    return bool(a == b)


def _global_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
