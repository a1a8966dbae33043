"""Cross-validate candidates against the decision's own model, at its selection rate."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist

import numpy as np

from evenhand import Context, Floats, Learner, People
from evenhand.kit import (
    Bools,
    CandidateModel,
    Ints,
    Objection,
    PairedChange,
    auc_change,
    impact_ratio_changes,
    in_parallel,
    progress_bar,
    top_chances,
)
from evenhand_plugins.mitigations.alternatives.recipes import GapPenalty, Recipe
from evenhand_plugins.mitigations.groups import FEWEST_PEOPLE, comparators_of, group_sizes

ALPHA = 0.05


@dataclass(frozen=True)
class Validated:
    """A candidate against the baseline. Ratios are the lowest of each attribute."""

    recipe: Recipe
    scores: Floats
    """Out of fold."""
    auc: PairedChange
    large: PairedChange
    """Among the groups that can set the standard. These are what the search raises."""
    judged: PairedChange
    """Among all the groups that are large enough to judge. These must not fall."""


class CrossValidation:
    def __init__(
        self,
        people: People,
        model: Learner,
        fold: Ints,
        context: Context,
        max_loss: float,
        unseen: Floats | None,
    ) -> None:
        """`unseen` are the baseline's own scores, if it was trained on none of these people."""
        self.people, self.model, self.fold, self.max_loss = people, model, fold, max_loss
        self.comparators = {
            name: comparators_of(groups, context)
            for name, groups in people.groups.items()
            if len(groups.columns) == 1 or name in context.attributes
        }
        self.served = np.isin(list(self.comparators), context.attributes or [context.attribute])
        self.progress = progress_bar("Searching for alternatives", "fit", 0)
        self.penalty: GapPenalty | None = None
        self.tried: dict[Recipe, Validated] = {}
        self.scores = self._out_of_fold([Recipe()])[0] if unseen is None else unseen
        self.chances = model.decide(lambda _: self.scores)(people)
        self.rate = float(np.average(self.chances, weights=people.weight))
        self.baseline = self._against_baseline(Recipe(), self.scores)
        # Against a decision with no gap, the error of a change is that of the baseline's own ratio.
        self.gap_errors = self._lowest_ratios(np.ones(len(people))).error

    def run(self, recipes: Iterable[Recipe]) -> list[Validated]:
        """Every fold of every new recipe is fitted side by side."""
        wanted = list(recipes)
        new = [recipe for recipe in dict.fromkeys(wanted) if recipe not in self.tried]
        for recipe, scores in zip(new, self._out_of_fold(new), strict=True):
            self.tried[recipe] = self._against_baseline(recipe, scores)
        return [self.tried[recipe] for recipe in wanted]

    def gain(self, found: Validated) -> float:
        """The mean rise in the lowest ratios of the attributes that are served."""
        return float(np.nan_to_num(found.large.after - found.large.before)[self.served].mean())

    def excess_loss(self, found: Validated) -> float:
        """How far the AUC is under the limit, with one standard error to spare."""
        return float((1 - self.max_loss) * found.auc.before - found.auc.after + found.auc.error)

    def harms(self, found: Validated) -> bool:
        """Whether any attribute's lowest ratio falls beyond chance, allowing for their number."""
        z = NormalDist().inv_cdf(1 - ALPHA / 2 / len(self.comparators))
        return any((c.before - c.after > z * c.error).any() for c in (found.large, found.judged))

    def raised(self, found: Validated) -> Bools:
        """The attributes with a shown gain, allowing for every candidate and pair (Bonferroni).

        The gap that it lessens must be shown too. A model that reads the group learns a small one
        by chance, which about doubles that gap's variance.
        """
        sizes = np.array([large.sum() for large in self.comparators.values()])[self.served]
        tests = len(self.tried) * max(2, int(sizes @ (sizes - 1)))
        before, after, error = found.large
        z = NormalDist().inv_cdf(1 - ALPHA / tests)
        shown: Bools = (after - before > z * error) & (1 - before > z * 2**0.5 * self.gap_errors)
        return shown & self.served

    def objection(self, found: Validated) -> Objection | None:
        if self.excess_loss(found) > 0:
            return "cost"
        if self.harms(found):
            return "harm"
        return None if self.raised(found).any() and self.gain(found) > 0 else "no_gain"

    def candidate(self, found: Validated) -> CandidateModel:
        kind, dropped, options, penalty = found.recipe
        ratios, objection = tuple(found.large.after.tolist()), kind and self.objection(found)
        return CandidateModel(
            kind, float(found.auc.after), ratios, dropped, options, penalty, objection
        )

    def lowest_groups(self) -> tuple[str, ...]:
        """Under the baseline."""
        return tuple(
            self.people.groups[name].labels[
                np.where(large, self._ratios(name, self.chances).before, 2).argmin()
            ]
            for name, large in self.comparators.items()
        )

    def _out_of_fold(self, recipes: list[Recipe]) -> Floats:
        scores, folds = np.empty((len(recipes), len(self.people))), np.unique(self.fold)

        def fit(job: tuple[int, int]) -> None:
            index, unseen = job[0], self.fold == job[1]
            scorer = recipes[index].fit(self.model, self.people.take(~unseen), self.penalty)
            scores[index, unseen] = scorer(self.people.take(unseen))
            self.progress.update()

        self.progress.total += len(recipes) * len(folds)
        in_parallel(fit, product(range(len(recipes)), folds))
        return scores

    def _ratios(self, name: str, chances: Floats) -> PairedChange:
        groups, comparators = self.people.groups[name], self.comparators[name]
        return impact_ratio_changes(self.people, groups, comparators, self.chances, chances)

    def _lowest_ratios(self, chances: Floats, small_too: bool = False) -> PairedChange:
        lowest = []
        for name, large in self.comparators.items():
            judged = small_too & (group_sizes(self.people.groups[name]) >= FEWEST_PEOPLE)
            lowest.append(_lowest(self._ratios(name, chances), np.flatnonzero(large | judged)))
        return PairedChange(*np.transpose(lowest))

    def _against_baseline(self, recipe: Recipe, scores: Floats) -> Validated:
        chances = top_chances(scores, self.people.weight, self.rate)
        large, judged = (self._lowest_ratios(chances, small_too) for small_too in (False, True))
        return Validated(
            recipe, scores, auc_change(self.people, self.scores, scores), large, judged
        )


def _lowest(ratios: PairedChange, among: Ints) -> tuple[float, float, float]:
    """The lowest before and after, with the larger error of the groups that they belong to."""
    first, second = (among[own[among].argmin()] for own in (ratios.before, ratios.after))
    return ratios.before[first], ratios.after[second], ratios.error[[first, second]].max()
