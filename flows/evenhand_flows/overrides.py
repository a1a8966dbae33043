"""Change some of a study's parameters for one run or one cell of a sweep."""

import json
import re
from collections.abc import Mapping, Sequence
from io import StringIO
from itertools import combinations
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from evenhand import StudyError
from evenhand.host import unknown

WHERE = "data.where."
Changes = dict[str, Any]
"""New values by dotted key, such as `causal.discovery.alpha`."""


class Overrides(BaseModel):
    """Changes to params.yaml for this run alone. What is left empty keeps the study's value."""

    model_config = ConfigDict(extra="forbid")

    seed: int | None = Field(None, ge=0, description="The seed of every random choice.")
    holdout: float | None = Field(
        None, gt=0, lt=1, description="The share of people kept from training."
    )
    discovery: Literal["pc", "fci", "ges", "boss", "lingam"] | None = Field(
        None, description="The method that finds the causal graph, with its default options."
    )
    estimator: Literal["robust", "regression"] | None = Field(
        None, description="The estimator of the path effects."
    )
    other: list[str] = Field(
        default_factory=list,
        description="Any other parameter as KEY=VALUE, such as gates.four_fifths.min=0.9. "
        "VALUE is YAML.",
    )

    def changes(self) -> Changes:
        named = {
            "seed": self.seed,
            "data.holdout": self.holdout,
            "causal.discovery": self.discovery and {"use": self.discovery},
            "causal.estimator": self.estimator and {"use": self.estimator},
        }
        changes = [(key, value) for key, value in named.items() if value is not None]
        changes += [(key, read_value(key, text)) for key, text in map(split_setting, self.other)]
        refuse_repeats([key for key, _ in changes])
        return dict(changes)


def refuse_repeats(keys: Sequence[str]) -> None:
    """A later key may refine an earlier one, but must not undo it."""
    for earlier, later in combinations(keys, 2):
        if f"{earlier}.".startswith(f"{later}."):
            how = "twice" if earlier == later else f"and then replaced by {later}"
            raise StudyError(f"{earlier}: it is set {how}. Give it once")


def split_setting(setting: str) -> tuple[str, str]:
    key, equals, text = setting.partition("=")
    if not equals or not key:
        raise StudyError(f"write a setting as KEY=VALUE, as in seed=3, not {setting!r}")
    return key.strip(), text


def read_value(key: str, text: str) -> Any:
    try:
        return _plain(YAML(typ="safe").load(text))
    except YAMLError:
        raise StudyError(f"{text!r} is not valid YAML", key) from None


def overridden(params: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    """A copy of the parameters with these changes. It reads the same file as the study does."""
    changed: dict[str, Any] = _plain(params)
    for key, value in changes.items():
        _assign(changed, key, _plain(value), key)
    if _data_path(changed) != _data_path(params):
        raise StudyError("a run cannot override it. Change it in params.yaml", "data.path")
    if others := _model_files(changed) - _model_files(params):
        raise StudyError(
            f"a run cannot name another model file, such as {min(others)}, since loading one runs "
            "its code. Change it in params.yaml"
        )
    return changed


def as_yaml(params: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(params, text)
    return text.getvalue()


def describe(changes: Changes) -> str:
    return ", ".join(f"{key}={as_word(value)}" for key, value in changes.items())


def as_word(value: Any) -> str:
    """A value for a label: a plugin with no options is its name."""
    if isinstance(value, dict) and list(value) == ["use"]:
        value = value["use"]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _assign(section: Any, path: str, value: Any, key: str) -> None:
    if isinstance(section, list):
        places = {str(index): index for index in range(len(section))}
        step, _, rest = path.partition(".")
        if step not in places:
            raise StudyError(unknown("position in the list", step, places), key)
        place: Any = places[step]
    elif isinstance(section, dict):
        # A column's name may have dots in it.
        known = [name for name in section if re.match(rf"{re.escape(name)}(\.|$)", path)]
        new = path if key == WHERE + path else path.partition(".")[0]
        place = max(known, key=len, default=new)
        rest = path[len(place) + 1 :]
        if rest and section.get(place) is None:
            section[place] = {}
    else:
        raise StudyError(f"{section!r} has no key {path!r}", key)
    if rest:
        _assign(section[place], rest, value, key)
    else:
        section[place] = value


def _data_path(params: Mapping[str, Any]) -> object:
    data = params.get("data")
    return data.get("path") if isinstance(data, Mapping) else None


def _model_files(params: Mapping[str, Any]) -> set[str]:
    decisions = params.get("decisions")
    chosen = decisions.values() if isinstance(decisions, Mapping) else ()
    models = (decision.get("model") for decision in chosen if isinstance(decision, Mapping))
    return {repr(own["path"]) for own in models if isinstance(own, Mapping) and "path" in own}


def _plain(value: Any) -> Any:
    """A copy in which no two keys share an object, as they do after a YAML alias."""
    return json.loads(json.dumps(value, default=str))


def with_paths(value: Any, paths: dict[str, str]) -> Any:
    """The parameters, with these paths in place of the old."""
    if isinstance(value, dict):
        return {key: with_paths(item, paths) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, paths) for item in value]
    return paths.get(value, value)
