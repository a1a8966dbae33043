"""Write a policy as a table of thresholds by group, if that is all that it is.

The policy is shown people who have a score and a group, and nothing else. One that needs more
fails. Each step in its chances is then found by bisection, to the last bit.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evenhand.decisions.fitted import GIVEN_SCORE, FittedDecision
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError
from evenhand.model.people import UNKNOWN, People

GRID = 2001
MOST_STEPS = 100
HUGE = np.finfo(float).max / 1e10


def threshold_table(name: str, decision: FittedDecision) -> dict[str, Any]:
    """Each group's steps, by rising score. The last step that a score reaches gives its chance."""
    refusal = f"{name!r} is not just thresholds by group"
    if decision.top or not decision.score_column:
        raise StudyError(f"{refusal}: it {'ranks a batch' if decision.top else 'has no score'}")
    groups, recorded = decision.profile.groups, decision.score_column != GIVEN_SCORE
    attribute = decision.attribute
    sizes = np.geomspace(1e-9, HUGE, GRID)
    grid = np.union1d(np.linspace(0, 1, GRID), [*-sizes, *sizes] if recorded else [])

    def chances(code: int, scores: Floats) -> Floats:
        codes = np.full(len(scores), code)
        own = {attribute: replace(groups[attribute], codes=codes)} if attribute else {}
        frame = pd.DataFrame({decision.score_column: scores})
        try:
            return decision.policy(People(frame, own, np.ones(len(scores))))
        except Exception:
            raise StudyError(f"{refusal}: it reads more than a score and a group") from None

    labels = groups[attribute].labels if attribute else ()
    *known, other = (
        _steps(partial(chances, code), grid, refusal) for code in (*range(len(labels)), UNKNOWN)
    )
    return {
        "decision": name,
        "score": decision.score_column if recorded else None,
        "attribute": attribute,
        "groups": dict(zip(labels, known, strict=True)),
        "other": other,
    }


def _steps(
    chances: Callable[[Floats], Floats], scores: Floats, refusal: str
) -> list[dict[str, float | None]]:
    values = chances(scores)
    while True:
        rising = np.flatnonzero(np.diff(values))
        if len(rising) > MOST_STEPS:
            raise StudyError(f"{refusal}: its chance changes smoothly with the score")
        low, high = scores[rising], scores[rising + 1]
        between = (middle := low + (high - low) / 2) > low
        if not (between := between & (middle < high)).any():
            break
        scores = np.insert(scores, rising[between] + 1, middle[between])
        values = np.insert(values, rising[between] + 1, chances(middle[between]))
    starts = zip([None, *high.tolist()], values[[0, *rising + 1]].tolist(), strict=True)
    return [{"from": start, "chance": chance} for start, chance in starts]
