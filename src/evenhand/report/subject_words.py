"""What each subject is, in a few words."""

from __future__ import annotations

from inspect import cleandoc
from typing import TYPE_CHECKING

from evenhand.report.system_words import outline

if TYPE_CHECKING:
    from evenhand.results.record import StudyRecord
    from evenhand.study.data import Outcome
    from evenhand.study.decisions import Decision


def describe(results: StudyRecord, subject: str) -> str:
    if decision := results.study.decisions.get(subject):
        text = _unmitigated(decision)
        text += (
            f", adjusted by the {decision.mitigation.name} method" if decision.mitigation else ""
        )
        is_later_stage = results.measured.subjects[subject].reach is not None
        return text + ", among those who reached it" * is_later_stage
    for name, system in results.measured.composition.systems.items():
        if subject in system.subjects:
            return outline(system.settings, subject.removeprefix(name).lstrip("/"))
    outcome = results.study.data.outcome
    assert outcome
    rule = favourable_if(outcome)
    return f"favourable if {rule}" if rule else _amount(outcome.column, outcome.better)


def favourable_if(outcome: Outcome) -> str:
    """Empty for an amount."""
    if outcome.at_least is not None:
        return f"{outcome.column} is at least {outcome.at_least:g}"
    return f"{outcome.column} is {' or '.join(outcome.favorable)}" if outcome.favorable else ""


def method(decision: Decision | None) -> str:
    """What a decision's mitigation does: the first line of its plugin's docstring."""
    doc = type(decision.mitigation).__doc__ if decision and decision.mitigation else None
    return f"What that does: “{cleandoc(doc).splitlines()[0]}”" if doc else ""


def _unmitigated(decision: Decision) -> str:
    if top := decision.top:
        size = f"{top:,.0f}" if top >= 1 else f"{100 * top:g}%"
        end = "lowest" if decision.better == "lower" else "top"
        return f"the {end} {size} by {decision.score or _source(decision)}"
    return _source(decision)


def _source(decision: Decision) -> str:
    if model := decision.model:
        name = f"{'an' if model.name[0] in 'aeiou' else 'a'} {model.name} model"
        return f"a lottery with chances from {name}" if decision.randomized else name
    if decision.column:
        return f"favourable if {decision.column} is {' or '.join(decision.favorable or ())}"
    if decision.score:
        side, end = ("below", "most") if decision.better == "lower" else ("above", "least")
        cut = (
            f"{side} the median"
            if decision.threshold is None
            else f"at {end} {decision.threshold:g}"
        )
        return f"favourable if {decision.score} is {cut}"
    if decision.amount:
        return _amount(decision.amount, decision.better)
    return f"the chance in {decision.probability}"


def _amount(column: str, better: str | None) -> str:
    return f"{column}, where {better} is better" if better else f"{column}, an amount"
