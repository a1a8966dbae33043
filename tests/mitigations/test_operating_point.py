"""Every mitigation keeps the decision's `threshold` or `top`."""

import numpy as np
import pytest

from evenhand_plugins.mitigations import evenhand_mitigations
from tests.mitigations.trial import fit, table

QUICK = {
    "adversarial": {"hidden": 16, "steps": 400},
    "alternatives": {"kinds": ["features"], "max_loss": 0.2},
    "exponentiated-gradient": {"rounds": 6},
}
KEEP_THE_SHARE = {"alternatives", "reject-option", "lipschitz"}
"""The others keep the threshold's meaning, under which the share can move."""
AROUND = {
    "causal": {"tiers": [["group"], ["skill", "town"]], "explaining": ["skill"], "stability": 0},
    "similarities": {"merit": {"use": "weighted", "weights": {"skill": 0.2}}},
}


@pytest.mark.parametrize("point", [{"threshold": 0.2}, {"threshold": 0.8}, {"top": 0.15}], ids=str)
@pytest.mark.parametrize("use", [mitigation.name for mitigation in evenhand_mitigations()])
def test_a_mitigation_keeps_the_operating_point(use, point):
    """The two thresholds select 66% and 17% of the people, each far from the share at 0.5."""
    decision = {"model": {"use": "logistic"}} | point
    frame = table(3000, (0, -0.6))
    frame = frame.drop(frame.query("group == 'g1' and town == 'west'").index[::3])  # a proxy
    trial = fit(frame, {"use": use} | QUICK.get(use, {}), decision, **AROUND)
    chances, plain = trial.policy(trial.new), trial.plain(trial.new)
    assert (chances != plain).any()
    if "top" in point:
        assert chances.sum() == pytest.approx(round(0.15 * len(chances)))
        assert trial.policy(trial.new.take(np.arange(40))).sum() == pytest.approx(6)
    else:
        leeway = 0.025 if use in KEEP_THE_SHARE else 0.1
        assert chances.mean() == pytest.approx(plain.mean(), abs=leeway)
