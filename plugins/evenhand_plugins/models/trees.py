"""What the tree models share: growing trees on LightGBM, and scoring with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd

from evenhand import Encoder, Floats
from evenhand.kit import distinct_rows, in_parallel

BATCH = 20_000


def grow(
    encoder: Encoder,
    features: pd.DataFrame,
    outcome: Floats,
    weight: Floats,
    settings: Mapping[str, object],
    rng: np.random.Generator,
) -> lightgbm.Booster:
    repeatable = {
        "seed": int(rng.integers(2**31)),
        "num_threads": 1,
        "deterministic": True,
        "force_row_wise": True,
        "verbosity": -1,
    }
    # LightGBM's default of 100 people a level would blind it to the levels of a small table.
    parameters = {**settings, **repeatable, "min_data_per_group": 10}
    table = lightgbm.Dataset(
        encoder.codes(features),
        outcome,
        weight=weight / weight.mean(),
        categorical_feature=encoder.nominal,
        params=parameters,
    )
    return lightgbm.train(parameters, table)


@dataclass(frozen=True)
class Trees:
    """The average of some boosters. Equal rows are scored once."""

    encoder: Encoder
    boosters: Sequence[lightgbm.Booster]
    weights: Sequence[int] = (1,)

    def __call__(self, frame: pd.DataFrame) -> Floats:
        first, inverse = distinct_rows((frame[name] for name in self.encoder.columns), len(frame))
        codes = self.encoder.codes(frame.take(first))
        batches = (codes[start : start + BATCH] for start in range(0, len(codes), BATCH))
        return np.concatenate([np.empty(0), *in_parallel(self._score, batches)])[inverse]

    def _score(self, codes: Floats) -> Floats:
        each = [np.asarray(booster.predict(codes, num_threads=1)) for booster in self.boosters]
        scores: Floats = np.average(each, axis=0, weights=self.weights)
        return scores
