"""The coins with which a policy turns chances into decisions."""

from itertools import count
from math import prod
from typing import Any

import numpy as np

from evenhand.model.arrays import Ints
from evenhand.runtime.randomness import keyed_uniforms, stream


class PersonalCoins(np.random.Generator):
    """A generator whose draws follow the person, whatever the batch and its order.

    The last axis of each draw runs over the people. Each row of each call is a coin of its own.
    """

    def __init__(self, ids: Ints, seed: int, name: str) -> None:
        super().__init__(stream(seed, "draw", name).bit_generator)
        self._coins = (keyed_uniforms(ids, seed, "draw", name, str(n)) for n in count())

    def random(self, size: Any = None, *_: Any, **__: Any) -> Any:
        rows = prod(np.atleast_1d(size)[:-1])
        return np.reshape([next(self._coins) for _ in range(rows)], size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        return -scale * np.log1p(-self.random(size))
