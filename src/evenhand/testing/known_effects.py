"""A table whose counterfactual means are known exactly, on which to try an estimator."""

from itertools import product

import numpy as np
import pandas as pd

from evenhand.model.arrays import Floats
from evenhand.model.glm import LinkFunction, inverse_link
from evenhand.model.theta import Theta
from evenhand.nuisance.sample import Sample

TOTAL = [Theta(("x",), (), side, side) for side in (False, True)]
CROSSED = [Theta(("x",), ("m",), side, not side) for side in (False, True)]
NOISE = 0.15


def known_table() -> tuple[pd.DataFrame, Sample]:
    """x → a → m, with weights that matter. Each cell's noise is balanced, so its mean is exact."""
    cells = pd.DataFrame(product([0.0, 1.0], repeat=3), columns=["x", "a", "m"])
    table = cells.loc[cells.index.repeat([500, 700, 400, 200, 200, 600, 500, 500])]
    table = table.reset_index(drop=True).assign(weight=lambda t: 1 + t.m + t.x * t.a)
    return table, Sample(table[["x", "m"]], table.a.to_numpy() == 1, table.weight.to_numpy())


def known_values(table: pd.DataFrame, link: LinkFunction) -> Floats:
    """Main effects through the link, so that even a plain regression is right."""
    mean = inverse_link((0.6 * table.x - 0.7 * table.a + table.m - 0.5).to_numpy(), link)
    values: Floats = mean + NOISE * (-1) ** np.arange(len(table))
    return values


def exact_scores(table: pd.DataFrame, values: Floats, theta: Theta) -> Floats:
    """The efficient scores of θ, from weighted cell means."""

    def mean(of: Floats, columns: tuple[str, ...], among: Floats | float = 1.0) -> Floats:
        sums = pd.DataFrame({"total": of, "mass": 1.0}).mul(table.weight * among, axis=0)
        sums = sums.groupby([table[column] for column in columns]).transform("sum")
        return (sums.total / sums.mass).to_numpy()

    in_b, in_a = (np.where(table.a == side, 1.0, 0.0) for side in (theta.b, theta.a))
    mu = mean(values, theta.columns, in_b)
    nu = mean(mu, theta.covariates, in_a)
    odds = mean(in_a, theta.columns) / mean(in_b, theta.columns)
    correction = in_b * odds * (values - mu) + in_a * (mu - nu)
    scores: Floats = nu + correction / mean(in_a, theta.covariates)
    return scores
