"""Sentences on individual fairness and systems, for both the findings and their section."""

from collections.abc import Iterator, Mapping
from math import isclose

from evenhand.individual.details import CheckDetails, Contrast
from evenhand.report.units import AMOUNT, PERCENT, series
from evenhand.results.notes import OBJECTIVES
from evenhand.study.systems import System
from evenhand.systems.details import Alternative, SystemDetails

HOW_MANY = {"any_of": "at least one", "all_of": "every one", "one_of": "exactly one"}
RULES = {
    "shared": "They share one lottery number for each person.",
    "priority": "Tasks that accept are served in that order.",
    "random-tie": "Among the tasks that accept, a lot decides, with the weights {shares}.",
    "randomize-then-classify": "A lot, with the weights {shares}, picks the tasks that may decide.",
    "cap": "Each task's chance is capped, at {shares}.",
    "permute-then-classify": "People are shuffled, and classified in turn until it is full.",
    "weighted-sampling": "Each possible cohort is drawn in proportion to its total chance.",
    "optimal": "Every chance is shifted by one constant, so that they sum to the seats.",
    "lottery": "The seats go by lot.",
    "top": "The highest chances take the seats, and among equal chances the highest scores.",
    "first-come": "People are classified in order of arrival until it is full.",
    "thin": "They are thinned by lot to a chance of {0:.1%} each.",
}
CONTESTS = {
    "priority": "and the first has priority",
    "random-tie": "and a lot breaks ties",
    "randomize-then-classify": "that is assigned by lot",
    "cap": "with capped chances",
}
SHARED = (
    "With a shared number the chance is the {} of the parts' chances, which widens no difference."
)
CERTIFICATES = {
    "shared_any_of": SHARED.format("greatest"),
    "shared_all_of": SHARED.format("least"),
    "at_least_half": "Every chance is at least ½, so combining them widens no difference.",
    "narrow_range": "With every chance between {low:.1%} and {high:.1%}, combining them multiplies "
    "a difference by {factor:.3g} at most.",
    "randomize-then-classify": "Each task's chance is multiplied by a constant, which widens no "
    "difference.",
    "cap": "A cap widens no difference between two people.",
    "never_loses": "It never loses a slot.",
    "cohort_rule": "This rule multiplies a difference in chance by {factor:.3g} at most.",
    "seen_equally": "Everyone is seen with the same chance, which widens no difference.",
}
REMEDIES = {
    "shared coins": "making its parts share one random draw for each person",
    "one part chosen by lot": "letting one part, chosen by lot, decide for each person",
    "cap": "limiting how often each competitor can take the slot",
    "randomize-then-classify": "drawing lots for which task may use the slot",
    "optimal": "raising or lowering everyone's chance alike until the seats are filled",
    "permute-then-classify": "taking people in a random order until the seats are filled",
    "weighted-sampling": "drawing the cohort by a lottery that is weighted by the chances",
    "thin": "thinning people by lot, so that everyone is seen equally often",
}
"""Each fair rule, as something that one does."""


def summary(check: CheckDetails) -> str:
    """The verdict in a sentence."""
    start = f"{check.verdict.capitalize()} by the measure of similarity “{check.similarity}”:"
    if check.verdict == "fair":
        return f"{start} no two of {check.people:,} people differ by more than it allows."
    if check.verdict == "undecided":
        return (
            f"{start} no violation was found within its budget, but not every pair was covered. "
            "Raise the similarity's budget."
        )
    excess, count = check.max_excess, check.people_in_violation
    some, much = ("" if bounds.is_exact else "at least " for bounds in (count, excess))
    return (
        f"{start} {some}{int(count.low):,} of {check.people:,} people are in a pair that differs "
        f"by more than it allows, the worst by {much}{100 * excess.low:.3g} points more."
    )


def kinds(contrast: Contrast) -> tuple[str, str]:
    """The people with the lower chance and those with the higher, to follow the word "people"."""
    lower, higher, column = contrast.lower.value, contrast.higher.value, contrast.column
    if isinstance(lower, float) and isinstance(higher, float):
        ways = ("higher", "lower") if lower > higher else ("lower", "higher")
        first, second = (
            f"whose {column} is {way} ({AMOUNT(mean)} on average)"
            for way, mean in zip(ways, (lower, higher), strict=True)
        )
    else:
        first, second = (
            f"whose {column} is {f'not {other}' if own is None else own}"
            for own, other in ((lower, higher), (higher, lower))
        )
    return first, second


def whom(check: CheckDetails) -> Iterator[str]:
    """For an unfair subject: which kinds of similar people it treats differently."""
    yield main_contrast(check)
    for main in check.contrasts[:1]:
        lower, higher = kinds(main)
        low, high = PERCENT(main.lower.chance), PERCENT(main.higher.chance)
        yield (
            f"Among the pairs that are treated too differently, people {lower} have a chance of "
            f"{low}, against {high} for people {higher}."
        )
    if others := check.contrasts[1:]:
        yield f"Such pairs also tend to differ in {series(other.column for other in others)}."


