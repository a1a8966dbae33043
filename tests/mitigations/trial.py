"""Made-up people with a known gap, and one mitigation fitted on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.decisions.decide import context_for, learner_for
from evenhand.decisions.recorded import Recorded
from evenhand.runtime.randomness import stream
from tests.support import prepared


def table(rows=4000, shifts=(0, -1), seed=0, shares=None):
    """Group `g0` is the reference. `score` is the true probability of the outcome."""
    rng = np.random.default_rng(seed)
    group = rng.choice(len(shifts), rows, p=shares)
    skill = rng.normal(size=rows) + np.array(shifts)[group] / 2
    town = rng.integers(3, size=rows)
    score = 1 / (1 + np.exp(-(2 * skill + town - 1 + np.array(shifts)[group] / 2)))
    return pd.DataFrame(
        {
            "group": [f"g{code}" for code in group],
            "skill": skill,
            "town": np.array(["east", "north", "west"])[town],
            "score": score,
            "survey": rng.lognormal(skill * (group == 1) / 2, 0.3),
            "outcome": (rng.random(rows) < score) * 1,
        }
    )


@dataclass
class Trial:
    training: Any
    new: Any
    model: Any
    policy: Any
    notes: list

    @property
    def plain(self):
        return self.model.decide(self.model.fit(self.training))

    def rates(self, people, among=None, policy=None):
        """Each group's weighted selection rate, among those with an outcome or among everyone."""
        chances, codes = (policy or self.policy)(people.without_outcome()), codes_of(people)
        weight = people.weight * (1 if among is None else people.labels == among)
        return (
            np.bincount(codes + 1, weight * chances) / np.bincount(codes + 1, weight).clip(1e-9)
        )[1:]

    def accuracy(self, people, policy=None):
        errors = np.abs((policy or self.policy)(people) - people.labels)
        return 1 - np.average(errors, weights=people.weight)


def codes_of(people):
    return people.groups["group"].codes


def fit(frame, mitigation, decision=None, weighted=False, seed=0, **sections):
    data = {
        "outcome": {"column": "outcome", "favorable": 1},
        "protected": {"group": {"reference": "g0"}},
        "features": ["group", "skill", "town"],
        "weight": "survey" if weighted else None,
        "holdout": {"column": "held_out", "test": True} if "held_out" in frame else 0.3,
    }
    decision = (decision or {"model": {"use": "logistic"}}) | {"mitigation": mitigation}
    study, ready = prepared(
        frame, {"seed": seed, "data": data, "decisions": {"d": decision}} | sections
    )
    decision, training = study.decisions["d"], ready.training(study)
    if decision.recorded:
        model = Recorded.fit(training, decision, "d").learner(training)
    else:
        model = learner_for(training, study, decision)
    context = context_for(ready, study, decision, decision.mitigation, "d")
    policy = decision.mitigation.fit(training, model, context, stream(seed, "mitigation"))
    return Trial(training, ready.measured(study), model, policy, context.notes)


VENDOR = {"score": "score", "threshold": 0.5}
