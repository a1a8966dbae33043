"""A stage's spec: the settings that it may read, and fingerprints of the code behind it.

DVC reruns a stage when its spec changes. A spec holds every key of `params.yaml` except those that
`withheld_keys` names, and the stage's study raises `AttributeError` if one of those is read. So a
new key reaches every stage, and no stage can read a default in place of the user's value.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NoReturn

from evenhand.pipeline.fingerprint import choice_fingerprint, core_fingerprint
from evenhand.pipeline.layout import SPECS
from evenhand.plugins.registry import Registry
from evenhand.study.counting import summable
from evenhand.study.decisions import Decision
from evenhand.study.loading import parse_sections
from evenhand.study.study import Study

Spec = dict[str, Any]
DISCOVERY = ("causal.discovery", "causal.required", "causal.forbidden", "causal.stability")


def withheld_keys(study: Study) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each stage, with the keys that it does not read. A change to one does not rerun it."""
    reported = ("gates", "about")
    later = ("systems", "checks", *reported)
    but_tiers = (*DISCOVERY, "causal.estimator")  # what is left: the tiers and explaining columns
    yield "prepare", ("causal", "decisions", "similarities", *later)
    yield "discover", ("causal.explaining", "causal.estimator", "decisions", "similarities", *later)
    for name, decision in study.decisions.items():
        needs = decision.mitigation.needs if decision.mitigation else ()
        causal = () if "graph" in needs else but_tiers if decision.mitigation else ("causal",)
        similarities = () if "similarities" in needs else ("similarities",)
        yield f"decide-{name}", (*causal, *similarities, *later)
    yield "compose", (*(but_tiers if study.similarities else ("causal",)), "checks", *reported)
    yield "measure", reported
    yield "report", ()


def stage_specs(params: Mapping[str, Any], study: Study, data_hash: str) -> dict[str, str]:
    """Each stage's spec as JSON. Settings are copied as written; fingerprints cover defaults."""
    extras: dict[str, Spec] = {
        "prepare": {
            "columns": study.columns,
            "originals": study.original_columns,
            "summable": summable(study),
            "data_sha256": data_hash,
        },
        "report": {"report_code": core_fingerprint(presentation=True), "data_sha256": data_hash},
    }
    specs = {}
    plugins = [(key, plugin, choice_fingerprint(key, plugin)) for key, plugin in study.plugins()]
    for stage, withheld in withheld_keys(study):
        settings = json.loads(json.dumps(params, default=str))
        if "causal" in withheld:  # the features may come from its tiers
            settings["data"]["features"] = list(study.features)
        own = _decision_of(stage)
        absent = (*withheld, *(f"decisions.{n}" for n in study.decisions if own and n != own))
        for section, _, key in (dotted.rpartition(".") for dotted in absent):
            ((settings.get(section) or {}) if section else settings).pop(key, None)
        code = {"evenhand": core_fingerprint()}
        for key, plugin, fingerprint in plugins:
            if not any(f"{key}.".startswith(f"{dotted}.") for dotted in absent):
                name = f"{plugin.kind} {plugin.name}"  # each choice of it may read other files
                code[name] = code.get(name, "") + fingerprint
        spec = {"study": settings, "withheld": withheld, "code": code, **extras.get(stage, {})}
        specs[stage] = json.dumps(spec, indent=1) + "\n"
    return specs


def read_spec(stage: str) -> tuple[Study, Spec]:
    """The stage's spec, and its study, in which the withheld keys cannot be read."""
    spec = json.loads((SPECS / f"{stage}.json").read_bytes())
    study = parse_sections(spec["study"], Registry.here())
    for section, _, key in (dotted.rpartition(".") for dotted in spec["withheld"]):
        if settings := getattr(study, section) if section else study:
            del vars(settings)[key]
    if name := _decision_of(stage):
        vars(study)["decisions"] = OwnDecision(name, study.decisions[name])
    return study, spec


def stamp(stage: str, study: Study, specs: Mapping[str, str] | None = None) -> str:
    """The core's fingerprint, then a hash of the specs that a stage's result is made from.

    By default they are the specs on disk.
    """
    names = ["prepare", stage]
    if stage in ("compose", "measure"):
        names += (f"decide-{name}" for name in study.decisions)
    if stage == "measure":
        names += ["discover", "compose"]
    parts = [specs[name] if specs else (SPECS / f"{name}.json").read_text() for name in names]
    core: str = json.loads(parts[0])["code"]["evenhand"]
    return core + sha256("".join(parts).encode()).hexdigest()


@dataclass(frozen=True)
class OwnDecision(Mapping[str, Decision]):
    """`study.decisions` in a `decide` stage. Whatever depends on another decision raises."""

    name: str
    decision: Decision

    def __getitem__(self, name: str) -> Decision:
        return self.decision if name == self.name else self._refuse()

    def __iter__(self) -> Iterator[str]:
        yield self.name
        self._refuse()

    def __len__(self) -> int:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise AttributeError(f"the stage of {self.name!r} is not given the other decisions")


def _decision_of(stage: str) -> str:
    return stage.partition("decide-")[2]
