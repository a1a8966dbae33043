"""A whole study."""

from collections.abc import Iterator

from pydantic import Field

from evenhand.model.settings import Settings
from evenhand.plugins.kinds import Plugin
from evenhand.study.about import About
from evenhand.study.causal import Causal
from evenhand.study.choice import ChosenCheck, ChosenSimilarity
from evenhand.study.data import Data
from evenhand.study.decisions import Decision
from evenhand.study.gates import Gate
from evenhand.study.systems import System
from evenhand.study.values import Name

OUTCOME = "outcome"
"""The subject name of the recorded outcome."""


class Study(Settings):
    seed: int = Field(7, ge=0)
    about: About | None = None
    data: Data
    causal: Causal | None = None
    decisions: dict[Name, Decision] = {}
    similarities: dict[Name, ChosenSimilarity] = {}
    systems: dict[Name, System] = {}
    checks: dict[Name, ChosenCheck] = {}
    gates: dict[Name, Gate] = {}

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that models see: those listed, or else the unprotected ones in the tiers."""
        if self.data.features is not None:
            return self.data.features
        tiered = self.causal.columns if self.causal else ()
        return tuple(column for column in tiered if column not in self.data.protected)

    def features_of(self, decision: Decision) -> tuple[str, ...]:
        if not decision.model:
            return ()
        if decision.features is not None:
            return decision.features
        return self.features or (decision.pretrained.inputs if decision.pretrained else ())

    @property
    def original_columns(self) -> list[str]:
        """The columns that pretrained models read, and so need in the table's own types."""
        pretrained = (own for own in self.decisions.values() if own.pretrained)
        return sorted({column for own in pretrained for column in self.features_of(own)})

    @property
    def learns(self) -> bool:
        """Whether any decision is learned, so that every subject is measured on held-out rows."""
        return any(decision.is_learned for decision in self.decisions.values())

    @property
    def subjects(self) -> list[str]:
        composed = [s for name, system in self.systems.items() for s in system.subjects(name)]
        return [*([OUTCOME] if self.data.outcome else []), *self.decisions, *composed]

    @property
    def funnels(self) -> dict[str, tuple[str, ...]]:
        """The systems of stages, each with its stages."""
        return {name: system.stages for name, system in self.systems.items() if system.stages}

    def jobs(self) -> list[list[str]]:
        """The decisions, grouped as alternatives for one job.

        Unless `job` says otherwise, the parts of a system each have their own. Other models share
        one, since they predict one outcome, and so do the decisions on one recorded column. A lone
        recorded job is the one that the models would take over.
        """
        parts = {p for system in self.systems.values() if system.parts[1:] for p in system.parts}
        jobs: dict[tuple[str, str], list[str]] = {}
        for name, decision in self.decisions.items():
            source = ("record", decision.recorded[1]) if decision.recorded else ("model", "")
            key = (
                ("job", decision.job)
                if decision.job
                else ("part", name)
                if name in parts
                else source
            )
            jobs.setdefault(key, []).append(name)
        if len(records := [key for key in jobs if key[0] == "record"]) == 1:
            jobs[records[0]] += jobs.pop(("model", ""), [])
        return list(jobs.values())

    def plugins(self) -> Iterator[tuple[str, Plugin]]:
        """Each chosen plugin, with its key."""
        if self.causal:
            yield from (("causal.discovery", method) for method in self.causal.discovery)
            yield "causal.estimator", self.causal.estimator
        for name, decision in self.decisions.items():
            for plugin in filter(None, (decision.model, decision.mitigation)):
                yield f"decisions.{name}.{plugin.kind}", plugin
        yield from ((f"similarities.{name}", s) for name, s in self.similarities.items())
        yield from ((f"checks.{name}", check) for name, check in self.checks.items())

    @property
    def columns(self) -> list[str]:
        """The columns to read from the table."""
        return sorted({column for _, column in self.named_columns()})

    def named_columns(self) -> Iterator[tuple[str, str]]:
        """Each column that the study names, with the key that names it."""
        yield from ((f"data.{key}", column) for key, column in self.data.named_columns())
        yield from (("causal.tiers", c) for c in (self.causal.columns if self.causal else ()))
        for name, decision in self.decisions.items():
            yield from ((f"decisions.{name}.features", c) for c in self.features_of(decision))
            yield from ((f"decisions.{name}.reads", c) for c in decision.reads or ())
            if recorded := decision.recorded:
                yield f"decisions.{name}.{recorded[0]}", recorded[1]
        for name, system in self.systems.items():
            yield from ((f"systems.{name}.{key}", c) for key, c in system.named_columns())
        for key, plugin in self.plugins():
            yield from ((key, column) for column in plugin.columns())
