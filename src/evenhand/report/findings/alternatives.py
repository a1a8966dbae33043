"""Would a fairer model have served as well?"""

from collections import Counter
from collections.abc import Iterator

from evenhand.model.search import CandidateModel, Search
from evenhand.report.claims import direction, known, one_of
from evenhand.report.findings.finding import Finding, prose
from evenhand.report.units import AUC_CHANGE, COUNT, PERCENT, RATIO_CHANGE, counted, series
from evenhand.report.view import View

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
    """The held-out people test the groups that were lowest in training, and no others."""
    lowest = dict(zip(search.attributes, search.lowest, strict=True))
    changes = {
        a: view.row(name, "improvement:impact_ratio", a, group) for a, group in lowest.items()
    }
    signs = {a: direction(one_of(row, len(changes))) for a, row in changes.items()}
    auc, allowed = view.row(name, "improvement:auc"), search.max_loss * search.baseline.auc
    gains = [attribute for attribute in search.raised if signs[attribute] > 0]
    confirmed = gains and min(signs.values()) >= 0 and auc.high >= -allowed
    headline = (
        f"{name} is a less discriminatory alternative, by {series(gains)}."
        if confirmed
        else f"The held-out people do not confirm the alternative that was chosen for {name}."
    )
    ratios = [
        f"{view.who(row)} by {RATIO_CHANGE.phrase(row)}" for row in changes.values() if known(row)
    ]
    detail = prose(
        f"On the held-out people it changes the impact ratio of {series(ratios)}." * bool(ratios),
        f"Its AUC changes by {AUC_CHANGE.phrase(auc)}, where {AUC_CHANGE(-allowed)} was allowed."
        * known(auc),
        f"It is the decision's own model {recipe(chosen)}, at the same selection rate.",
        "It was trained on the groups, but reads no protected column when it decides."
        if chosen.penalty
        else "It reads no protected column, in training or when it decides.",
        searched(search),
    )
    return Finding("alternatives", "plain" if confirmed else "unsure", headline, detail)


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
