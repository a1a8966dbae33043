"""A row's facts in words, for the `note` column and the report's footnotes."""

from collections.abc import Callable, Collection

from evenhand.model.measure import Fact, Measure
from evenhand.systems.quota import why_unmet

OBJECTIVES = {
    "selection_rate": "the selection rate",
    "slots_filled": "the share of slots filled",
    "expected_utility": "the expected utility",
}
WORDS: dict[str, Callable[..., str]] = {
    # Group measures
    "small_group": "under {share:.0%} of the people".format,
    # Path effects
    # Individual fairness and systems
    "budget_spent": (
        "Undecided within the similarity's budget: low and high are bounds, not an interval."
    ).format,
    "differ_at_distance_0": "No scale makes it fair: people at distance 0 differ.".format,
    "no_one_to_compare": "No one has a chance here to compare.".format,
    "quota_unmet": why_unmet,
    "fair_rule": lambda of, rule, verdict: (
        f"What {OBJECTIVES[of]} loses with {rule}."
        + f" That alone would leave it {verdict}." * (verdict != "fair")
    ),
}
"""For each kind of fact, a function from its values to its words."""


def in_words(fact: Fact) -> str:
    return WORDS[fact.kind](**dict(fact.values))


def note_of(row: Measure, without: Collection[str] = ()) -> str:
    """The row's reason, its own note and its flags, except the flags of the given kinds."""
    reason = in_words(row.reason) if row.reason else ""
    flags = (in_words(flag) for flag in row.flags if flag.kind not in without)
    return "; ".join(dict.fromkeys(filter(None, (reason, row.note, *flags))))
