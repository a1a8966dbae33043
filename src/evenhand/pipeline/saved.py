"""Open what a study's last run left in its folder."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evenhand.api.results import Results
from evenhand.model.errors import StudyError
from evenhand.pipeline import layout
from evenhand.pipeline.archived import ArchivedResults
from evenhand.pipeline.fingerprint import core_fingerprint
from evenhand.pipeline.resolve import CHECKED, data_path
from evenhand.pipeline.specs import stage_specs, stamp, withheld_keys
from evenhand.pipeline.stamped import read_stamp, read_stamped
from evenhand.pipeline.watching import edited
from evenhand.plugins.registry import Registry
from evenhand.results.export import as_csv
from evenhand.runtime.files import read_pickle, sha256
from evenhand.study.loading import parse_sections, parse_study, read_params
from evenhand.study.study import Study
from evenhand.systems.fitted import FittedSystems

if TYPE_CHECKING:
    from evenhand.api.policy import FittedPolicy


def load_results(folder: str | Path = ".", *, check: bool = True) -> Results:
    """The results of a study, as its last `dvc repro` or `evenhand run` wrote them.

    They are refused if that run failed, or if the settings, data or plugins have changed since.
    Results that another version wrote are read from the files in `results/`, exactly as they were.

    Parameters
    ----------
    folder : The study's folder, which holds `params.yaml`.
    check : Whether to refuse results that are out of date.

    Examples
    --------
    >>> results = load_results("study")  # doctest: +SKIP
    >>> results.passed  # doctest: +SKIP
    True
    """
    folder = Path(folder)
    provenance = json.loads(_existing(folder, layout.RESULTS / "provenance.json").read_bytes())
    table = _existing(folder, layout.RESULTS / "measures.csv").read_bytes()
    work = (folder / layout.WORK).exists()
    made_by = read_stamp(_existing(folder, layout.MEASURED)) if work else ""
    results: Results
    if made_by.startswith(core_fingerprint()):
        study = parse_sections(provenance["parameters"], Registry(folder / "plugins"))
        results = Results(study, read_pickle(folder / layout.MEASURED), provenance["data_sha256"])
        if as_csv(results.measures).encode() != table:
            raise StudyError(f"the last run did not finish. Run `dvc repro` in {folder.resolve()}")
        stale = check and not _is_current(results, made_by, folder)
    else:
        results, stale = ArchivedResults(folder), check and _is_overtaken(folder)
    if stale:
        raise StudyError(
            "the results are out of date: the last run failed, or the settings, data or plugins "
            f"have changed since. Run `dvc repro` in {folder.resolve()}, or give check=False"
        )
    return results


def _is_current(results: Results, made_by: str, folder: Path) -> bool:
    try:
        study, specs = _present_specs(folder)
    except StudyError:
        return False
    unmeasured = dict(withheld_keys(study))["measure"]
    same = all(getattr(study, key) == getattr(results.study, key) for key in unmeasured)
    return same and made_by == stamp("measure", study, specs)


def _is_overtaken(folder: Path) -> bool:
    """Whether, since another version's results, a run has begun here or an input has changed."""
    inputs, spec = folder / layout.INPUTS, folder / layout.SPECS / "report.json"
    if not inputs.is_file():  # DVC removes it as a run begins; a clone has never had one
        return (folder / CHECKED).is_file()
    begun = json.loads(spec.read_bytes())["code"]["evenhand"] == core_fingerprint()
    return begun or bool(edited(json.loads(inputs.read_bytes()), folder))


def _present_specs(folder: Path) -> tuple[Study, dict[str, str]]:
    params = read_params(folder / layout.PARAMS)
    study = parse_study(params, Registry(folder / "plugins"))
    return study, stage_specs(params, study, sha256(data_path(study, folder)))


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
    from evenhand.api.policy import FittedPolicy, check_applicable

    folder = Path(folder)
    study, specs = _present_specs(folder)
    check_applicable(subject, study)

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
