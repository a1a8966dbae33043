"""Whatever is audited is a subject: it gives every person a value."""

from dataclasses import dataclass, replace
from typing import Literal

from evenhand.model.arrays import Bools, Floats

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
    held_out: bool = False
    """Whether it was fitted, and so may be measured on the held-out people alone."""
    unmitigated: Floats | None = None
    """For a mitigated decision, the chances under the same model with no mitigation."""
    reads: tuple[str, ...] | None = None
    """For a learned decision, the protected columns whose value changes someone's chance."""
    notes: tuple[str, ...] = ()

    def among(self, people: Bools) -> "Subject":
        """The subject on some of its people."""
        scores, unmitigated = (
            None if own is None else own[people] for own in (self.scores, self.unmitigated)
        )
        return replace(self, values=self.values[people], scores=scores, unmitigated=unmitigated)
