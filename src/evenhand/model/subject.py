"""Whatever is audited is a subject: it gives every person a value."""

from dataclasses import dataclass
from typing import Literal

from evenhand.model.arrays import Floats

Scale = Literal["chance", "amount"]
"""A chance of the favourable result, in [0, 1]; or an amount, such as pay."""
Better = Literal["higher", "lower"]


@dataclass(frozen=True)
class Subject:
    name: str
    kind: Literal["outcome", "decision", "system"]
    values: Floats
    """One for each measured person; NaN where the outcome or the decision is blank."""
    scale: Scale = "chance"
    unmitigated: Floats | None = None
    """For a mitigated decision, the chances under the same model with no mitigation."""
    reads: tuple[str, ...] | None = None
    """For a learned decision, the protected columns whose value changes someone's chance."""
    notes: tuple[str, ...] = ()

    @property
    def is_amount(self) -> bool:
        return self.scale == "amount"
