"""Sentences on individual fairness and systems, for both the findings and their section."""

from collections.abc import Iterator

from evenhand.individual.details import CheckDetails
from evenhand.model.errors import listing
from evenhand.results.notes import OBJECTIVES
from evenhand.systems.details import Alternative, SystemDetails

HOW_MANY = {"any_of": "at least one", "all_of": "every one", "one_of": "exactly one"}
RULES = {
    "shared": "They share one coin for each person.",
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
SHARED = (
    "With a shared coin the chance is the {} of the parts' chances, which stretches no difference."
)
CERTIFICATES = {
    "shared_any_of": SHARED.format("greatest"),
    "shared_all_of": SHARED.format("least"),
    "at_least_half": "Lemma 5: every chance is at least ½, so any_of stretches no difference.",
    "narrow_range": "A relative of Lemma 5: with every chance between {low:.1%} and {high:.1%}, "
    "{0.kind} multiplies a difference by {factor:.3g} at most.",
    "randomize-then-classify": "Theorem 3: each task's chance is multiplied by a constant.",
    "cap": "A minimum with a constant stretches no difference.",
    "never_loses": "It never loses a slot.",
    "cohort_rule": "The rule {0.chosen_rule} multiplies a difference in chance by {factor:.3g} "
    "at most.",
    "seen_equally": "Everyone is seen with the same chance, which stretches no difference.",
}


def summary(check: CheckDetails) -> str:
    """The verdict in a sentence."""
    start = f"{check.verdict.capitalize()} under {check.similarity!r}:"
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
        f"by more than it allows, the worst by {much}{100 * excess.low:.3g} points."
    )


def description(details: SystemDetails) -> Iterator[str]:
    """The system's rule, and then why it keeps fair parts fair, if it does."""
    system, parts = details.settings, listing(details.settings.parts)
    shares = ", ".join(repr(s) if isinstance(s, str) else f"{s:.3g}" for s in details.fitted)
    how = RULES.get(system.chosen_rule, "").format(*details.fitted, shares=shares)
    if quota := system.quota:
        how = (
            f"At least {quota.seats(system.size or 0):,} seats go to people whose {quota.column!r} "
            f"is {listing(quota.value)}, by the fair chances with the greatest utility."
        )
    if system.compete:
        slots = "one slot" if system.slots in (None, 1) else f"{system.slots} slots"
        what = f"{parts} compete for {slots} a person."
    elif system.cohort:
        what = f"A cohort of {system.size:,} by {parts}."
    elif system.subset:
        what = f"People come before {parts} with the chance in {system.appears!r}."
    else:
        what = f"Favourable if {HOW_MANY[system.kind]} of {parts} says yes."
    yield f"{what} {how}".strip()
    if fact := details.certificate:
        yield CERTIFICATES[fact.kind].format(system, **dict(fact.values))


def setting(alternative: Alternative) -> str:
    """What to write in `params.yaml`."""
    keys = ", ".join(f"{key}: {value}" for key, value in alternative.setting.items())
    return keys or "any_of over the tasks of a randomize-then-classify slot"


def advice(system: SystemDetails) -> Iterator[str]:
    """For an unfair system: where that comes from, what would mend it, and at what cost."""
    if not (unfair := [o for o in system.origins.values() if o.verdict == "unfair"]):
        return
    parts = {part: None for o in unfair for part, verdict in o.parts.items() if verdict == "unfair"}
    introduces = any(origin.introduced.high for origin in unfair)
    if parts:
        more = "composing adds to it" if introduces else "composing adds none"
        yield f"It inherits unfairness from {listing(parts)}, and {more}."
    elif not any(origin.inherited.high for origin in unfair):
        yield "Its parts are fair: composing introduces all of the unfairness."
    best = next(iter(system.alternatives), None)
    if best and (best.verdict == "fair" or (introduces and abs(best.cost) > 0)):
        effect = "would be fair" if best.verdict == "fair" else "would keep fair parts fair"
        form = ",.1f" if system.measure == "expected_utility" else ".1%"
        change = f"would go from {system.value:{form}} to {best.value:{form}}"
        yield f"With {setting(best)!r} it {effect}, and {OBJECTIVES[system.measure]} {change}."
    if not best or best.verdict != "fair":
        if parts:
            yield f"Make {listing(parts)} fair first, as the mitigation lipschitz does."
        if not best or not all(origin.seen_by_all for origin in unfair):
            yield "No rule mends it while some people are never put before a part."
