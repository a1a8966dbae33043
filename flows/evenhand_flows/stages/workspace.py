"""A private copy of the study, for a run that must neither see nor make edits in the original."""

import os
import shutil
from contextlib import closing

from evenhand import StudyError
from evenhand_flows.dvc_internals import dvc_errors
from evenhand_flows.errors import TransientError
from evenhand_flows.home import PARAMS, Home
from evenhand_flows.overrides import Changes, as_yaml, overridden, with_paths
from evenhand_flows.stages.pipeline import Pipeline


def copy_study(home: Home, changes: Changes) -> Pipeline:
    """Copy the inputs as they are now, committed or not, and bring DVC imports up to date.

    The copy uses the study's DVC cache, so what either has computed is not computed again.
    """
    original = Pipeline(home, changes=changes)
    original.check_upstream()
    copy = Home(home.scratch("workspace"))
    shutil.rmtree(copy.folder, ignore_errors=True)
    (copy.folder / ".dvc").mkdir(parents=True)
    for name, file in (original.setup_files() | original.inputs.files()).items():
        (copy.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy.folder / name)
        if os.access(file, os.X_OK):
            (copy.folder / name).chmod(0o755)
    try:
        original.inputs.check_unchanged()
    except StudyError as error:
        raise TransientError(str(error)) from None
    _write_params(home, copy, changes)
    config = original.dvc.config_for_copy(copy.scratch("dvc"))
    original.dvc.close()
    for name, stage in original.stages.items():
        if stage.is_import:
            with dvc_errors(TransientError, f"updating {name}"), closing(copy.dvc(config)) as dvc:
                dvc.update_import(copy.folder / name, stage)
    return Pipeline(copy, config)


def _write_params(home: Home, copy: Home, changes: Changes) -> None:
    """Apply the overrides, and point to the copies of files that are outside the study."""
    params = overridden(copy.params(), changes)
    moved = {}
    for given, inside in home.paths_in_copy(home.study(changes)).items():
        if os.path.normpath(given) != inside and (copy.folder / inside).exists():
            moved[given] = inside
    if changes or moved:
        (copy.folder / PARAMS).write_text(as_yaml(with_paths(params, moved)), encoding="utf-8")
