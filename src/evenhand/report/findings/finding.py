"""One thing that a reader should know."""

from typing import Literal, NamedTuple

from evenhand.model.measure import Measure
from evenhand.report.blocks import Table, Topic
from evenhand.report.claims import Tone
from evenhand.report.names import is_coded
from evenhand.report.units import upper_first
from evenhand.report.view import View
from evenhand.study.study import OUTCOME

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
    brief: str = ""
    """What the report's opening says of it, if not the headline."""
    step: str = ""
    """What a reader can do about it."""

    def is_about(self, kind: str) -> bool:
        return self.about[:1] == (kind,)

    def __str__(self) -> str:
        return prose(self.headline, self.detail)


def by(row: Measure, clause: str) -> str:
    """A clause on the row's group as a sentence, with its column unless its name has that."""
    column = "" if is_coded(row.group, row.attribute) else f"by {row.attribute}, "
    return upper_first(f"{column}{clause}.")


def rate_of(view: View, subject: str) -> str:
    if subject == OUTCOME:
        return (
            "rate of the favourable outcome" if subject in view.chances else view.rate_name(subject)
        )
    if subject in view.study.funnels:
        return "rate of passing every stage" + f" of {subject}" * (len(view.study.funnels) > 1)
    if subject in view.stages:
        return f"pass rate at the stage {subject}"
    return view.rate_name(subject) + f" of {subject}" * (subject != "decision")


def prose(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
