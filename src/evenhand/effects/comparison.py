"""One group against the reference: which means can be estimated, and their estimates."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from math import nan

from evenhand.effects.contrasts import GROUP, REFERENCE, Contrast
from evenhand.effects.details import Overlap
from evenhand.effects.means import CounterfactualMeans, column_sets
from evenhand.effects.overlap import blamed, off_support
from evenhand.effects.pair import GroupPair, Qualified
from evenhand.effects.paths import Paths
from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact
from evenhand.model.subject import Subject
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Sample
from evenhand.plugins.boundary import calling
from evenhand.plugins.kinds import Estimator
from evenhand.runtime.threads import in_parallel


def analyse(
    pair: GroupPair,
    among: Bools,
    subject: Subject,
    wanted: Iterable[Contrast],
    estimator: Estimator,
) -> "Analysis":
    if too_few := pair.too_few(among):
        return Analysis(None, {}, too_few)
    sample, thetas = pair.sample(among), {theta for contrast in wanted for theta in contrast}
    in_parallel(sample.relative_odds, column_sets(thetas))
    refusals = _lacking_overlap(sample, thetas)
    with calling(estimator):
        for theta in thetas:
            if words := estimator.refusal(sample, theta):
                refusals[theta] = Fact.of("from_estimator", words=words)
    means = CounterfactualMeans(pair, among, subject, thetas - refusals.keys(), estimator)
    return Analysis(means, refusals)


def overlaps(pair: GroupPair, among: Bools, paths: Paths) -> Iterator[Overlap]:
    """The overlap as each block is added."""
    if pair.too_few(among):
        return
    sample, chain = pair.sample(among), []
    covariates, mediators = tuple(sorted(paths.covariates)), tuple[str, ...]()
    for block in (None, *paths.blocks):
        mediators = tuple(sorted(mediators + (block.columns if block else ())))
        thetas = [Theta(covariates, mediators, b, b ^ bool(block)) for b in (REFERENCE, GROUP)]
        chain.append(thetas[0])
        reference, group = (
            _effective_size(pair.by_person(among, sample.weight * sample.reweighting(theta)))
            for theta in thetas
        )
        broken = _first_without_overlap(sample, chain)
        blame = blamed(sample, broken) if broken else ()
        yield Overlap(block, off_support(sample, thetas[0]).in_one_group, (reference, group), blame)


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
