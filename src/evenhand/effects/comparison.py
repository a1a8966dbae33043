"""One group against the reference: which means can be estimated, and their estimates."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b
from math import nan

import numpy as np

from evenhand.effects.contrasts import GROUP, REFERENCE, Contrast
from evenhand.effects.details import Overlap
from evenhand.effects.estimates import EffectEstimate
from evenhand.effects.means import CounterfactualMeans
from evenhand.effects.overlap import blamed, off_support
from evenhand.effects.paths import Paths
from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact, Measure
from evenhand.model.people import Groups, People
from evenhand.model.subject import Subject
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Cache, Sample
from evenhand.plugins.boundary import calling
from evenhand.plugins.kinds import Estimator

MIN_PEOPLE = 15
"""The fewest people in a group for whom the intervals hold."""

Qualified = tuple[EffectEstimate | None, Fact | None]
"""An estimate and any caveat; or None, and the reason."""


class GroupPair:
    """The people of two groups. Subjects that are blank for the same people share a sample."""

    def __init__(
        self, people: People, groups: Groups, code: int, seed: int, estimator: Estimator
    ) -> None:
        self.labels = groups.labels[groups.reference], groups.labels[code]
        self.rows = np.flatnonzero((groups.codes == code) | (groups.codes == groups.reference))
        self.people, self.group = people, groups.codes[self.rows] == code
        self.seed, self.estimator, self.samples = seed, estimator, Cache()

    def sample(self, known: Bools) -> Sample | None:
        """None if either group is too small."""
        if np.bincount(self.group[known], minlength=2).min() < MIN_PEOPLE:
            return None

        def take() -> Sample:
            people = self.people.take(self.rows[known])
            return Sample(people.frame, self.group[known], people.weight, self.seed)

        return self.samples.once(blake2b(np.packbits(known).tobytes()).digest(), take)

    def analyse(self, subject: Subject, wanted: Iterable[Contrast]) -> "Analysis":
        values = subject.values[self.rows]
        known = ~np.isnan(values)
        if not (sample := self.sample(known)):
            sizes = np.bincount(self.group[known], minlength=2)
            label, size = self.labels[sizes.argmin()], int(sizes.min())
            too_few = Fact.of("too_few_to_compare", group=label, people=size, needed=MIN_PEOPLE)
            return Analysis(None, {}, too_few)
        thetas = {theta for contrast in wanted for theta in contrast}
        refusals = _lacking_overlap(sample, thetas)
        with calling(self.estimator):
            for theta in thetas:
                if words := self.estimator.refusal(sample, theta):
                    refusals[theta] = Fact.of("from_estimator", words=words)
        means = CounterfactualMeans.fit(
            sample, values, subject.scale, thetas - refusals.keys(), self.estimator
        )
        return Analysis(means, refusals)

    def row(self, name: str, qualified: Qualified, *caveats: Fact) -> Measure:
        """An estimate with its flags, or the reason that there is none."""
        (estimate, fact), (versus, group) = qualified, self.labels
        if not estimate:
            return Measure(name, group=group, versus=versus, reason=fact)
        flags = tuple(dict.fromkeys(filter(None, (fact, *caveats))))
        return Measure(name, *estimate.interval(), group=group, versus=versus, flags=flags)

    def overlap(self, paths: Paths, subject: Subject) -> Iterator[Overlap]:
        """The overlap as each block is added, among the people for whom this subject is known."""
        if not (sample := self.sample(~np.isnan(subject.values[self.rows]))):
            return
        covariates, mediators = tuple(sorted(paths.covariates)), tuple[str, ...]()
        chain = []
        for block in (None, *paths.blocks):
            mediators = tuple(sorted(mediators + (block.columns if block else ())))
            thetas = [Theta(covariates, mediators, b, b ^ bool(block)) for b in (REFERENCE, GROUP)]
            chain.append(thetas[0])
            reference, group = (
                _effective_size(sample.weight * sample.reweighting(t)) for t in thetas
            )
            broken = _first_without_overlap(sample, chain)
            blame = blamed(sample, broken) if broken else ()
            share = off_support(sample, thetas[0]).in_one_group
            yield Overlap(block, share, (reference, group), blame)


@dataclass(frozen=True)
class Analysis:
    """One subject in one comparison."""

    means: CounterfactualMeans | None
    refusals: dict[Theta, Fact]
    too_few: Fact | None = None

    @property
    def people(self) -> float:
        return _effective_size(self.means.sample.weight) if self.means else 0.0

    def value(self, contrast: Contrast) -> float:
        """The estimate alone; NaN if it is refused."""
        if not self.means or contrast.keys() & self.refusals.keys():
            return nan
        return sum(sign * self.means.values[theta] for theta, sign in sorted(contrast.items()))

    def estimate(self, contrast: Contrast) -> Qualified:
        if not self.means:
            return None, self.too_few
        if refused := sorted(contrast.keys() & self.refusals.keys()):
            return None, self.refusals[min(refused, key=lambda theta: len(theta.columns))]
        sample = self.means.sample
        thin = [s for theta in contrast if (s := off_support(sample, theta)).worth_noting]
        caveat = Fact.of("thin_overlap", share=max(thin).in_one_group) if thin else None
        return self.means.estimate(contrast), caveat


def _lacking_overlap(sample: Sample, thetas: Collection[Theta]) -> dict[Theta, Fact]:
    """The means to refuse. A lack of overlap on some columns holds for any that include them."""
    every = sorted(thetas, key=lambda theta: (len(theta.columns), theta))
    refusals = {}
    for theta in thetas:
        within = [t for t in every if set(t.columns) <= set(theta.columns)]
        if broken := _first_without_overlap(sample, within):
            columns, share = blamed(sample, broken), off_support(sample, broken).in_one_group
            refusals[theta] = Fact.of("no_overlap", columns=columns, share=share)
    return refusals


def _first_without_overlap(sample: Sample, chain: Iterable[Theta]) -> Theta | None:
    return next((theta for theta in chain if off_support(sample, theta).too_many), None)


def _effective_size(weight: Floats) -> float:
    """Kish's effective sample size."""
    return float(weight.sum() ** 2 / (weight @ weight))
