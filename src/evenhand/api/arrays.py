"""Group measures straight from arrays, for a notebook."""

from collections.abc import Callable, Iterator, Mapping
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from evenhand.decisions.decide import decide
from evenhand.groups.rows import group_measures
from evenhand.model.arrays import Floats, Ints
from evenhand.model.catalogue import definition_of
from evenhand.model.errors import StudyError
from evenhand.model.intervals import LEVEL
from evenhand.model.measure import Measure
from evenhand.model.people import People
from evenhand.people.prepare import prepare
from evenhand.results.export import as_frame
from evenhand.results.withholding import withhold
from evenhand.runtime.randomness import stream
from evenhand.study.loading import parse_study
from evenhand.tables.frames import as_pandas

RESAMPLES = 1000
SHOWN = ["attribute", "group", "measure", "estimate", "low", "high", "versus", "p_value", "note"]


def measure_groups(
    y_true: Any,
    y_pred: Any,
    groups: Any,
    *,
    metrics: Mapping[str, Callable[..., float]] | None = None,
    favorable: Any = True,
    reference: Mapping[str, Any] | None = None,
    sample_weight: Any = None,
    min_group: int = 5,
    seed: int = 7,
) -> pd.DataFrame:
    """Every group measure of some predictions, with 95% intervals, as a table.

    Parameters
    ----------
    y_true, y_pred : Labels, or else amounts, matched by position. `y_true` may be None.
    groups : One value a person; or a table or a mapping, with a column for each attribute.
    metrics : By name, your own functions of `y_true` and `y_pred`. Each gets a bootstrap interval,
        and a row `NAME_difference` against the reference group.
    favorable : The favourable label, or a list of them. True also matches 1 and yes.
    reference : By attribute, the group to compare with; by default the largest.
    sample_weight : Survey weights. Your functions get them under the same name.
    min_group, seed : As in a study.

    Examples
    --------
    >>> found = measure_groups([1, 0] * 10, [1, 0, 1, 1] * 5, ["a"] * 12 + ["b"] * 8)
    >>> found.query("measure == 'accuracy'").estimate.tolist()
    [0.75, 0.75, 0.75]
    """
    attributes = _attributes(groups)
    given = {"y_true": y_true, "y_pred": y_pred, "sample_weight": sample_weight}
    arrays = {name: np.asarray(own) for name, own in given.items() if own is not None}
    for name, array in arrays.items():
        if array.shape != (len(attributes),):
            shapes = f"one value for each of {len(attributes):,} people, not {array.shape}"
            raise StudyError(f"give {shapes}", name)
    table = attributes.assign(**arrays)
    scale = "y_pred" if y_true is None else "y_true"
    is_amount = is_numeric_dtype(table[scale]) and table[scale].nunique() > 2
    if not is_amount and is_numeric_dtype(table.y_pred) and (table.y_pred.dropna() % 1).any():
        raise StudyError("give decisions, such as `scores >= 0.5`, and not scores", "y_pred")
    rule = {} if is_amount else {"favorable": np.atleast_1d(favorable).tolist()}
    data = {
        "outcome": None if y_true is None else {"column": "y_true", **rule},
        "protected": dict.fromkeys(attributes.columns)
        | {name: {"reference": label} for name, label in (reference or {}).items()},
        "weight": None if sample_weight is None else "sample_weight",
        "min_group": min_group,
    }
    decision = {"amount" if is_amount else "column": "y_pred", **rule}
    study = parse_study({"data": data, "decisions": {"y_pred": decision}})
    prepared = prepare(table, study, study.columns)
    people, subject = prepared.people, decide(prepared, study, "y_pred")[0]
    rows = list(group_measures(people, subject, study.data))
    complete = people.take(
        table[list(arrays)].notna().all(axis=1).to_numpy()[people.frame.index - 1]
    )
    for name, function in (metrics or {}).items():
        if definition_of(name):
            raise StudyError(f"{name!r} is a built-in measure. Give yours another name", "metrics")
        rows += _bootstrapped(name, _on_rows(function, arrays), complete, min_group, seed)
    return as_frame(withhold(rows, [(subject, people)], min_group))[SHOWN]


def _attributes(groups: Any) -> pd.DataFrame:
    if isinstance(groups, Mapping):
        return pd.DataFrame({str(name): np.asarray(own) for name, own in groups.items()})
    if hasattr(groups, "columns"):
        return as_pandas(groups).rename(columns=str).reset_index(drop=True)
    if np.ndim(groups) != 1:
        raise StudyError("give one value a person, or a table or a mapping of columns", "groups")
    return pd.DataFrame({str(getattr(groups, "name", None) or "group"): list(groups)})


def _on_rows(function: Callable[..., float], arrays: Mapping[str, Any]) -> Callable[[Ints], float]:
    def value(rows: Ints) -> float:
        own = {name: array[rows] for name, array in arrays.items()}
        return float(function(own.pop("y_true", None), own.pop("y_pred"), **own))

    return value


def _bootstrapped(
    name: str, value: Callable[[Ints], float], people: People, fewest: int, seed: int
) -> Iterator[Measure]:
    """Percentile intervals, from resampling the people of each group."""
    positions, rng = people.frame.index.to_numpy() - 1, stream(seed, "bootstrap", name)

    def resampled(rows: Ints) -> Floats:
        """The value on these rows, then on each resample."""
        if len(rows) < fewest:
            return np.full(RESAMPLES + 1, nan)
        return np.array(
            [value(rows), *(value(rng.choice(rows, len(rows))) for _ in range(RESAMPLES))]
        )

    yield _row(name, resampled(positions))
    for attribute, groups in people.groups.items():
        values = [resampled(positions[groups.codes == code]) for code in range(len(groups.labels))]
        for code, group in enumerate(groups.labels):
            yield _row(name, values[code])._replace(attribute=attribute, group=group)
            if code != groups.reference:
                gap = _row(f"{name}_difference", values[code] - values[groups.reference])
                yield gap._replace(
                    attribute=attribute, group=group, versus=groups.labels[groups.reference]
                )


def _row(name: str, values: Floats) -> Measure:
    estimate, draws = values[0], values[1:]
    if np.isnan(estimate):
        return Measure(name, note="it has no value for these people")
    if not np.isfinite(draws).all() or not np.ptp(draws):
        return Measure(name, estimate, note="no interval: resamples give one value, or none")
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Measure(name, estimate, low, high)
