from dataclasses import replace

import numpy as np
import pytest

from evenhand import Context
from evenhand_plugins.mitigations.reweighing import Reweighing
from tests.mitigations.trial import codes_of, fit, table


def test_the_model_is_trained_on_kamiran_and_calders_weights():
    trial = fit(table(900, (0, -1, 1)), {"use": "reweighing"}, weighted=True)
    people, given = trial.training, []

    def record(people):
        given.append(people)
        return trial.model.fit(people)

    Reweighing().fit(people, replace(trial.model, fit=record), Context("group"), None)
    share = people.weight / people.weight.sum()
    same_group = codes_of(people)[:, None] == codes_of(people)
    same_outcome = people.labels[:, None] == people.labels
    factor = (same_group @ share) * (same_outcome @ share) / ((same_group & same_outcome) @ share)
    assert given[0].weight == pytest.approx(people.weight * factor)
    assert np.ptp(factor) > 0.5


def test_a_group_with_one_outcome_is_reported():
    frame = table(600)
    frame.loc[frame.group == "g1", "outcome"] = 0
    assert "'g1': it has one outcome" in fit(frame, {"use": "reweighing"}).notes[0]
