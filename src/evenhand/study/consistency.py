"""Checks across the sections of a study, made before any work."""

from collections import Counter
from collections.abc import Iterable

from evenhand.model.catalogue import CATALOGUE, definition_of
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.study.causal import Causal
from evenhand.study.data import OwnSplit
from evenhand.study.decisions import Decision
from evenhand.study.knowledge import knowledge_of
from evenhand.study.study import OUTCOME, Study
from evenhand.study.system_graph import SystemGraph


def check_study(study: Study) -> None:
    if not study.subjects:
        raise StudyError("there is nothing to measure: give data.outcome or a decision")
    for name, times in Counter([OUTCOME, *study.decisions, *study.systems]).items():
        if times > 1:
            raise StudyError(f"two subjects are named {name!r}: rename the decision or system")
    for key, column in study.named_columns():
        if column in study.data.probable and key != "data.protected":
            raise StudyError(needs_known_group(column), key)
    _check_features(study, "data.features", study.features)
    if study.learns and not study.data.holdout:
        raise StudyError("a learned decision needs people held out, so not 0", "data.holdout")
    if study.causal:
        _check_causal(study, study.causal)
    for name, decision in study.decisions.items():
        _check_decision(study, f"decisions.{name}", decision)
    _check_systems(study)
    if study.about and study.about.subject:
        require("about.subject", "subject", study.about.subject, study.subjects)
    for name, gate in study.gates.items():
        require(f"gates.{name}.subject", "subject", gate.subject, study.subjects)
        if gate.segments and not study.data.by:
            raise StudyError("the study has no segments: give data.by", f"gates.{name}.segments")
        if not study.checks:
            _check_measure(study, f"gates.{name}.measure", gate.measure)


def needs_known_group(attribute: str) -> str:
    return f"this needs each person's group, and {attribute!r} is known only as probabilities"


def require(key: str, what: str, value: str, choices: Iterable[str]) -> None:
    if value not in (choices := list(choices)):
        raise StudyError(unknown(what, value, choices), key)


def _check_features(study: Study, key: str, columns: tuple[str, ...]) -> None:
    if study.data.outcome and study.data.outcome.column in columns:
        raise StudyError(f"leave out {study.data.outcome.column!r}, which is the outcome", key)
    if repeated := [column for column, times in Counter(columns).items() if times > 1]:
        raise StudyError(f"{listing(repeated)} is listed more than once", key)


def _check_causal(study: Study, causal: Causal) -> None:
    _check_features(study, "causal.tiers", causal.columns)
    if not any(column in causal.columns for column in study.data.protected):
        raise StudyError(f"put {listing(study.data.protected)} in a tier", "causal.tiers")
    for column in causal.explaining:
        require("causal.explaining", "column of the tiers", column, causal.columns)
    _require_in_tiers(study, "data.controls", study.data.controls)
    knowledge_of(study)  # refuses knowledge that contradicts itself


def _require_in_tiers(study: Study, key: str, used: Iterable[str]) -> None:
    if study.causal and (outside := [c for c in used if c not in study.causal.columns]):
        raise StudyError(
            f"it uses {listing(outside)}, outside causal.tiers, so the effect would be "
            "booked as direct. Add the column to a tier, or do without it",
            key,
        )


def _check_decision(study: Study, key: str, decision: Decision) -> None:
    outcome, mitigation = study.data.outcome, decision.mitigation
    pretrained = decision.pretrained
    if pretrained and not (pretrained.unseen or isinstance(study.data.holdout, OwnSplit)):
        raise StudyError(
            "a fitted model must not be audited on its training rows. Give your split, as in "
            "`data.holdout: {column: split, test: [test]}`. Or, if the model has seen none of "
            "this table, say so: {use: fitted, unseen: true, ...}",
            f"{key}.model",
        )
    trains = decision.model and not pretrained
    if (trains or (mitigation and (mitigation.needs_outcome or mitigation.trains))) and (
        not outcome or outcome.scale == "amount"
    ):
        raise StudyError("learning needs data.outcome, with `favorable` or `at_least`", key)
    if outcome and decision.recorded and decision.recorded[1] == outcome.column:
        raise StudyError(f"{outcome.column!r} is the outcome, so it cannot be a decision", key)
    features = study.features_of(decision)
    if decision.model and not features:
        raise StudyError("the model has nothing to see. List data.features", key)
    _check_features(study, f"{key}.features", features)
    _check_features(study, f"{key}.reads", decision.reads or ())
    if decision.similarity:
        require(f"{key}.similarity", "similarity", decision.similarity, study.similarities)
    used = [*features, *(decision.reads or ()), *(mitigation.columns() if mitigation else ())]
    if mitigation and "similarities" in mitigation.needs and decision.similarity:
        used += study.similarities[decision.similarity].columns()
    _require_in_tiers(study, key, used)
    known = study.data.protected.keys() - set(study.data.probable)
    evens_out = mitigation and "similarities" not in mitigation.needs
    if evens_out and (decision.attribute in study.data.probable or not known):
        attribute = decision.attribute or study.data.probable[0]
        raise StudyError(needs_known_group(attribute), f"{key}.mitigation")
    if mitigation and "graph" in mitigation.needs and not study.causal:
        raise StudyError(
            f"{mitigation.name!r} needs the study's causal section", f"{key}.mitigation"
        )


def _check_systems(study: Study) -> None:
    outcome = study.data.outcome.column if study.data.outcome else None
    parts = study.subjects[1:] if outcome else study.subjects
    for name, system in study.systems.items():
        key = f"systems.{name}"
        for part in system.parts:
            require(f"{key}.{system.kind}", "part", part, parts)
        if system.similarity is not None:
            require(f"{key}.similarity", "similarity", system.similarity, study.similarities)
        for own, column in system.named_columns():
            if column == outcome:
                raise StudyError(f"a system cannot read {column!r}, the outcome", f"{key}.{own}")
        if system.cohort and study.data.weight:
            raise StudyError(
                "a cohort is chosen from actual people, and under data.weight the rows are a "
                "sample of them. If a row stands for a whole number of people, use data.count",
                key,
            )
    graph = SystemGraph(study.systems)
    graph.check()
    for name, system in study.systems.items():
        if system.quota and not graph.similarity(name, study.decisions):
            raise StudyError("a quota needs one, to say what is fair", f"systems.{name}.similarity")


def _check_measure(study: Study, key: str, measure: str) -> None:
    """A built-in measure must be one that a study of this shape can give."""
    sections = {
        "outcome": study.data.outcome,
        "causal": study.causal,
        "similarity": study.similarities,
        "segments": study.data.by,
        "controls": study.data.controls,
        "probabilities": False,  # a gate names the measure itself, and is judged on both estimates
    }
    possible = [
        name for name, entry in CATALOGUE.items() if all(sections.get(n, True) for n in entry.needs)
    ]
    entry = definition_of(measure)
    require(key, "measure", entry.name if entry else measure, possible)
