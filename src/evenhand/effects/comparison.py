"""One group against the reference: which means can be estimated, and their estimates."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from math import nan

import numpy as np

from evenhand.effects.contrasts import GROUP, REFERENCE, Contrast, Theta
from evenhand.effects.estimates import Estimate
from evenhand.effects.findings import Overlap
from evenhand.effects.means import Means
from evenhand.effects.overlap import blamed, stranded
from evenhand.effects.paths import Paths
from evenhand.effects.sample import Sample, Shared
from evenhand.model.arrays import Bools, Floats
from evenhand.model.encoding import is_nominal
from evenhand.model.errors import listing
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject

FEWEST = 15
"""The fewest people in a group for whom the intervals hold."""
PEOPLE_PER_TERM = 5


class Pair:
    """The people of two groups. Subjects that are blank for the same people share a sample."""

    def __init__(
        self, people: People, groups: Groups, code: int, seed: int, estimator: str
    ) -> None:
        self.labels = groups.labels[groups.reference], groups.labels[code]
        self.rows = np.flatnonzero((groups.codes == code) | (groups.codes == groups.reference))
        self.people, self.group = people, groups.codes[self.rows] == code
        self.seed, self.estimator, self.shared = seed, estimator, Shared()

    def sample(self, known: Bools) -> Sample | None:
        """None if either group is too small."""
        if np.bincount(self.group[known], minlength=2).min() < FEWEST:
            return None
        return self.shared.once(
            _digest(known),
            lambda: Sample(self.people.take(self.rows[known]), self.group[known], self.seed),
        )

    def analyse(self, subject: Subject, wanted: Iterable[Contrast]) -> "Analysis":
        chances = subject.values[self.rows]
        known = ~np.isnan(chances)
        if not (sample := self.sample(known)):
            sizes = np.bincount(self.group[known], minlength=2)
            label, size = self.labels[sizes.argmin()], sizes.min()
            return Analysis(None, {}, f"too few people: {label} has {size}, and it takes {FEWEST}")
        thetas = {theta for contrast in wanted for theta in contrast}
        refusals = _refusals(sample, thetas)
        if self.estimator == "regression":
            refusals |= _too_wide(sample, thetas)
        estimable = thetas - refusals.keys()
        return Analysis(
            Means.fit(sample, chances, subject.is_amount, estimable, self.estimator), refusals
        )

    def overlap(self, paths: Paths, subject: Subject) -> Iterator[Overlap]:
        """Among the people for whom this subject is known."""
        if not (sample := self.sample(~np.isnan(subject.values[self.rows]))):
            return
        covariates, mediators = tuple(sorted(paths.covariates)), tuple[str, ...]()
        chain = []
        for block in (None, *paths.blocks):
            mediators = tuple(sorted(mediators + (block.columns if block else ())))
            thetas = [Theta(covariates, mediators, b, b ^ bool(block)) for b in (REFERENCE, GROUP)]
            chain.append(thetas[0])
            reference, group = (_kish(sample.weight * sample.reweighting(t)) for t in thetas)
            broken = _first_broken(sample, chain)
            blame = blamed(sample, broken) if broken else ()
            yield Overlap(
                block, stranded(sample, thetas[0]).in_one_group, (reference, group), blame
            )


@dataclass(frozen=True)
class Analysis:
    """One subject in one comparison."""

    means: Means | None
    refusals: dict[Theta, str]
    too_few: str = ""

    @property
    def people(self) -> float:
        return _kish(self.means.sample.weight) if self.means else 0.0

    def value(self, contrast: Contrast) -> float:
        """The estimate alone; NaN if it is refused."""
        if not self.means or contrast.keys() & self.refusals.keys():
            return nan
        return sum(sign * self.means.values[theta] for theta, sign in sorted(contrast.items()))

    def estimate(self, contrast: Contrast) -> tuple[Estimate | None, str]:
        """An estimate and any caveat; or None, and the reason."""
        if not self.means:
            return None, self.too_few
        if refused := sorted(contrast.keys() & self.refusals.keys()):
            return None, self.refusals[min(refused, key=lambda theta: len(theta.columns))]
        sample = self.means.sample
        thin = [s for theta in contrast if (s := stranded(sample, theta)).worth_noting]
        return self.means.estimate(contrast), f"thin overlap: {max(thin)}" if thin else ""


def _refusals(sample: Sample, thetas: Collection[Theta]) -> dict[Theta, str]:
    """Groups that do not overlap on some columns do not overlap on more of them either."""
    every = sorted(thetas, key=lambda theta: (len(theta.columns), theta))
    refusals = {}
    for theta in thetas:
        if broken := _first_broken(
            sample, [t for t in every if set(t.columns) <= set(theta.columns)]
        ):
            columns = listing(blamed(sample, broken))
            refusals[theta] = f"too little overlap: given {columns}, {stranded(sample, broken)}"
    return refusals


def _too_wide(sample: Sample, thetas: Collection[Theta]) -> dict[Theta, str]:
    """A plain regression fits so many levels by heart, and then looks sure of itself."""
    refusals = {}
    for theta in thetas:
        levels = {c: sample.binned(c).size for c in theta.columns if is_nominal(sample.frame[c])}
        terms = len(theta.columns) - len(levels) + sum(levels.values())
        if terms * PEOPLE_PER_TERM > len(sample.weight):
            refusals[theta] = (
                f"too many terms for the regression estimator: {terms}, for "
                f"{len(sample.weight)} people. Use the robust one"
            )
    return refusals


def _first_broken(sample: Sample, chain: Iterable[Theta]) -> Theta | None:
    return next((theta for theta in chain if stranded(sample, theta).too_many), None)


def _kish(weight: Floats) -> float:
    return float(weight.sum() ** 2 / (weight @ weight))


def _digest(known: Bools) -> bytes:
    return blake2b(np.packbits(known).tobytes()).digest()
