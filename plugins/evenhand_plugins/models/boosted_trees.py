"""Gradient-boosted trees."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from evenhand import Model

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

    from evenhand import Floats, Predictor


class BoostedTrees(Model):
    """Gradient-boosted trees, on LightGBM."""

    name = "boosted-trees"
    trees: int = Field(100, ge=1, description="How many trees to grow, one after another.")
    leaves: int = Field(15, ge=2, le=4096, description="The most leaves that a tree has.")
    learning_rate: float = Field(0.1, gt=0, le=1, description="The weight of each tree.")
    min_leaf: int = Field(20, ge=1, description="The fewest people in a leaf.")

    def space(self) -> dict[str, list[float]]:
        return {
            "trees": [50, 100, 150],
            "leaves": [4, 8, 15, 31],
            "learning_rate": [0.03, 0.06, 0.1, 0.2],
            "min_leaf": [5, 20, 80, 320],
        }

    def fit(
        self, features: pd.DataFrame, outcome: Floats, weight: Floats, rng: Generator
    ) -> Predictor:
        from evenhand import Encoder
        from evenhand_plugins.models.trees import Trees, grow

        encoder = Encoder.fit(features)
        settings = {
            "objective": "binary",
            "num_iterations": self.trees,
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": self.min_leaf,
            "lambda_l2": 1.0,
        }
        return Trees(encoder, [grow(encoder, features, outcome, weight, settings, rng)])
