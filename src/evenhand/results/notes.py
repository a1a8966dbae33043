"""A row's facts in words, for the `note` column and the report's footnotes."""

from collections.abc import Callable, Collection

from evenhand.model.measure import Fact, Measure

WORDS: dict[str, Callable[..., str]] = {
    # Group measures
    "small_group": "under {share:.0%} of the people".format,
    # Path effects
    # Individual fairness and systems
}
"""For each kind of fact, a function from its values to its words."""


def in_words(fact: Fact) -> str:
    return WORDS[fact.kind](**dict(fact.values))


def note_of(row: Measure, without: Collection[str] = ()) -> str:
    """The row's reason, its own note and its flags, except the flags of the given kinds."""
    reason = in_words(row.reason) if row.reason else ""
    flags = (in_words(flag) for flag in row.flags if flag.kind not in without)
    return "; ".join(dict.fromkeys(filter(None, (reason, row.note, *flags))))
