"""`{use: NAME, ...}`: a setting whose value is a plugin, built from its options."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import core_schema

from evenhand.model.errors import PluginError
from evenhand.model.settings import error_at
from evenhand.plugins.kinds import (
    Check,
    Discovery,
    Estimator,
    Mitigation,
    Model,
    Plugin,
    Similarity,
)


class Chosen:
    """Marks a field as a choice of plugin. Validation takes the registry as its context."""

    def __init__(self, kind: type[Plugin]) -> None:
        self.kind = kind

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._build, serialization=core_schema.plain_serializer_function_ser_schema(as_choice)
        )

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"x-plugin": self.kind.kind}

    def _build(self, given: Any, info: core_schema.ValidationInfo) -> Plugin:
        if isinstance(given, self.kind):
            return given
        if not isinstance(given, Mapping) or "use" not in given:
            name = given if isinstance(given, str) else "NAME"
            raise ValueError(f"choose {self.kind.indefinite()} as {{use: {name}}}, not {given!r}")
        assert info.context is not None
        try:
            plugin: type[Plugin] = info.context.find(self.kind, given["use"])
        except PluginError as error:
            raise error_at("use", str(error)) from None
        options = {key: value for key, value in given.items() if key != "use"}
        return plugin.model_validate(options, context=info.context)


def as_choice(plugin: Plugin) -> dict[str, Any]:
    return {"use": plugin.name, **plugin.model_dump(mode="json", by_alias=True)}


ChosenDiscovery = Annotated[Discovery, Chosen(Discovery)]
ChosenModel = Annotated[Model, Chosen(Model)]
ChosenMitigation = Annotated[Mitigation, Chosen(Mitigation)]
ChosenSimilarity = Annotated[Similarity, Chosen(Similarity)]
ChosenCheck = Annotated[Check, Chosen(Check)]
ChosenEstimator = Annotated[Estimator, Chosen(Estimator)]
