"""The groups that are large enough to mitigate, and a note for a nearly constant policy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand import Context, Floats, Groups, People, Policy
from evenhand.kit import Bools, Ints, comparators_under, listing

FEWEST_PEOPLE = 30
FEWEST_WITH_OUTCOME = 10
NEARLY_NOBODY = 0.05
SAMPLE = 5000
GIVEN_OUTCOMES: dict[str, tuple[int, ...]] = {
    "parity_difference": (),
    "disparate_impact": (),
    "impact_ratio": (),
    "equal_opportunity_difference": (1,),
    "equalized_odds_difference": (0, 1),
    "average_odds_difference": (0, 1),
}
"""The outcomes that each measure's selection rates are conditional on; none for everyone."""


@dataclass(frozen=True)
class EligibleGroups:
    """The groups with enough training people to tune on, the reference first.

    Everyone else, whose group is small, new or blank, shares the code `len(self)`.
    """

    attribute: str
    labels: tuple[str, ...]
    comparators: tuple[bool, ...]
    """Whether each may set the standard for the others. A tiny group is only held to it."""

    @classmethod
    def find(cls, people: People, context: Context, outcomes: tuple[int, ...] = ()) -> Self:
        """Empty if fewer than two groups qualify. Each needs people with each of `outcomes`."""
        groups = people.groups[context.attribute]
        sizes = group_sizes(groups)
        enough = sizes >= FEWEST_PEOPLE
        need = f"{FEWEST_PEOPLE} training people"
        for outcome in outcomes:
            enough &= group_sizes(groups, people.labels == outcome) >= FEWEST_WITH_OUTCOME
            need += f", {FEWEST_WITH_OUTCOME} with the {'' if outcome else 'un'}favourable outcome"
        if enough.sum() < 2:
            context.note(f"Nothing is evened out, since that takes two groups with {need}.")
            return cls(context.attribute, (), ())
        if small := [label for label, ok in zip(groups.labels, enough, strict=True) if not ok]:
            context.note(f"Not evened out, since a group needs {need}: {listing(small)}.")
        order = sorted(np.flatnonzero(enough), key=lambda g: (g != groups.reference, -sizes[g]))
        large = comparators_of(groups, context)[order]
        labels = tuple(groups.labels[code] for code in order)
        return cls(context.attribute, labels, tuple((large | (large.sum() < 2)).tolist()))

    def __len__(self) -> int:
        return len(self.labels)

    def codes(self, people: People) -> Ints:
        groups = people.groups[self.attribute]
        position = {label: code for code, label in enumerate(self.labels)}
        lookup = [*(position.get(label, len(self)) for label in groups.labels), len(self)]
        return np.array(lookup, dtype=np.intp)[groups.codes]

    def totals(self, people: People, values: Floats | float = 1.0) -> Floats:
        """The weighted sum of the values for each group and outcome, the unfavourable first."""
        cells = 2 * self.codes(people) + people.labels.astype(np.intp)
        sums = np.bincount(cells, people.weight * values, minlength=2 * len(self) + 2)
        return sums.reshape(-1, 2)[:-1].astype(np.float64)


def group_sizes(groups: Groups, among: Bools | slice = slice(None)) -> Ints:
    return np.bincount(groups.codes[among] + 1, minlength=len(groups.labels) + 1)[1:]


def comparators_of(groups: Groups, context: Context) -> Bools:
    """The groups that may set the standard, by the rule that the study's impact ratios follow."""
    return comparators_under(group_sizes(groups).astype(float), context.comparator)


def note_if_uniform(people: People, chances: Floats, context: Context) -> None:
    """Add a note if nearly everyone gets the same chance."""
    rate = np.average(chances, weights=people.weight)
    base = np.average(people.labels, weights=people.weight)
    # A threshold that sets apart a share s of the people has a mean absolute deviation of about 2s.
    set_apart = np.average(np.abs(chances - rate), weights=people.weight) / 2
    if set_apart < min(NEARLY_NOBODY, base * (1 - base) / 4):
        context.note(
            f"This policy decides the same for nearly everyone: it selects {rate:.1%} of the "
            f"training people, of whom {base:.1%} have the favourable outcome."
        )


def noted_if_uniform(policy: Policy, people: People, context: Context) -> Policy:
    """Run `note_if_uniform` on a sample of the people, and return the policy."""
    sample = people.take(np.arange(0, len(people), -(-len(people) // SAMPLE)))
    note_if_uniform(sample, policy(sample), context)
    return policy
