"""Models that predict the outcome."""

from __future__ import annotations

import evenhand


@evenhand.hookimpl
def evenhand_models() -> list[type[evenhand.Model]]:
    from evenhand_plugins.models.boosted_trees import BoostedTrees
    from evenhand_plugins.models.fitted import Fitted
    from evenhand_plugins.models.logistic import Logistic
    from evenhand_plugins.models.random_forest import RandomForest

    return [Logistic, BoostedTrees, RandomForest, Fitted]
