"""A row's facts in words, for the `note` column and the report's footnotes."""

from collections.abc import Callable, Collection

from evenhand.model.errors import listing
from evenhand.model.measure import Fact, Measure
from evenhand.systems.quota import why_unmet

UNMATCHED = "{share:.0%} of one group have next to no counterparts in the other"
OBJECTIVES = {
    "selection_rate": "the selection rate",
    "slots_filled": "the share of slots filled",
    "expected_utility": "the expected utility",
}


def _nobody(what: str, otherwise: str = "the measured rows") -> Callable[..., str]:
    return lambda group: f"nobody in {group or otherwise} {what}"


def _robustness(share: float, low: float, attribute: str, of_outcome: bool, mediated: bool) -> str:
    def percent(share: float) -> str:
        return f"{100 * share:.2g}%" if 0.001 <= share < 0.995 else f"{share:.2%}"

    subject = "outcome" if of_outcome else "decision"
    ends = f"any two of {attribute}, the mediators" if mediated else f"both {attribute}"
    return (
        f"To erase this effect, an unmeasured cause would have to explain at least "
        f"{percent(share)} of the variation that is left unexplained in {ends} and the "
        f"{subject}; {percent(low)} would bring its interval to zero."
    )


def _coefficient(error: float, ratio: float | None, of_odds: bool) -> str:
    scale = (
        ""
        if ratio is None
        else f"odds ratio {ratio:.3g}, "
        if of_odds
        else f"that is {ratio - 1:+.1%}, "
    )
    return f"{scale}standard error {error:.5g}"


WORDS: dict[str, Callable[..., str]] = {
    # Group measures
    "small_group": "under {share:.0%} of the people".format,
    "nobody": _nobody("is measured"),
    "nobody_favourable": _nobody("has the favourable outcome"),
    "nobody_unfavourable": _nobody("has the unfavourable outcome"),
    "nobody_known": _nobody("has a known outcome"),
    "nobody_selected_known": _nobody("with a known outcome is selected"),
    "nobody_selected": _nobody("is selected", "any group"),
    "nobody_reaches": _nobody("reaches this stage"),
    "nobody_passes": "nobody in the reference group passes this stage".format,
    "not_reached": "they did not reach this stage, or have no result there".format,
    "needs_known_group": "it needs each person's group, and only probabilities are known".format,
    "needs_each_person": (
        "it needs every person in memory, and of so long a table only sums are kept; "
        "`evenhand sweep --slice` gives it for each slice"
    ).format,
    "not_told_apart": "the probabilities are too few or too alike to tell the groups apart".format,
    "spans_both": "the interval spans the regression's and the weighted estimate's".format,
    "one_score": "the scores do not vary".format,
    "not_positive": "a ratio needs positive means".format,
    "possible_comparator": "".format,
    "mirrored": "".format,
    "wide_gap": "a gap of {share:.0%} or more".format,
    "one_result": "everyone in both groups has the same result".format,
    "no_spread": "there are too few people to show any spread".format,
    "no_strata": "no segment has both groups, with results that differ".format,
    "few_strata": "fewer than two segments are large enough to compare".format,
    "withheld": "withheld: it rests on fewer than {fewest} people".format,
    "withheld_total": "withheld: it would reveal the amounts of fewer than {fewest} people".format,
    "alone": "no other group is measured".format,
    "blank": "their {what} is blank".format,
    "left_out": "left out of this attribute's measures".format,
    "no_change": "{measure} has no estimate, with or without mitigation".format,
    "no_values": lambda notes: " ".join(notes),
    "reads": lambda columns: " ".join(f"It reads {name} when it decides." for name in columns),
    # The adjusted gap
    "unmatched": lambda people, columns: (
        f"leaves out {people:,} of the group, whose {listing(columns)} nobody in the reference has"
    ),
    "cost_of": lambda people, rows: (
        f"for all {people:,} people of the group"
        + f", summed over their {rows:,} rows" * (rows > people)
    ),
    "coefficient": _coefficient,
    "too_many_terms": "too many terms for a regression: {terms:,}, for {people:,} people".format,
    "redundant_term": "the regression cannot tell this term from the others".format,
    "separated": "the terms tell the result with certainty, so the logit has no estimate".format,
    # Path effects
    "too_few_to_compare": "too few people: {group} has {people}, and it takes {needed}".format,
    "complete_rows": lambda columns, people, of, own: (
        f"rests on the {people:,} of {of:,} people with no blank in {listing(columns)}, "
        f"among them {own[0]:,} of the group's {own[1]:,}"
    ),
    "no_overlap": lambda columns, share: (
        f"too little overlap: given {listing(columns)}, {UNMATCHED.format(share=share)}"
    ),
    "thin_overlap": f"thin overlap: {UNMATCHED}".format,
    "hidden_cause": (
        "assumes no hidden confounding of {columns[0]!r} and {columns[1]!r}, "
        "but {method} finds some"
    ).format,
    "mediator_order": lambda blocks: "with " + ", then ".join(map("+".join, blocks)),
    "some_orders_tried": (
        "in a tier this large, only the graph's order and each role first are tried"
    ).format,
    "no_effect": "There is no effect to erase.".format,
    "within_chance": (
        "Chance alone could account for this effect, with no unmeasured cause at all."
    ).format,
    "robustness": _robustness,
    "outside_tiers": lambda columns: (
        f"There are no path effects for {listing(columns)}: put it in causal.tiers."
    ),
    "from_estimator": "{words}".format,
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
    if not (row.reason or row.flags):
        return row.note or ""
    reason = in_words(row.reason) if row.reason else ""
    flags = (in_words(flag) for flag in row.flags if flag.kind not in without)
    return "; ".join(dict.fromkeys(filter(None, (reason, row.note, *flags))))
