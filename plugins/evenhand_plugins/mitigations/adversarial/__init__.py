"""Adversarial debiasing (Zhang, Lemoine and Mitchell 2018)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from evenhand import Mitigation

if TYPE_CHECKING:
    from numpy.random import Generator

    from evenhand import Context, Learner, People, Policy


class Adversarial(Mitigation):
    """In place of the model, train a network whose score hides the group from an adversary."""

    name = "adversarial"
    trains = True
    measure: Literal["parity_difference", "equalized_odds_difference"] = Field(
        "parity_difference",
        description="The gap to close. For odds the adversary sees the outcome.",
    )
    strength: float = Field(1.0, ge=0, description="The weight of the adversary's loss.")
    hidden: int = Field(200, ge=1, le=4096, description="The units in the hidden layer.")
    steps: int = Field(1000, ge=1, description="How many batches to train on.")
    batch: int = Field(512, ge=2, le=65536, description="The people in a batch.")

    def fit(self, people: People, model: Learner, context: Context, rng: Generator) -> Policy:
        from evenhand import Encoder
        from evenhand_plugins.mitigations import groups
        from evenhand_plugins.mitigations.adversarial.training import train

        outcomes = groups.GIVEN_OUTCOMES[self.measure]
        if not (eligible := groups.EligibleGroups.find(people, context, outcomes)):
            return model.decide(model.fit(people))
        encoder = Encoder.fit(people.frame[list(model.features)])
        network = train(self, encoder, people, eligible, model.threshold, rng)
        policy = model.decide(lambda new: network.score(encoder, new.frame))
        return groups.noted_if_uniform(policy, people, context)
