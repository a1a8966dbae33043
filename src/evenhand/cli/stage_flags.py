"""`--stage` and `--stages`: a funnel, as the decisions and the system that they stand for."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from evenhand.model.errors import StudyError
from evenhand.study.study import OUTCOME

FUNNEL = "funnel"


def by_column(passes: Mapping[str, list[str]]) -> dict[str, Any]:
    """A column for each stage, with the values that pass it."""
    if len(passes) < 2:
        raise StudyError("repeat it for each stage, in order; for one, use --decision", "--stage")
    return _funnel([(column, column, values) for column, values in passes.items()])


def by_last_stage(column: str, reached: list[str]) -> dict[str, Any]:
    """One column of how far each person got. Each value after the first is a stage."""
    if len(set(reached)) < max(3, len(reached)):
        example = f"{column}=applied,interviewed,hired"
        raise StudyError(f"list three or more values in order, each once: {example}", "--stages")
    return _funnel([(reached[at], column, reached[at:]) for at in range(1, len(reached))])


def _funnel(stages: Sequence[tuple[str, str, list[str]]]) -> dict[str, Any]:
    """Each stage is a label, a column and its favourable values."""
    decisions: dict[str, Any] = {}
    for number, (label, column, favorable) in enumerate(stages, 1):
        name = "-".join(re.findall("[a-z0-9]+", label.lower()))[:30].rstrip("-")
        if not name[:1].isalpha() or name in (FUNNEL, OUTCOME, *decisions):
            name = f"stage-{number}"
        decisions[name] = {"column": column, "favorable": favorable}
    return {"decisions": decisions, "systems": {FUNNEL: {"stages": list(decisions)}}}