def main_contrast(check: CheckDetails) -> str:
    if not check.contrasts:
        return (
            "No one column tells the people in these pairs apart, or they are too few to describe."
        )
    main = check.contrasts[0]
    if main.column in check.columns and not main.rival:
        return f"It gives {main.column} more weight than the study allows."
    others = f"others of similar {series(check.columns, 4)}" if check.columns else "others"
    if main.rival:
        cause = f"Its rival, {main.rival}, takes the slot more often for people {kinds(main)[0]}"
        return f"{cause}. They get {main.rival} instead, and so miss out beside {others}."
    return f"People {kinds(main)[0]} have less of a chance than {others}."


def outline(system: System, task: str = "") -> str:
    """What a system, or one of its competing tasks, is in a few words."""
    parts = series(system.parts)
    if system.stages:
        return ", then ".join(system.stages)
    if system.compete:
        contest = f"{parts} compete for a slot {CONTESTS.get(system.chosen_rule, '')}".strip()
        return f"how often {task} wins, when {contest}" if task else contest
    if system.cohort:
        return f"{system.size:,} seats, filled by {parts}"
    if system.subset:
        return f"{parts}, for those who come before it"
    shared = ", with one lottery number a person" * (system.chosen_rule == "shared")
    return f"a yes from {HOW_MANY[system.kind]} of {parts}{shared}"


def description(details: SystemDetails) -> Iterator[str]:
    """The system's rule, and then why it keeps fair parts fair, if it does."""
    system, parts = details.settings, series(details.settings.parts, 20)
    shares = ", ".join(s if isinstance(s, str) else f"{s:.3g}" for s in details.fitted)
    how = RULES.get(system.chosen_rule, "").format(*details.fitted, shares=shares)
    if quota := system.quota:
        how = (
            f"At least {quota.seats(system.size or 0):,} seats go to people whose {quota.column} "
            f"is {' or '.join(quota.value)}, by the fair chances with the greatest utility."
        )
    if system.compete:
        slots = "one slot" if system.slots in (None, 1) else f"{system.slots} slots"
        what = f"{parts} compete for {slots} a person."
    elif system.cohort:
        what = f"A cohort of {system.size:,} by {parts}."
    elif system.stages:
        what = f"People must pass {parts}, in that order."
    elif system.subset:
        what = f"People come before {parts} with the chance in {system.appears}."
    else:
        what = f"Favourable if {HOW_MANY[system.kind]} of {parts} says yes."
    yield f"{what} {how}".strip()
    if fact := details.certificate:
        yield CERTIFICATES[fact.kind].format(**dict(fact.values))


def setting(alternative: Alternative) -> str:
    """What to write in `params.yaml`."""
    keys = ", ".join(f"{key}: {value}" for key, value in alternative.setting.items())
    return keys or "any_of over the tasks of a randomize-then-classify slot"


def next_step(name: str, systems: Mapping[str, SystemDetails]) -> str:
    """The best fair rule, and any system of the study that already has it."""
    system = systems[name]
    if (best := next(iter(system.alternatives), None)) and best.verdict == "fair":
        same = (
            f", as “{other}” does"
            for other, own in systems.items()
            if own.verdict == "fair" and set(own.settings.parts) == set(system.settings.parts)
            if isclose(own.value, best.value)
        )
        then = "Weigh the price:" if best.value < system.value else "As well,"
        return (
            f"To treat similar people alike, change “{name}” by {REMEDIES[best.rule]}"
            f"{next(same, '')}. {then} {_change(system, best.value)}."
        )
    parts = (p for o in system.origins.values() for p, v in o.parts.items() if v == "unfair")
    if unfair := series(dict.fromkeys(parts)):
        return f"To mend {name}, make {unfair} fair first."
    return f"Redesign {name}: none of the rules that were tried mends it."


def _change(system: SystemDetails, value: float) -> str:
    form = ",.1f" if system.measure == "expected_utility" else ".1%"
    return f"{OBJECTIVES[system.measure]} would go from {system.value:{form}} to {value:{form}}"


def advice(system: SystemDetails) -> Iterator[str]:
    """For an unfair system: where that comes from, what would mend it, and at what cost."""
    if not (unfair := [o for o in system.origins.values() if o.verdict == "unfair"]):
        return
    parts = {part: None for o in unfair for part, verdict in o.parts.items() if verdict == "unfair"}
    introduces = any(origin.introduced.high for origin in unfair)
    if parts:
        more = "combining the parts adds to it" if introduces else "combining the parts adds none"
        yield f"It inherits unfairness from {series(parts)}, and {more}."
    elif not any(origin.inherited.high for origin in unfair):
        yield "Its parts are fair: combining them introduces all of the unfairness."
    best = next(iter(system.alternatives), None)
    if best and (best.verdict == "fair" or (introduces and abs(best.cost) > 0)):
        effect = "would be fair" if best.verdict == "fair" else "would add no unfairness"
        yield f"The remedy is {REMEDIES[best.rule]}."
        yield f"Then it {effect}, and {_change(system, best.value)}."
    if not best or best.verdict != "fair":
        if parts:
            yield f"Make {series(parts)} fair first: the lipschitz method smooths its chances."
        if not best or not all(origin.seen_by_all for origin in unfair):
            yield "No rule mends it while some people are never put before a part."
