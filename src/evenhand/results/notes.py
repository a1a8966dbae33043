"""A row's facts in words, for the `note` column and the report's footnotes."""

from collections.abc import Callable, Collection

from evenhand.model.measure import Fact, Measure
from evenhand.systems.quota import why_unmet

OBJECTIVES = {
    "selection_rate": "the selection rate",
    "slots_filled": "the share of slots filled",
    "expected_utility": "the expected utility",
}


def _nobody(what: str, otherwise: str = "the measured rows") -> Callable[..., str]:
    return lambda group: f"nobody in {group or otherwise} {what}"


WORDS: dict[str, Callable[..., str]] = {
    # Group measures
    "small_group": "under {share:.0%} of the people".format,
    "nobody": _nobody("is measured"),
    "nobody_favourable": _nobody("has the favourable outcome"),
    "nobody_unfavourable": _nobody("has the unfavourable outcome"),
    "nobody_known": _nobody("has a known outcome"),
    "nobody_selected_known": _nobody("with a known outcome is selected"),
    "nobody_selected": _nobody("is selected", "any group"),
    "not_positive": "a ratio needs positive means".format,
    "alone": "no other group is measured".format,
    "blank": "their {what} is blank".format,
    "left_out": "left out of this attribute's measures".format,
    "no_change": "{measure} has no estimate, with or without mitigation".format,
    "no_values": lambda notes: " ".join(notes),
    "reads": lambda columns: " ".join(f"It reads {name} when it decides." for name in columns),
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
