"""A small made-up table, and a study of it, with what trips plugins: blanks and a third group."""

from typing import Any

import numpy as np
import pandas as pd


def sample_table(rows: int = 1200, seed: int = 0) -> pd.DataFrame:
    """Made-up applicants in three groups, with numbers, labels and a few blanks.

    Parameters
    ----------
    rows, seed : How many people, and the seed that draws them.

    Examples
    --------
    >>> list(sample_table(10))
    ['group', 'age', 'education', 'region', 'hours', 'hired']
    """
    rng = np.random.default_rng(seed)
    group = rng.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])
    age = rng.integers(20, 65, rows)
    degree = rng.random(rows) < np.where(group == "a", 0.6, 0.4)
    north = rng.random(rows) < np.where(group == "b", 0.25, 0.6)
    hours = np.round(rng.normal(34 + 6 * degree, 6))
    odds = np.exp(-3.4 + age / 50 + 1.2 * degree + 0.8 * north + hours / 30 + 0.7 * (group == "a"))
    return pd.DataFrame(
        {
            "group": group,
            "age": age,
            "education": np.where(degree, "degree", "school"),
            "region": np.where(north, "north", rng.choice(["south", "west"], rows)),
            "hours": np.where(rng.random(rows) < 0.02, np.nan, hours),
            "hired": np.where(rng.random(rows) < odds / (1 + odds), "yes", "no"),
        }
    )


def numeric_sample(rows: int = 1200) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The same columns as linear effects, and their study, for a method that refuses labels."""
    rng = np.random.default_rng(0)
    group = rng.integers(0, 2, rows)
    age, education, region, hours, hired = rng.uniform(-1, 1, (5, rows))
    education, region = education + group, region + age
    hours = hours + education
    columns = {"age": age, "education": education, "region": region, "hours": hours}
    table = pd.DataFrame({"group": group, **columns, "hired": hired + hours + region})
    data = {"outcome": {"column": "hired"}, "protected": {"group": {}}}
    return table, {"data": data, "causal": sample_study()["causal"]}


def sample_study() -> dict[str, Any]:
    """A study of `sample_table()`, with tiers, a similarity and a model.

    Examples
    --------
    >>> list(sample_study())
    ['data', 'causal', 'similarities', 'decisions']
    """
    return {
        "data": {
            "outcome": {"column": "hired", "favorable": "yes"},
            "protected": {"group": {"reference": "a"}},
        },
        "causal": {
            "tiers": [["group", "age"], ["education", "region"], ["hours"]],
            "explaining": ["education", "hours"],
        },
        "similarities": {"merit": {"use": "weighted", "weights": {"age": 0.01, "education": 0.2}}},
        "decisions": {"model": {"model": {"use": "logistic"}, "similarity": "merit"}},
    }
