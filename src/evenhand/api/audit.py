"""A whole study in memory: the same steps as the stages, with no git, DVC or Prefect."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from evenhand.api.results import Results
from evenhand.decisions.decide import decide
from evenhand.discovery.discover import discover
from evenhand.model.people import People
from evenhand.people.counting import read_study_table
from evenhand.people.prepare import prepare
from evenhand.plugins.registry import Registry
from evenhand.results.measuring import measure
from evenhand.runtime.files import sha256
from evenhand.runtime.threads import in_background
from evenhand.study.counting import only_counts
from evenhand.study.loading import parse_study
from evenhand.study.study import Study
from evenhand.systems.compose import compose
from evenhand.tables.columns import check_columns
from evenhand.tables.frames import as_pandas
from evenhand.tables.tally import Tally


def audit(
    frame: Any, study: Mapping[str, Any] | Study, plugins: str | Path | None = None
) -> Results:
    """Run a study on a table in memory, and give its `Results`.

    Parameters
    ----------
    frame : The table, with one row a person: from pandas, polars or Arrow. Or the `Path` of a
        file or a folder of Parquet parts, which may be too long for memory.
    study : A mapping shaped like `params.yaml`, without `data.path`.
    plugins : A folder of plugin files. In a study's folder it defaults to the study's own.

    Examples
    --------
    >>> audit(sample_table(), sample_study()).measures.subject.unique().tolist()
    ['outcome', 'model']
    """
    if not isinstance(study, Study):
        study = parse_study(study, Registry(Path(plugins)) if plugins else None)
    if isinstance(frame, Path):
        data_hash = in_background(sha256, frame)
        return run_study(read_study_table(frame, study), study, data_hash)
    frame = as_pandas(frame)
    check_columns(frame.columns, study.named_columns())
    return run_study(frame, study)


def run_study(
    table: pd.DataFrame | Tally, study: Study, file_hash: Callable[[], str] | None = None
) -> Results:
    with threadpool_limits(1):
        prepared = prepare(table, study, study.columns, counted=only_counts(study))
        graphs = discover(prepared.people, study)
        fitted = {name: decide(prepared, study, name) for name in study.decisions}
        decisions = {name: subject for name, (subject, _) in fitted.items()}
        composed = compose(prepared, study, decisions, lambda name: fitted[name][1])
        measured = measure(prepared, study, graphs, decisions, composed)
    policies = {name: decision for name, (_, decision) in fitted.items()}
    data_hash = file_hash() if file_hash else _hash_of(prepared.people)
    return Results(study, measured, data_hash, (policies, composed.systems))


def _hash_of(people: People) -> str:
    digest = hashlib.sha256(pd.util.hash_pandas_object(people.frame).to_numpy().tobytes())
    for values in (people.outcome, people.count):
        digest.update(b"" if values is None else values.tobytes())
    return digest.hexdigest()
