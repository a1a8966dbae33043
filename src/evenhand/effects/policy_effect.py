"""Path effects for a mitigation that steers by them."""

from typing import cast

import numpy as np

from evenhand.effects.comparison import analyse
from evenhand.effects.contrasts import contrasts
from evenhand.effects.means import linear_weights
from evenhand.effects.pair import GroupPair
from evenhand.effects.paths import paths_of
from evenhand.model.arrays import Floats
from evenhand.model.errors import StudyError, listing
from evenhand.model.measure import Measure
from evenhand.model.people import People
from evenhand.model.subject import Subject
from evenhand.plugins.context import Context
from evenhand.plugins.kinds import Estimator
from evenhand.plugins.registry import Registry


class EffectGauge:
    """One path effect of the policies that a mitigation tries. Propensities are fitted once.

    Parameters
    ----------
    people : The training people.
    context : It gives the attribute, and the graph, which the mitigation must list in `needs`.
    effect : The effect's name, such as `proxy_effect`.
    inputs : The only columns that the policies read.
    estimator : By default, `robust`.

    Examples
    --------
    >>> from evenhand import Mitigation
    >>> from evenhand.testing import check_plugin
    >>> class Blind(Mitigation):
    ...     name, needs = "blind", ("graph",)
    ...     def fit(self, people, model, context, rng):
    ...         policy = model.decide(model.fit(people))
    ...         gauge = EffectGauge(people, context, "direct_effect", model.features)
    ...         assert gauge.measure(policy(people), "b").estimate == 0
    ...         return policy
    >>> check_plugin(Blind)
    """

    def __init__(
        self,
        people: People,
        context: Context,
        effect: str,
        inputs: tuple[str, ...],
        estimator: Estimator | None = None,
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
        self._unread = self.paths.columns.difference(inputs)
        self._estimator = estimator or cast(Estimator, Registry().find(Estimator, "robust")())
        self._pairs = {
            groups.labels[code]: GroupPair(people, groups, code, context.seed)
            for code in groups.compared
        }

    def measure(self, chances: Floats, group: str) -> Measure:
        """The effect in one group, with its interval; or NaN, with its `reason`."""
        pair, subject = self._pairs[group], Subject("", "decision", chances)
        among, _ = pair.complete(subject, self._unread)
        analysis = analyse(pair, among, subject, [self._contrast], self._estimator)
        return pair.row(self._effect, analysis.estimate(self._contrast))

    def weights(self, group: str) -> Floats:
        """The α for which the effect of any chances is about the sum of α times the chances."""
        pair, weights = self._pairs[group], np.zeros(self._people)
        among, _ = pair.complete(Subject("", "decision", weights), self._unread)
        if not pair.too_few(among):
            weights[pair.rows[among]] = linear_weights(pair.sample(among), self._contrast)
        return weights
