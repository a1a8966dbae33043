"""Estimators of the path effects."""

from __future__ import annotations

import evenhand


@evenhand.hookimpl
def evenhand_estimators() -> list[type[evenhand.Estimator]]:
    from evenhand_plugins.estimators.regression import Regression
    from evenhand_plugins.estimators.robust import Robust

    return [Robust, Regression]
