"""Find which columns a policy reads, by changing each and comparing its chances."""

from dataclasses import replace

import numpy as np

from evenhand.model.arrays import Floats
from evenhand.model.people import UNKNOWN, People
from evenhand.plugins.kinds import Policy

TRIED = 20_000


def protected_columns_read(policy: Policy, people: People) -> tuple[str, ...]:
    """The protected columns that change someone's chance when changed, or hidden, alone."""
    people = _some(people, TRIED)
    chances = policy(people)
    return tuple(
        name
        for name, groups in people.groups.items()
        if groups.columns == (name,)
        and any(_moves(policy, change(people, name), chances) for change in (_regrouped, _hidden))
    )


def columns_needed(policy: Policy, people: People) -> tuple[str, ...]:
    """The columns of the frame that the policy cannot do without."""
    people = _some(people, 50)
    chances = policy(people)
    return tuple(
        name
        for name in people.frame.columns
        if _moves(policy, replace(people, frame=people.frame.drop(columns=name)), chances)
    )


def _some(people: People, most: int) -> People:
    return people.take(np.arange(0, len(people), -(-len(people) // most)))


def _moves(policy: Policy, people: People, chances: Floats) -> bool:
    try:
        return not np.allclose(policy(people), chances, rtol=0, atol=1e-9, equal_nan=True)
    except Exception:  # it worked a moment ago, so it needs what was taken away
        return True


def _regrouped(people: People, column: str) -> People:
    """Give everyone the protected value of someone in the next group."""
    present, examples, position = np.unique(
        people.groups[column].codes, return_index=True, return_inverse=True
    )
    donor = people.take(examples[(position + 1) % len(present)])
    frame = people.frame.copy()
    frame[column] = donor.frame[column].array
    groups = {
        name: donor.groups[name] if column in own.columns else own
        for name, own in people.groups.items()
    }
    return replace(people, frame=frame, groups=groups)


def _hidden(people: People, column: str) -> People:
    unknown = np.full(len(people), UNKNOWN)
    groups = {
        name: replace(own, codes=unknown) if column in own.columns else own
        for name, own in people.groups.items()
    }
    return replace(people, groups=groups)
