"""Open what a study's last run left in its folder."""

import json
from pathlib import Path
from typing import Any

from evenhand.api.policy import FittedPolicy, check_applicable
from evenhand.api.results import Results
from evenhand.model.errors import StudyError
from evenhand.pipeline import layout
from evenhand.pipeline.archived import ArchivedResults
from evenhand.pipeline.fingerprint import core_fingerprint
from evenhand.pipeline.resolve import data_path
from evenhand.pipeline.specs import stage_specs, stamp
from evenhand.pipeline.stamped import read_stamped
from evenhand.plugins.registry import Registry
from evenhand.results.export import as_csv
from evenhand.runtime.files import sha256
from evenhand.study.loading import parse_sections, parse_study, read_params
from evenhand.systems.fitted import FittedSystems


def load_results(folder: str | Path = ".") -> Results:
    """The results of a study, as its last `dvc repro` or `evenhand run` wrote them.

    Results that another version wrote are read from the files in `results/`, exactly as they were.

    Parameters
    ----------
    folder : The study's folder, which holds `params.yaml`.

    Examples
    --------
    >>> results = load_results("study")  # doctest: +SKIP
    >>> results.passed  # doctest: +SKIP
    True
    """
    folder = Path(folder)
    provenance = json.loads(_existing(folder, layout.RESULTS / "provenance.json").read_bytes())
    table = _existing(folder, layout.RESULTS / "measures.csv").read_bytes()
    measured = None
    if (folder / layout.WORK).exists():
        measured = read_stamped(_existing(folder, layout.MEASURED), core_fingerprint())
    if measured is None:
        return ArchivedResults(folder)
    study = parse_sections(provenance["parameters"], Registry(folder / "plugins"))
    results = Results(study, measured, provenance["data_sha256"])
    if as_csv(results.measures).encode() != table:
        raise StudyError(f"the last run did not finish. Run `dvc repro` in {folder.resolve()}")
    return results


def load_policy(subject: str, folder: str | Path = ".") -> FittedPolicy:
    """A fitted decision or system of a study, ready to score new people.

    It is refused if the settings, the data or the code have changed since it was fitted.

    Parameters
    ----------
    subject : The name of a decision or system in `params.yaml`.
    folder : The study's folder.

    Examples
    --------
    >>> policy = load_policy("reject-option", "study")  # doctest: +SKIP
    >>> list(policy.apply(applicants))  # doctest: +SKIP
    ['probability', 'selected']
    """
    folder = Path(folder)
    params = read_params(folder / layout.PARAMS)
    study = parse_study(params, Registry(folder / "plugins"))
    check_applicable(subject, study)
    specs = stage_specs(params, study, sha256(data_path(study, folder)))

    def current(stage: str, file: Path) -> Any:
        if (value := read_stamped(_existing(folder, file), stamp(stage, study, specs))) is None:
            raise StudyError(
                f"{subject!r} is out of date: its settings, data or code have changed since it "
                "was fitted. Run `dvc repro`"
            )
        return value

    systems = (
        FittedSystems()
        if subject in study.decisions
        else current("compose", layout.SYSTEMS).systems
    )
    decisions = {
        name: current(f"decide-{name}", layout.POLICIES / f"{name}.pkl")
        for name in systems.decisions_of(subject)
    }
    return FittedPolicy(subject, decisions, systems, study.seed)


def _existing(folder: Path, file: Path) -> Path:
    if not (path := folder / file).is_file():
        raise StudyError(f"{path} is missing. Run `dvc repro` in {folder.resolve()}")
    return path
