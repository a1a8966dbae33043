"""The ways in which a candidate differs from the decision's own model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from evenhand import Floats, Learner, People, Scorer
from evenhand.kit import Bools, CandidateKind
from evenhand_plugins.mitigations.hiding import without_features


@dataclass(frozen=True)
class GapPenalty:
    """The variance of the groups' selection rates, as a cost-sensitive training problem.

    Near the decision's own rates, the penalty's slope gives a bonus c for selecting someone:
    everyone's rate less their group's, summed over attributes. At the cut t, selecting them then
    gains y − t + λ·c. Its sign is the label and its size the weight (Agarwal and others 2018). So
    any model can be trained on it, and none needs the group to decide.
    """

    bonuses: Mapping[str, Floats]
    """By attribute, c for each group and then for the unknown. Their sum has a deviation of 1."""
    cut: float

    @classmethod
    def fit(cls, people: People, chances: Floats, cut: float, among: Mapping[str, Bools]) -> Self:
        """`among` marks the groups of each attribute whose rates count."""
        bonuses = {}
        for name, counted in among.items():
            codes, size = people.groups[name].codes + 1, len(counted) + 1
            mass = np.bincount(codes, people.weight, size)[1:].clip(1e-300)
            rates = np.bincount(codes, people.weight * chances, size)[1:] / mass
            bonuses[name] = np.append(
                counted * (np.average(rates, weights=mass * counted) - rates), 0
            )
        total = cls(bonuses, cut).bonus(people)
        deviation = np.sqrt(np.average(total**2, weights=people.weight)) or 1
        scaled = {name: bonus / deviation for name, bonus in bonuses.items()}
        return cls(scaled, float(np.clip(cut, 0.05, 0.95)))

    def bonus(self, people: People) -> Floats:
        parts = (bonus[people.groups[name].codes] for name, bonus in self.bonuses.items())
        return sum(parts, np.zeros(len(people)))

    def relabelled(self, people: People, strength: float) -> People:
        """λ is `strength` times t(1 − t). At 0, the people are as they were."""
        cut = self.cut
        gain = people.labels - cut + strength * cut * (1 - cut) * self.bonus(people)
        weight = np.where(gain > 0, gain / (1 - cut), -gain / cut).clip(1e-6)
        return replace(people, outcome=(gain > 0).astype(np.float64), weight=people.weight * weight)


class Recipe(NamedTuple):
    kind: CandidateKind | None = None
    dropped: tuple[str, ...] = ()
    options: tuple[tuple[str, object], ...] = ()
    penalty: float = 0

    def __hash__(self) -> int:
        """Without the options, whose values may be lists."""
        return hash((self.kind, self.dropped, self.penalty))

    def fit(self, model: Learner, people: People, penalty: GapPenalty | None) -> Scorer:
        if self.options and model.tuned:
            model = replace(model, fit=model.tuned(dict(self.options)))
        if self.penalty and penalty:
            people = penalty.relabelled(people, self.penalty)
        return without_features(model, self.dropped).fit(people)
