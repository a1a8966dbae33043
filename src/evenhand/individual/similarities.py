"""Fit a study's similarity plugins."""

from collections.abc import Iterable
from dataclasses import replace

from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError
from evenhand.model.inputs import as_points
from evenhand.model.metric import Metric
from evenhand.model.people import People
from evenhand.plugins.boundary import calling
from evenhand.plugins.kinds import Similarity
from evenhand.runtime.randomness import stream
from evenhand.study.study import Study


def fit_similarities(
    people: People, study: Study, names: Iterable[str] | None = None
) -> dict[str, Metric]:
    """Each similarity sees, as the people's `features`, the columns that its `over` picks."""
    chosen = study.similarities if names is None else names
    return {name: _fit(study.similarities[name], people, study) for name in chosen}


def _fit(similarity: Similarity, people: People, study: Study) -> Metric:
    with calling(similarity):
        columns = _accepted(study) if similarity.over == "accepted" else people.features
        features = tuple(column for column in columns if column not in study.data.protected)
        rng = stream(study.seed, "similarity")
        metric = similarity.fit(replace(people, features=features), rng)
        if not isinstance(metric, Metric):
            raise StudyError(f"it must return a Metric, not a {type(metric).__name__}")

    def points(people: People) -> Floats:
        with calling(similarity):
            given = metric.points(people.without_outcome())
            return as_points(given, metric.norm, metric.caps, len(people))[0]

    return replace(metric, points=points, budget=similarity.budget)


def _accepted(study: Study) -> list[str]:
    """The columns that come no later than every protected one, and the explaining columns."""
    if not study.causal:
        raise StudyError("`over: accepted` needs the study's causal section")
    covariates: list[str] = []
    for tier in study.causal.tiers:
        covariates += tier
        if any(column in study.data.protected for column in tier):
            break
    return list(dict.fromkeys([*covariates, *study.causal.explaining]))
