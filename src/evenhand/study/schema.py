"""The JSON Schema of `params.yaml`, with the options of every plugin on offer."""

import json
from typing import Any

from evenhand.plugins.kinds import KINDS, Plugin
from evenhand.plugins.registry import Registry
from evenhand.study.study import Study


def json_schema(registry: Registry) -> dict[str, Any]:
    schema = Study.model_json_schema()
    for kind in KINDS:
        plugins = dict.fromkeys(offer.plugin for offer in registry.offers(kind))
        schema["$defs"][kind.kind] = {
            "type": "object",
            "required": ["use"],
            "properties": {"use": {"enum": sorted({plugin.name for plugin in plugins})}},
            "allOf": [_when_chosen(plugin, schema["$defs"]) for plugin in plugins],
        }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    linked = json.loads(json.dumps(schema), object_hook=_link_plugin)
    return {**dialect, **linked, "title": "An Evenhand study"}


def _when_chosen(plugin: type[Plugin], definitions: dict[str, Any]) -> dict[str, Any]:
    prefix = f"{plugin.kind}.{plugin.name}."
    options = plugin.model_json_schema(ref_template=f"#/$defs/{prefix}{{model}}")
    definitions.update({prefix + name: part for name, part in options.pop("$defs", {}).items()})
    use = {"use": {"const": plugin.name}}
    options["properties"] = use | options["properties"]
    return {"if": {"properties": use}, "then": options}


def _link_plugin(part: dict[str, Any]) -> dict[str, Any]:
    """Point a field that `chosen` marks at its kind's definition."""
    if kind := part.pop("x-plugin", None):
        part["$ref"] = f"#/$defs/{kind}"
    return part
