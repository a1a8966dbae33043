"""Check that DVC makes the plugins' files before the study reads them.

It reads the project's `dvc.yaml` and `dvc.lock` files itself, since DVC is slow to import.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from evenhand.model.errors import StudyError
from evenhand.study.study import Study

PIPELINE = "dvc.yaml"


def check_dependencies(folder: Path, params: Mapping[str, Any], study: Study) -> None:
    """Refuse a file that another stage writes, unless `resolve` depends on that stage."""
    folder = folder.resolve()
    files = [(key, file) for key, plugin in study.plugins() for file in plugin.input_files()]
    root = next((place for place in (folder, *folder.parents) if (place / ".dvc").is_dir()), None)
    if not (files and root and (first := _stages(folder / PIPELINE).get("resolve"))):
        return
    texts = {f"${{{key}}}": text for key, text in _texts(params)}
    listed = [(folder / texts.get(dep, dep)).resolve() for dep in first.get("deps", ())]
    unlisted = [(key, file) for key, file in files if file.path.resolve() not in listed]
    for stage, outputs in _outputs(root) if unlisted else ():
        for key, file in () if _overlap(listed, outputs) else unlisted:
            if _overlap([file.path.resolve()], outputs):
                names = [name for name, text in texts.items() if text == file.name]
                line = next((name for name in names if name.startswith(f"${{{key}")), file.name)
                raise StudyError(
                    f"the stage {stage} writes {file.name}, and DVC may run it only after the "
                    "audit. In the study's dvc.yaml, add this line to the `deps` of `resolve`:\n"
                    f"      - {line}",
                    key,
                )


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text among the parameters, with the name by which `dvc.yaml` refers to it."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _texts(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from _texts(item, f"{key}[{place}]")
    elif isinstance(value, str):
        yield key, value


def _outputs(root: Path) -> Iterator[tuple[str, list[Path]]]:
    """Each stage of the project, with what it writes. The lock file has its templates filled in."""
    for file in _pipelines(root):
        locked = _stages(file.with_suffix(".lock"))
        for name, stage in _stages(file).items():
            stage = stage.get("do", stage)
            written = (out for kind in ("outs", "metrics", "plots") for out in stage.get(kind, ()))
            declared = [out if isinstance(out, str) else next(iter(out)) for out in written]
            runs = {name: declared}
            if any("${" in out for out in declared):
                runs |= {
                    run: [out["path"] for out in entry.get("outs", ())]
                    for run, entry in locked.items()
                    if run.partition("@")[0] == name
                }
            folder = file.parent / stage.get("wdir", ".")
            for run, paths in runs.items():
                yield f"{file.relative_to(root)}:{run}", [(folder / p).resolve() for p in paths]


def _pipelines(root: Path) -> Iterator[Path]:
    """Hidden folders, tracked data, environments and other projects hold none."""
    for place, folders, files in os.walk(root):
        if place != str(root) and (".dvc" in folders or "pyvenv.cfg" in files):
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f[0] != "." and f"{f}.dvc" not in files)
        if PIPELINE in files:
            yield Path(place, PIPELINE)


def _stages(file: Path) -> dict[str, Any]:
    try:
        return dict(YAML(typ="safe").load(file)["stages"])
    except (OSError, YAMLError, KeyError, TypeError):  # DVC itself reports a damaged file
        return {}


def _overlap(paths: Iterable[Path], others: list[Path]) -> bool:
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in paths for b in others)
