"""A stage's spec: the part of the study that it may read, and the code behind it.

A stage sees the study only through its spec, so it cannot depend on a setting that DVC is not
watching for it.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

from evenhand.pipeline.fingerprint import core_fingerprint, plugin_fingerprint
from evenhand.pipeline.layout import SPECS
from evenhand.plugins.kinds import Plugin
from evenhand.plugins.registry import Registry
from evenhand.study.loading import parse_sections
from evenhand.study.study import Study

Spec = dict[str, Any]


def stage_specs(
    params: Mapping[str, Any], study: Study, data_hash: str
) -> Iterator[tuple[str, Spec]]:
    """Sections are copied as the user wrote them; the fingerprints cover the defaults."""

    def spec(sections: Mapping[str, Any], plugins: Iterable[Plugin] = (), **extra: Any) -> Spec:
        data = {**params["data"], "features": list(study.features)}
        code = {f"{p.kind} {p.name}": plugin_fingerprint(type(p)) for p in plugins}
        return {
            "study": {"seed": study.seed, "data": data, **sections},
            "code": {"evenhand": core_fingerprint(), **code},
            **extra,
        }

    def sections(*names: str) -> dict[str, Any]:
        return {name: params.get(name) for name in names}

    yield "prepare", spec({}, columns=study.columns, data_sha256=data_hash)

    causal = params.get("causal") or {}
    methods = study.causal.discovery if study.causal else ()
    graph = {key: value for key, value in causal.items() if key not in ("explaining", "estimator")}
    yield "discover", spec({"causal": graph or None}, methods)

    # A similarity may be built from the tiers and the explaining columns.
    roles = {key: causal[key] for key in ("tiers", "explaining") if key in causal}
    alike = sections("similarities") | {"causal": roles or None} if study.similarities else {}
    for name, decision in study.decisions.items():
        own: Spec = {"decisions": {name: _by_name(params["decisions"])[name]}}
        plugins: list[Plugin] = [p for p in (decision.model, decision.mitigation) if p]
        needs = decision.mitigation.needs if decision.mitigation else ()
        if "similarities" in needs:
            own, plugins = own | alike, [*plugins, *study.similarities.values()]
        if "graph" in needs:
            own, plugins = own | sections("causal"), [*plugins, *methods]
        yield f"decide-{name}", spec(own, plugins)

    yield "compose", spec(sections("decisions", "systems") | alike, study.similarities.values())
    measured = sections("causal", "decisions", "similarities", "systems", "checks")
    estimators = [study.causal.estimator] if study.causal else []
    yield "measure", spec(measured, [*estimators, *study.checks.values()])
    everything = (plugin for _, plugin in study.plugins())
    report_code = core_fingerprint(presentation=True)
    yield "report", spec(params, everything, data_sha256=data_hash, report_code=report_code)


def spec_text(spec: Spec) -> str:
    return json.dumps(spec, indent=1, default=str) + "\n"


def stamp(stage: str, study: Study, texts: Mapping[str, str] | None = None) -> str:
    """What a fitted decision or system was made from: its spec and those upstream of it."""
    decisions = (f"decide-{name}" for name in study.decisions) if stage == "compose" else ()
    names = ("prepare", *decisions, stage)
    parts = (texts[name] if texts else (SPECS / f"{name}.json").read_text() for name in names)
    return sha256("".join(parts).encode()).hexdigest()


def read_spec(stage: str) -> tuple[Study, Spec]:
    spec = json.loads((SPECS / f"{stage}.json").read_bytes())
    return parse_sections(spec["study"], Registry.here()), spec


def _by_name(section: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name): value for name, value in section.items()}
