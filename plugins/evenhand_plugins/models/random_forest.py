"""A random forest."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Model

if TYPE_CHECKING:
    import pandas as pd
    from lightgbm import Booster
    from numpy.random import Generator

    from evenhand import Floats, Predictor

SUBFORESTS = 4
SUBFOREST_ROWS = 100_000


class RandomForest(Model):
    """A random forest, on LightGBM."""

    name = "random-forest"
    trees: int = Field(100, ge=1, description="How many trees to average.")
    leaves: int = Field(255, ge=2, le=65536, description="The most leaves that a tree has.")
    min_leaf: int = Field(5, ge=1, description="The fewest people in a leaf.")

    def space(self) -> dict[str, list[float]]:
        return {"leaves": [15, 63, 255, 511], "min_leaf": [2, 5, 20, 80]}

    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        """Grow a few sub-forests in parallel; on a large table, each on its own sample of rows."""
        import numpy as np

        from evenhand import Encoder
        from evenhand.kit import in_parallel
        from evenhand_plugins.models.trees import Trees, grow

        encoder = Encoder.fit(features)
        # LightGBM counts a tree that finds no split as 0, so 0 is made the base rate.
        base = float(np.average(outcome, weights=weight))
        settings = {
            "boosting": "rf",
            "objective": "regression",  # so that a leaf holds its share of favourable outcomes
            "boost_from_average": False,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_leaf,
            "max_bin": 63,
            "bagging_freq": 1,
            "bagging_fraction": 0.632,  # the share of distinct rows in a bootstrap sample
            "feature_fraction_bynode": len(encoder.columns) ** -0.5,
        }
        sizes = [len(range(k, self.trees, SUBFORESTS)) for k in range(min(SUBFORESTS, self.trees))]

        def subforest(job: tuple[int, Generator]) -> Booster:
            size, own = job
            rows = own.permutation(len(features))[:SUBFOREST_ROWS]
            table = features.take(rows), outcome[rows] - base, weight[rows]
            return grow(encoder, *table, settings | {"num_iterations": size}, own)

        jobs = zip(sizes, rng.spawn(len(sizes)), strict=True)
        forest = Trees(encoder, in_parallel(subforest, jobs), sizes)
        return lambda frame: (base + np.nan_to_num(forest(frame))).clip(0, 1)
