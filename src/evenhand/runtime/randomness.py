"""Random streams that depend on the study's seed and their purpose, and on nothing else."""

from zlib import crc32

import numpy as np


def stream(seed: int, *purpose: str) -> np.random.Generator:
    """A generator of its own for each purpose, so that adding a step moves no other's draws."""
    return np.random.default_rng([seed, *(crc32(word.encode()) for word in purpose)])
