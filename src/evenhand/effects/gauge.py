"""Path effects for a mitigation that steers by them."""

import numpy as np

from evenhand.effects.comparison import Pair
from evenhand.effects.contrasts import contrasts
from evenhand.effects.paths import paths_of
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing
from evenhand.model.measure import Measure
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.plugins.context import Context


class EffectGauge:
    """One effect of the context's attribute, on the study's graph, by the `robust` estimator.

    It is for policies that read `inputs` and nothing else. The models of the group are fitted once.
    """

    def __init__(
        self, people: People, context: Context, effect: str, inputs: tuple[str, ...]
    ) -> None:
        knowledge, attribute = context.graph.knowledge, context.attribute
        if attribute not in (tiered := [c for c in people.groups if c in knowledge.nodes]):
            raise StudyError(
                f"{attribute!r} has no paths, since it is not a column of causal.tiers. "
                f"Set the decision's `attribute` to one of {listing(tiered)}"
            )
        self.paths = paths_of(attribute, context.explaining, context.graph)
        self._effect, self._contrast = effect, contrasts(self.paths, inputs)[effect]
        groups, self._people = people.groups[attribute], len(people)
        self._pairs = {
            groups.labels[code]: Pair(people, groups, code, context.seed, "robust")
            for code in groups.compared
        }

    def measure(self, chances: Floats, group: str) -> Measure:
        """The effect in one group, with its interval; or NaN, with the reason in its note."""
        subject = Subject("", "decision", chances)
        analysis = self._pairs[group].analyse(subject, [self._contrast])
        estimate, note = analysis.estimate(self._contrast)
        row = Measure(self._effect, *(estimate.interval() if estimate else ()))
        return row._replace(group=group, note=note)

    def weights(self, group: str) -> Floats:
        """The α for which the effect of any chances is about the sum of α times the chances."""
        pair, weights = self._pairs[group], np.zeros(self._people)
        if sample := pair.sample(np.ones(len(pair.rows), dtype=bool)):
            weights[pair.rows] = sample.pull(self._contrast)
        return weights
