"""One thing that a reader should know."""

from typing import Literal, NamedTuple

from evenhand.report.blocks import Table, Topic
from evenhand.report.claims import Tone

TONE_WORDS = {"bad": "Concern", "unsure": "Unclear", "good": "Holds", "plain": "Note"}
UNSETTLED = "Among all the comparisons in this report, chance could give one like it."


class Finding(NamedTuple):
    """Plain text, which may hold users' text: escape it wherever it goes."""

    topic: Literal[
        "gap",
        "stages",
        "segments",
        "adjusted",
        "paths",
        "gates",
        "decisions",
        "alternatives",
        "systems",
        "checks",
    ]
    tone: Tone
    headline: str
    detail: str = ""
    evidence: Table | None = None
    """A few figures that the page draws beside the words."""
    about: Topic = ()
    """Which block of the page holds its evidence. With none, it is the topic's section."""

    def __str__(self) -> str:
        return prose(self.headline, self.detail)


def prose(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
