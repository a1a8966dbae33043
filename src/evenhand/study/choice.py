"""`{use: NAME, ...}`: a setting whose value is a plugin, built from its options."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from evenhand.model.errors import PluginError
from evenhand.model.settings import error_at
from evenhand.plugins import kinds
from evenhand.plugins.kinds import Plugin


def chosen(kind: type[Plugin]) -> GetPydanticSchema:
    """Marks a field as a choice of plugin. Validation takes the registry as its context."""
    build, dump = partial(_build, kind), core_schema.plain_serializer_function_ser_schema(as_choice)
    return GetPydanticSchema(
        lambda *_: core_schema.with_info_plain_validator_function(build, serialization=dump),
        lambda *_: {"x-plugin": kind.kind},
    )


def _build(kind: type[Plugin], given: Any, info: core_schema.ValidationInfo) -> Plugin:
    if isinstance(given, kind):
        return given
    if kind is kinds.Model and hasattr(given, "predict"):
        given = {"use": "fitted", "estimator": given}
    if not isinstance(given, Mapping) or "use" not in given:
        name = given if isinstance(given, str) else "NAME"
        raise ValueError(f"choose {kind.indefinite()} as {{use: {name}}}, not {given!r}")
    assert info.context is not None
    try:
        plugin: type[Plugin] = info.context.find(kind, given["use"])
    except PluginError as error:
        raise error_at("use", str(error)) from None
    options = {key: value for key, value in given.items() if key != "use"}
    return plugin.model_validate(options, context=info.context)


def as_choice(plugin: Plugin) -> dict[str, Any]:
    return {"use": plugin.name, **plugin.model_dump(mode="json", by_alias=True)}


ChosenDiscovery = Annotated[kinds.Discovery, chosen(kinds.Discovery)]
ChosenModel = Annotated[kinds.Model, chosen(kinds.Model)]
ChosenMitigation = Annotated[kinds.Mitigation, chosen(kinds.Mitigation)]
ChosenSimilarity = Annotated[kinds.Similarity, chosen(kinds.Similarity)]
ChosenCheck = Annotated[kinds.Check, chosen(kinds.Check)]
ChosenEstimator = Annotated[kinds.Estimator, chosen(kinds.Estimator)]
