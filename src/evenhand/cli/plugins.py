"""List the plugins on offer, by kind, with their options.

In a study's folder, the files of its plugins/ folder are included.

examples:
  evenhand plugins
  evenhand plugins mitigation
  evenhand plugins reject-option
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from evenhand.model.errors import StudyError, unknown
from evenhand.plugins.kinds import KINDS
from evenhand.plugins.registry import Offer, Registry, missing_requirements
from evenhand.runtime.process import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("only", nargs="?", metavar="KIND_OR_NAME", help="list just these")


def run(arguments: Namespace) -> int:
    registry = Registry.here()
    offers = {kind.kind: registry.offers(kind) for kind in KINDS}
    names = [*offers, *(offer.plugin.name for some in offers.values() for offer in some)]
    if arguments.only and arguments.only not in names:
        raise StudyError(unknown("kind or plugin", arguments.only, names))
    lines = []
    for kind, of_kind in offers.items():
        shown = [offer for offer in of_kind if arguments.only in (None, kind, offer.plugin.name)]
        times = Counter(plugin.name for plugin in {offer.plugin for offer in shown})
        lines += [kind] if shown else []
        for offer in shown:
            lines += _describe(offer, clashes=times[offer.plugin.name] > 1)
    if registry.broken:
        lines += ["broken", *(f"  {source}: {why}" for source, why in registry.broken.items())]
    print(printable("\n".join(lines)))
    return 0


def _describe(offer: Offer, clashes: bool) -> Iterator[str]:
    plugin = offer.plugin
    summary = (plugin.__doc__ or "").strip().partition("\n")[0]
    built_in = plugin.__module__.startswith("evenhand_plugins.") and not clashes
    yield f"  {plugin.name}: {summary}{'' if built_in else f' [{offer.source}]'}"
    if clashes:
        yield "      cannot be used: another plugin has the same name"
    if missing := missing_requirements(plugin):
        yield f"      to use it, run: pip install {' '.join(missing)}"
    for name, field in plugin.model_fields.items():
        yield f"      {field.alias or name} {_default(field)}  {field.description or ''}".rstrip()


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "(required)"
    default = field.get_default(call_default_factory=True, validated_data={})
    return f"= {json.dumps(to_jsonable_python(default, fallback=repr))}"
