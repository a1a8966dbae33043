"""Make a score individually fair."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Mitigation, StudyError
from evenhand.kit import unknown

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class Lipschitz(Mitigation):
    """Move a score as little as can be, so that similar people get similar chances."""

    name = "lipschitz"
    needs = ("similarities",)
    needs_outcome = False
    similarity: str | None = Field(
        None, description="By default the decision's own, or else the study's only one."
    )

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        import numpy as np

        from evenhand import Repair
        from evenhand_plugins.mitigations.seats import fill_by_lot

        known = list(context.similarities)
        name = self.similarity or context.similarity or (known[0] if len(known) == 1 else None)
        if name is None:
            raise StudyError("give the decision a `similarity`, to say who is alike")
        if name not in known:
            raise StudyError(unknown("similarity", name, known))
        metric, scorer = context.similarities[name], model.fit(people)
        scores, mean, top = scorer(people), None, model.top
        if model.has_default_threshold:
            context.note(
                "The repaired score is the chance: a threshold would make it unfair again."
            )
        elif model.threshold is not None:
            mean = float(np.average(model.decide(scorer)(people), weights=people.weight))
            context.note(
                "A threshold would make the repaired score unfair again, so it is the chance. "
                f"Its mean is the share of training people that the decision selects, {mean:.3g}."
            )
        points, caps = metric.points(people), metric.caps
        repair = Repair.fit(scores, points, metric.norm, caps=caps, weight=people.weight, mean=mean)
        return lambda people: fill_by_lot(repair(metric.points(people)), people.weight, top)
