"""Would a fairer model have served as well?"""

from collections import Counter
from collections.abc import Iterator

from evenhand.model.measure import Measure
from evenhand.model.search import CandidateModel, Search
from evenhand.report.claims import direction, known, one_of
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.standing import Standing
from evenhand.report.units import (
    AUC_CHANGE,
    COUNT,
    PERCENT,
    RATIO,
    RATIO_CHANGE,
    counted,
    sentence,
    series,
)
from evenhand.report.view import View

CHANGE = "improvement:impact_ratio"
KINDS = {
    "features": "features dropped",
    "hyperparameters": "other hyperparameters",
    "penalty": "a penalty on the gap",
}
OBJECTIONS = {
    "cost": "may lose too much AUC",
    "harm": "would lower an impact ratio",
    "no_gain": "would gain no more than chance explains",
}


def alternative_findings(view: View) -> Iterator[Finding]:
    for name, subject in view.subjects.items():
        if search := subject.search:
            yield (
                _found(view, name, search, search.chosen) if search.chosen else _none(name, search)
            )


def searched(search: Search) -> str:
    kinds = Counter(candidate.kind for candidate in search.candidates if candidate.kind)
    parts = series(f"{count} with {KINDS[kind]}" for kind, count in kinds.items())
    return (
        f"The search tried {counted(len(search.candidates), 'model')}"
        f"{f' ({parts})' * bool(parts)}, by {search.folds}-fold cross-validation "
        f"on {COUNT(search.people)} training people."
    )


def recipe(candidate: CandidateModel) -> str:
    """How a candidate differs from the decision's own model."""
    options = ", ".join(f"{name} = {value}" for name, value in candidate.options)
    parts = (
        candidate.dropped and f"without {series(candidate.dropped, 20)}",
        candidate.penalty and f"with a penalty of {candidate.penalty:g} on the gap",
        options and f"with the option{'s' * (len(candidate.options) > 1)} {options}",
    )
    return "; ".join(part for part in parts if isinstance(part, str) and part) or "as it is"


def _found(view: View, name: str, search: Search, chosen: CandidateModel) -> Finding:
    """A gain must be shown for a group that was lowest in training, and no lowest may fall."""
    lowest = {
        attribute: view.row(name, CHANGE, attribute, group)
        for attribute, group in zip(search.attributes, search.lowest, strict=True)
    }
    gains = [a for a in search.raised if direction(one_of(lowest[a], len(lowest))) > 0]
    now_lowest = (row for attribute in lowest for row in _lowest_now(view, name, attribute))
    changes = [*filter(known, dict.fromkeys((*lowest.values(), *now_lowest)))]
    falls = any(direction(one_of(row, len(changes))) < 0 for row in changes)
    auc, allowed = view.row(name, "improvement:auc"), search.max_loss * search.baseline.auc
    ratios = [f"{_from_to(view, row)}, a change of {RATIO_CHANGE.phrase(row)}" for row in changes]
    training = (
        "It was trained on the groups, but reads no protected column when it decides."
        if chosen.penalty
        else "It reads no protected column, in training or when it decides."
    )
    detail = prose(
        *(f"On the held-out people, {ratio}." for ratio in ratios[:1]),
        *map(sentence, ratios[1:]),
        f"Its AUC changes by {AUC_CHANGE.phrase(auc)}, where {AUC_CHANGE(-allowed)} was allowed."
        * known(auc),
        "So a larger loss than that is not ruled out." * (auc.low < -allowed <= auc.high),
        f"It is the decision's own model {recipe(chosen)}, at the same selection rate.",
        training,
        searched(search),
    )
    if falls or not (gains and auc.high >= -allowed):
        headline = f"The held-out people do not confirm the alternative that was chosen for {name}."
        return Finding("alternatives", "unsure", headline, detail)
    headline = f"{name} is a less discriminatory alternative, by {series(gains)}."
    brief = prose(headline, sentence(_from_to(view, lowest[gains[0]])), training)
    step = f"Consider {name}, which narrows the gap at little cost, and look for what else can."
    return Finding("alternatives", "plain", headline, detail, brief=brief, step=step)


def _lowest_now(view: View, name: str, attribute: str) -> list[Measure]:
    """The change for the held-out people's lowest group, of those large enough to judge."""
    ratios = filter(view.can_be_judged, filter(known, Standing(view, name, attribute).ratios))
    return [view.beside(row, CHANGE) for row in ratios][:1]


def _from_to(view: View, change: Measure) -> str:
    after = view.beside(change, "impact_ratio").estimate
    ends = f"from {RATIO(after - change.estimate)} to {RATIO(after)}"
    return f"the impact ratio of {view.who(change)} goes {ends}"


def _none(name: str, search: Search) -> Finding:
    reasons = Counter(candidate.objection for candidate in search.candidates if candidate.objection)
    return Finding(
        "alternatives",
        "plain",
        f"No less discriminatory alternative was found for {name}, within "
        f"{PERCENT.tick(search.max_loss)} of its AUC.",
        prose(
            searched(search),
            f"Of them, {series(f'{count} {OBJECTIONS[why]}' for why, count in reasons.items())}."
            * bool(reasons),
            "The decision is left as it was. A wider search, or more people, could still find one.",
        ),
    )
