"""One group beside the reference: who is compared, and how their rows add up to an estimate."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from evenhand.effects.estimates import EffectEstimate
from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject
from evenhand.nuisance.sample import Cache, Sample

MIN_PEOPLE = 15
"""The fewest people in a group for whom the intervals hold."""

Qualified = tuple[EffectEstimate | None, Fact | None]
"""An estimate and any caveat; or None, and the reason."""


class GroupPair:
    """The rows of two groups. Masks are over these rows, and equal masks share a sample."""

    def __init__(self, people: People, groups: Groups, code: int, seed: int) -> None:
        self.labels = groups.labels[groups.reference], groups.labels[code]
        self.rows = np.flatnonzero((groups.codes == code) | (groups.codes == groups.reference))
        self.people, self.group = people, groups.codes[self.rows] == code
        self.seed, self.samples = seed, Cache()
        self.person = (
            np.arange(len(self.rows))
            if people.ids is None
            else np.unique(people.ids[self.rows], return_inverse=True)[1]
        )
        self._size = int(self.person.max(initial=-1)) + 1

    def weighted_for(self, subject: Subject) -> "GroupPair":
        """A stage of a funnel weights each person by their chance of reaching it."""
        if subject.reach is None or (subject.reach == 1).all():
            return self
        pair = copy(self)
        pair.people = replace(self.people, weight=self.people.weight * subject.reach)
        pair.samples = Cache()
        return pair

    def known(self, subject: Subject) -> Bools:
        known: Bools = ~np.isnan(subject.values[self.rows])
        return known

    def complete(self, subject: Subject, columns: Collection[str]) -> tuple[Bools, list[Fact]]:
        """Who has a value and no blank in these columns; and a flag, if that leaves anyone out."""
        known = self.known(subject)
        blanks = {c: known & self.people.frame[c].isna().to_numpy()[self.rows] for c in columns}
        if not (blanks := {column: own for column, own in sorted(blanks.items()) if own.any()}):
            return known, []
        kept = known & ~np.any(list(blanks.values()), axis=0)
        sizes = {"people": self.count(kept), "of": self.count(known)}
        own = self.count(kept & self.group), self.count(known & self.group)
        return kept, [Fact.of("complete_rows", columns=tuple(blanks), own=own, **sizes)]

    def count(self, among: Bools) -> int:
        """How many different people these rows are about."""
        return int(np.count_nonzero(np.bincount(self.person[among])))

    def too_few(self, among: Bools, needed: int = MIN_PEOPLE) -> Fact | None:
        sizes = [self.count(among & (self.group == side)) for side in (False, True)]
        size, label = min(zip(sizes, self.labels, strict=True), key=lambda pair: pair[0])
        fact = Fact.of("too_few_to_compare", group=label, people=size, needed=needed)
        return fact if size < needed else None

    def sample(self, among: Bools, repeat: int = 0) -> Sample:
        """Each repeat deals the same people into other folds."""

        def take() -> Sample:
            people, seed = self.people.take(self.rows[among]), self.seed + (repeat << 32)
            return Sample(people.frame, self.group[among], people.weight, seed, people.ids)

        return self.samples.once((digest(among), repeat), take)

    def by_person(self, among: Bools, terms: Floats) -> Floats:
        """Each person's sum of terms, which are given for the chosen rows."""
        return np.bincount(self.person[among], terms, self._size).astype(np.float64, copy=False)

    def estimate(self, among: Bools, value: float, influence: Floats, of: Floats) -> EffectEstimate:
        """From each row's influence. `of` are the values that it is estimated from."""
        return EffectEstimate(value, self.by_person(among, influence), np.sqrt(np.mean(of**2)))

    def gap(self, among: Bools, values: Floats, weight: Floats | None = None) -> EffectEstimate:
        """The group's mean less the reference's, from values for the chosen rows."""
        weight = self.people.weight[self.rows[among]] if weight is None else weight
        side = self.group[among].astype(np.intp)
        share = weight / np.bincount(side, weight)[side]
        means = np.bincount(side, share * values)
        influence = (2 * side - 1) * share * (values - means[side])
        return self.estimate(among, float(means[1] - means[0]), influence, values)

    def gap_left_out(self, subject: Subject, among: Bools) -> EffectEstimate:
        """The subject's whole gap, less its gap among the chosen rows."""
        values, known = subject.values[self.rows], self.known(subject)
        return self.gap(known, values[known]) - self.gap(among, values[among])

    def row(self, name: str, qualified: Qualified, *caveats: Fact) -> Measure:
        """An estimate with its flags, or the reason that there is none."""
        (estimate, fact), (versus, group) = qualified, self.labels
        if not estimate:
            flags = tuple(flag for flag in caveats if flag.kind == "complete_rows")
            return Measure(name, group=group, versus=versus, reason=fact, flags=flags)
        flags = tuple(dict.fromkeys(filter(None, (fact, *caveats))))
        return Measure(name, *estimate.interval(), group=group, versus=versus, flags=flags)

    def count_row(self, name: str, among: Bools, *caveats: Fact) -> Measure:
        row = Measure.exact(name, self.count(among), group=self.labels[1], versus=self.labels[0])
        return row._replace(flags=caveats)


def digest(among: Bools) -> bytes:
    return blake2b(np.packbits(among).tobytes()).digest()


def is_binary(subject: Subject, values: Floats) -> bool:
    return subject.scale == "chance" and bool((values % 1 == 0).all())
