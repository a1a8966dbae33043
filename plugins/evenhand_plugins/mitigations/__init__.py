"""Ways to make a decision fairer."""

from __future__ import annotations

import evenhand


@evenhand.hookimpl
def evenhand_mitigations() -> list[type[evenhand.Mitigation]]:
    from evenhand_plugins.mitigations.adversarial import Adversarial
    from evenhand_plugins.mitigations.alternatives import Alternatives
    from evenhand_plugins.mitigations.calibrated_equalized_odds import CalibratedEqualizedOdds
    from evenhand_plugins.mitigations.causal import CausalPaths
    from evenhand_plugins.mitigations.equalized_odds import EqualizedOdds
    from evenhand_plugins.mitigations.exponentiated_gradient import ExponentiatedGradient
    from evenhand_plugins.mitigations.lipschitz import Lipschitz
    from evenhand_plugins.mitigations.optimized_preprocessing import OptimizedPreprocessing
    from evenhand_plugins.mitigations.reject_option import RejectOption
    from evenhand_plugins.mitigations.reweighing import Reweighing
    from evenhand_plugins.mitigations.target import Target

    return [
        Reweighing,
        OptimizedPreprocessing,
        Adversarial,
        RejectOption,
        EqualizedOdds,
        CalibratedEqualizedOdds,
        ExponentiatedGradient,
        Target,
        Alternatives,
        CausalPaths,
        Lipschitz,
    ]
