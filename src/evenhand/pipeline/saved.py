"""Open what a study's last run left in its folder."""

import json
from pathlib import Path
from typing import Any

from evenhand.api.policy import FittedPolicy, check_applicable
from evenhand.api.results import Results
from evenhand.model.errors import StudyError
from evenhand.pipeline import layout
from evenhand.pipeline.resolve import data_path
from evenhand.pipeline.specs import spec_text, stage_specs, stamp
from evenhand.plugins.registry import Registry
from evenhand.results.export import as_csv
from evenhand.runtime.files import read_pickle, sha256
from evenhand.study.loading import parse_sections, parse_study, read_params
from evenhand.systems.fitted import FittedSystems


def load_results(folder: str | Path = ".") -> Results:
    """The results of the study in this folder, as `dvc repro` last wrote them."""
    folder = Path(folder)
    provenance = _read(folder, layout.RESULTS / "provenance.json")
    study = parse_sections(provenance["parameters"], Registry(folder / "plugins"))
    results = Results(study, _read(folder, layout.MEASURED), provenance["data_sha256"])
    if as_csv(results.measures).encode() != (folder / layout.RESULTS / "measures.csv").read_bytes():
        raise StudyError(f"the last run did not finish. Run `dvc repro` in {folder.resolve()}")
    return results


def load_policy(subject: str, folder: str | Path = ".") -> FittedPolicy:
    """A decision or system of the study in this folder. One that is out of date is refused."""
    folder = Path(folder)
    params = read_params(folder / layout.PARAMS)
    study = parse_study(params, Registry(folder / "plugins"))
    check_applicable(subject, study)
    specs = stage_specs(params, study, sha256(data_path(study, folder)))
    texts = {stage: spec_text(spec) for stage, spec in specs}

    def current(stage: str, file: Path) -> Any:
        made_from, value = _read(folder, file)
        if made_from != stamp(stage, study, texts):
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


def _read(folder: Path, file: Path) -> Any:
    if not (path := folder / file).is_file():
        raise StudyError(f"{path} is missing. Run `dvc repro` in {folder.resolve()}")
    return json.loads(path.read_bytes()) if path.suffix == ".json" else read_pickle(path)
