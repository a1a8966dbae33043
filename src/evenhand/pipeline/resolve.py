"""The first stage: check the study before any work, and write each later stage its spec."""

from pathlib import Path

from evenhand.model.errors import StudyError, listing
from evenhand.pipeline.fingerprint import fingerprinted_paths
from evenhand.pipeline.layout import (
    DECISIONS,
    INPUTS,
    PARAMS,
    POLICIES,
    RESULTS,
    SOURCES,
    SPECS,
    WORK,
)
from evenhand.pipeline.specs import stage_specs
from evenhand.pipeline.upstream import check_dependencies
from evenhand.pipeline.watching import hashes, unchanged
from evenhand.runtime.files import sha256, write_atomically, write_json
from evenhand.runtime.outputs import foreign_files
from evenhand.study.loading import parse_study, read_params
from evenhand.study.study import Study

CHECKED = WORK / "checked-columns.json"


def resolve() -> None:
    inputs = hashes([PARAMS])
    params = read_params(PARAMS)
    study = parse_study(params)
    check_dependencies(Path(), params, study)
    _check_results()
    path = data_path(study)
    inputs[str(path)] = sha256(path)
    sources = hashes(fingerprinted_paths(study))
    with unchanged(inputs | sources):
        specs = stage_specs(params, study, inputs[str(path)])
        _check_columns(study, path, specs["prepare"])
    for stage, spec in specs.items():
        write_atomically(SPECS / f"{stage}.json", spec)
    write_json(INPUTS, inputs)
    write_json(SOURCES, sources)
    _clear_leftovers(study)


def data_path(study: Study, folder: Path = Path()) -> Path:
    if not study.data.path:
        raise StudyError("this key is required", "data.path")
    if not (path := folder / study.data.path).exists():
        raise StudyError(f"there is no file {study.data.path!r}", "data.path")
    return path


def _check_results() -> None:
    if foreign := foreign_files(RESULTS):
        raise StudyError(
            f"{RESULTS} has {listing(foreign)}, which Evenhand did not write, or which someone has "
            "edited since. DVC would delete it to run the report. Move it elsewhere or delete it, "
            "and run again"
        )


def _check_columns(study: Study, path: Path, spec: str) -> None:
    """Check the named columns against the header, unless this spec has passed before."""
    if CHECKED.is_file() and CHECKED.read_text() == spec:
        return
    from evenhand.tables.columns import check_columns
    from evenhand.tables.reading import read_header

    check_columns(read_header(path, study.data), study.named_columns())
    write_atomically(CHECKED, spec)


def _clear_leftovers(study: Study) -> None:
    """Delete the outputs of removed decisions. A placeholder stops DVC's empty-folder warning."""
    current = {f"{name}.pkl" for name in study.decisions}
    for folder in (DECISIONS, POLICIES):
        folder.mkdir(exist_ok=True)
        for file in folder.iterdir():
            if file.name not in current:
                file.unlink()
        if not current:
            (folder / "none").touch()
