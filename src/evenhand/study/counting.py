"""Whether a study needs each person, or only how many are alike and the sums of their amounts."""

from collections import defaultdict

from evenhand.study.study import Study

Summable = dict[str, list[float]]
"""The columns of which the mean is enough, and the side of these points on which a number lies."""


def only_counts(study: Study) -> bool:
    """Whether it fits nothing and follows nobody, so that like people can share a row."""
    data = study.data
    return (
        not (study.causal or study.checks or study.similarities)
        and not (data.controls or data.id or data.probable)
        and all(own.recorded and not own.mitigation for own in study.decisions.values())
        and all(system.stages for system in study.systems.values())
    )


def summable(study: Study) -> Summable | None:
    """None if the study needs each person."""
    if not only_counts(study):
        return None
    data, outcome = study.data, study.data.outcome
    points: defaultdict[str, list[float]] = defaultdict(list)
    uses = {(f"data.{key}", column) for key in ("missing", "fill") for column in study.columns}

    def allow(key: str, column: str, *at: object) -> None:
        uses.add((key, column))
        points[column] += [point for point in at if isinstance(point, float)]

    staged = {stage for stages in study.funnels.values() for stage in stages}
    for name, own in study.decisions.items():
        has_mean = own.amount or (own.probability and name not in staged)
        if own.recorded and (has_mean or own.threshold is not None):
            allow(f"decisions.{name}.{own.recorded[0]}", own.recorded[1], own.threshold, 0.0, 1.0)
    if outcome and not outcome.favorable and not (outcome.log and outcome.column in points):
        allow("data.outcome.column", outcome.column, outcome.at_least, 0.0)
    for column, rule in data.protected.items():
        if rule.cuts and not rule.cuts_dates:
            allow("data.protected", column, *rule.cuts)
    exact = {column for key, column in study.named_columns() if (key, column) not in uses}
    return {column: own for column, own in points.items() if column not in exact}
