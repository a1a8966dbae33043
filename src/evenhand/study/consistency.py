"""Checks across the sections of a study, made before any work."""

from collections import Counter
from collections.abc import Iterable

from evenhand.model.catalogue import AGAINST_OUTCOME, BUILT_IN, CAUSAL, INDIVIDUAL, OPEN_PREFIXES
from evenhand.model.errors import StudyError, listing, unknown
from evenhand.study.causal import Causal
from evenhand.study.decisions import Decision
from evenhand.study.knowledge import knowledge_of
from evenhand.study.study import OUTCOME, Study
from evenhand.study.systems import check_systems


def check_study(study: Study) -> None:
    if not study.subjects:
        raise StudyError("there is nothing to measure: give data.outcome or a decision")
    for name, times in Counter([OUTCOME, *study.decisions, *study.systems]).items():
        if times > 1:
            raise StudyError(f"two subjects are named {name!r}: rename the decision or system")
    _check_features(study, "data.features", study.features)
    if study.learns and not study.data.holdout:
        raise StudyError("data.holdout: a learned decision needs people held out, so not 0")
    if study.causal:
        _check_causal(study, study.causal)
    for name, decision in study.decisions.items():
        _check_decision(study, f"decisions.{name}", decision)
    check_systems(study)
    for name, gate in study.gates.items():
        require(f"gates.{name}.subject", "subject", gate.subject, study.subjects)
        if not study.checks and not gate.measure.startswith(OPEN_PREFIXES):
            require(f"gates.{name}.measure", "measure", gate.measure, measures_of(study))


def require(key: str, what: str, value: str, choices: Iterable[str]) -> None:
    if value not in (choices := list(choices)):
        raise StudyError(f"{key}: {unknown(what, value, choices)}")


def _check_features(study: Study, key: str, columns: tuple[str, ...]) -> None:
    if study.data.outcome and study.data.outcome.column in columns:
        raise StudyError(f"{key}: leave out {study.data.outcome.column!r}, which is the outcome")
    if repeated := [column for column, times in Counter(columns).items() if times > 1]:
        raise StudyError(f"{key}: {listing(repeated)} is listed more than once")


def _check_causal(study: Study, causal: Causal) -> None:
    _check_features(study, "causal.tiers", causal.columns)
    if not any(column in causal.columns for column in study.data.protected):
        raise StudyError(f"causal.tiers: put {listing(study.data.protected)} in a tier")
    for column in causal.explaining:
        require("causal.explaining", "column of the tiers", column, causal.columns)
    knowledge_of(study)  # refuses knowledge that contradicts itself


def _check_decision(study: Study, key: str, decision: Decision) -> None:
    outcome, mitigation = study.data.outcome, decision.mitigation
    if (decision.model or (mitigation and mitigation.needs_outcome)) and (
        not outcome or outcome.is_amount
    ):
        raise StudyError(f"{key}: learning needs data.outcome, with `favorable` or `at_least`")
    if outcome and decision.recorded and decision.recorded[1] == outcome.column:
        raise StudyError(f"{key}: {outcome.column!r} is the outcome, so it cannot be a decision")
    features = study.features_of(decision)
    if decision.model and not features:
        raise StudyError(f"{key}: the model has nothing to see. List data.features")
    _check_features(study, f"{key}.features", features)
    if decision.similarity:
        require(f"{key}.similarity", "similarity", decision.similarity, study.similarities)
    used = [*features, *(mitigation.columns() if mitigation else ())]
    if mitigation and "similarities" in mitigation.needs and decision.similarity:
        used += study.similarities[decision.similarity].columns()
    if study.causal and (outside := [c for c in used if c not in study.causal.columns]):
        raise StudyError(
            f"{key}: it uses {listing(outside)}, outside causal.tiers, so the effect would be "
            "booked as direct. Add the column to a tier, or decide without it"
        )
    if mitigation and "graph" in mitigation.needs and not study.causal:
        raise StudyError(f"{key}.mitigation: {mitigation.name!r} needs the study's causal section")


def measures_of(study: Study) -> list[str]:
    """The built-in measures that a study of this shape can give."""
    absent = (
        *(() if study.data.outcome else AGAINST_OUTCOME),
        *(() if study.causal else CAUSAL),
        *(() if study.similarities else INDIVIDUAL),
    )
    return [name for name in BUILT_IN if name not in absent]
