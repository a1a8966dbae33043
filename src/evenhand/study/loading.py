"""Turn `params.yaml`, or a mapping of the same shape, into a checked study."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from evenhand.model.errors import StudyError
from evenhand.plugins.registry import Registry
from evenhand.study.consistency import check_study
from evenhand.study.study import Study

PLAIN = str | int | float | None
PLAIN_WORDS = {
    "tuple_type": "it should be a list",
    "dict_type": "it should be a mapping",
    "model_type": "it should be a mapping",
}


def read_params(path: str | Path) -> dict[str, Any]:
    """Read a study's settings as YAML 1.2, as DVC does: `no` is a word and `1e-3` a number.

    Parameters
    ----------
    path : The file, usually `params.yaml`.

    Examples
    --------
    >>> read_params("params.yaml")["seed"]  # doctest: +SKIP
    7
    """
    try:
        params = YAML(typ="safe").load(Path(path))
    except FileNotFoundError:
        raise StudyError(f"there is no {path} here. Start a study with `evenhand init`") from None
    except YAMLError as error:
        raise StudyError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(params, dict):
        raise StudyError(f"{path} should hold keys such as `data` and `decisions`")
    _refuse_what_dvc_reads_otherwise(params)
    return params


def _refuse_what_dvc_reads_otherwise(value: Any, *steps: str) -> None:
    """DVC drops a key that is not text, so that decision gets no stage, and it fails on a date."""
    key = ".".join(steps)
    if isinstance(value, dict):
        spelt = [name if isinstance(name, str) else json.dumps(name, default=str) for name in value]
        for name, text in zip(value, spelt, strict=True):
            if not isinstance(name, str) and (key == "decisions" or not isinstance(name, PLAIN)):
                raise StudyError(f"the name {name} is not read as text. Put it in quotes", key)
            if spelt.count(text) > 1:
                raise StudyError(f"{text} is given twice, with and without quotes", key)
            _refuse_what_dvc_reads_otherwise(value[name], *steps, text)
    elif isinstance(value, list):
        for item in value:
            _refuse_what_dvc_reads_otherwise(item, *steps)
    elif not isinstance(value, PLAIN):
        raise StudyError(
            f"DVC cannot read the {type(value).__name__} {value}. Put it in quotes", key
        )


def parse_study(params: Mapping[str, Any], registry: Registry | None = None) -> Study:
    """Validate every key, plugin and cross-reference. The columns are checked with the table."""
    if not isinstance(params, Mapping):
        raise StudyError(
            f"a study is a mapping shaped like params.yaml, not {params!r}. "
            "`evenhand.read_params` reads one from a file"
        )
    study = parse_sections(params, registry or Registry.here())
    check_study(study)
    return study


def parse_sections(params: Mapping[str, Any], registry: Registry) -> Study:
    """Validate each section alone, as for the part of a study that one stage reads."""
    given = {key: value for key, value in params.items() if value is not None}
    try:
        return Study.model_validate(given, context=registry)
    except ValidationError as error:
        raise _as_study_error(error.errors()[0]) from None


def _as_study_error(error: ErrorDetails) -> StudyError:
    steps = [str(step) for step in error["loc"] if step != "[key]"]
    if steps[:3] == ["causal", "discovery", "0"]:  # one method is usually written with no list
        del steps[2]
    if error["type"] == "value_error":
        fault = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        fault = "this key is required"
    else:
        expected = PLAIN_WORDS.get(error["type"], error["msg"].replace("Input", "it"))
        fault = f"{expected}, not {error['input']!r}"
    return StudyError(fault, ".".join(steps))
