"""A whole study in memory: the same steps as the stages, with no git, DVC or Prefect."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.api.results import Results
from evenhand.decisions.decide import decide
from evenhand.discovery.discover import discover
from evenhand.people.prepare import prepare
from evenhand.plugins.registry import Registry
from evenhand.results.measuring import measure
from evenhand.study.loading import parse_study
from evenhand.study.study import Study
from evenhand.systems.compose import compose
from evenhand.tables.columns import check_columns
from evenhand.tables.frames import as_pandas


def audit(
    frame: Any, study: Mapping[str, Any] | Study, plugins: str | Path | None = None
) -> Results:
    """Run a study on a table in memory, and give its `Results`.

    Parameters
    ----------
    frame : The table, with one row a person: from pandas, polars or Arrow.
    study : A mapping shaped like `params.yaml`, without `data.path`.
    plugins : A folder of plugin files. In a study's folder it defaults to the study's own.

    Examples
    --------
    >>> audit(sample_table(), sample_study()).measures.subject.unique().tolist()
    ['outcome', 'model']
    """
    frame = as_pandas(frame)
    if not isinstance(study, Study):
        study = parse_study(study, Registry(Path(plugins)) if plugins else None)
    check_columns(frame.columns, study.named_columns())
    with threadpool_limits(1):
        prepared = prepare(frame, study, study.columns)
        graphs = discover(prepared.people, study)
        fitted = {name: decide(prepared, study, name) for name in study.decisions}
        decisions = {name: subject for name, (subject, _) in fitted.items()}
        composed = compose(prepared, study, decisions, lambda name: fitted[name][1])
        measured = measure(prepared, study, graphs, decisions, composed)
    people = prepared.people
    digest = sha256(pd.util.hash_pandas_object(people.frame).to_numpy().tobytes())
    digest.update(b"" if people.outcome is None else people.outcome.tobytes())
    policies = {name: decision for name, (_, decision) in fitted.items()}
    return Results(study, measured, digest.hexdigest(), (policies, composed.systems))
