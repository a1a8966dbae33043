"""Whatever is audited is a subject: it gives every person a value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.search import Search

ValueScale = Literal["chance", "amount"]
"""A chance of the favourable result, in [0, 1]; or an amount, such as pay."""
Better = Literal["higher", "lower"]


@dataclass(frozen=True)
class Subject:
    name: str
    kind: Literal["outcome", "decision", "system"]
    values: Floats
    """One for each measured person; NaN where the outcome or the decision is blank."""
    scale: ValueScale = "chance"
    better: Better | None = "higher"
    """Which way favours a person. None for an amount whose direction the study does not give."""
    scores: Floats | None = None
    """The score behind a decision's threshold, on the same people. Higher is more favoured."""
    score_sign: int = 1
    """-1 if `scores` are the negatives of the scores as they were given."""
    predicts: bool = False
    """Whether the scores, as they were given, are probabilities."""
    held_out: bool = False
    """Whether it was fitted, and so may be measured on the held-out people alone."""
    unmitigated: Floats | None = None
    """For a mitigated decision, the chances under the same model with no mitigation."""
    reads: tuple[str, ...] | None = None
    """For a learned decision, the protected columns whose value changes someone's chance."""
    notes: tuple[str, ...] = ()
    reach: Floats | None = None
    """For a stage of a funnel, each person's chance of reaching it. It multiplies their weight."""
    passed: Mapping[str, Floats] = field(default_factory=dict)
    """For a funnel, by stage, each person's chance of getting past it and all before it."""
    search: Search | None = None
    """For a mitigation that chose among models, what it tried."""
    unmitigated_scores: Floats | None = None
    """With a `search`, the scores of the decision's own model."""
    log: bool = False
    """Whether the values are the natural logs of amounts, so that gaps are proportions."""
    variance: Floats | None = None
    """If each value is the mean of a row's people, the variance among them."""

    def among(self, people: Bools | Ints) -> "Subject":
        """The subject on some of its people."""
        return self._mapped(lambda own: own[people])

    def on_everyone(self, held_out: Bools) -> "Subject":
        """The subject on all the people: blank for those whom it was fitted to."""

        def spread(own: Floats) -> Floats:
            whole = np.full(len(held_out), np.nan)
            whole[held_out] = own
            return whole

        return self._mapped(spread) if self.held_out else self

    def reached_with(self, reach: Floats) -> "Subject":
        """The subject as a stage: blank for the people who cannot reach it."""
        stage = self._mapped(lambda own: np.where(reach > 0, own, np.nan))
        return replace(stage, reach=np.where(reach > 0, reach, 1))

    def _mapped(self, change: Callable[[Floats], Floats]) -> "Subject":
        arrays: dict[str, Any] = {
            name: change(own) for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        return replace(self, **arrays, passed={s: change(own) for s, own in self.passed.items()})
