"""Random streams that depend on the study's seed and their purpose, and on nothing else."""

from zlib import crc32

import numpy as np

from evenhand.model.arrays import Floats, Ints


def stream(seed: int, *purpose: str) -> np.random.Generator:
    """A generator of its own for each purpose, so that adding a step moves no other's draws."""
    return np.random.default_rng([seed, *(crc32(word.encode()) for word in purpose)])


def keyed_uniforms(keys: Ints, seed: int, *purpose: str) -> Floats:
    """A number in [0, 1) for each key, which the other keys and their order do not affect."""
    bits = keys.view(np.uint64)
    for salt in stream(seed, *purpose).integers(2**64, size=2, dtype=np.uint64):
        bits = bits + salt  # then the finaliser of SplitMix64 (Steele, Lea and Flood 2014)
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> 31
    return (bits >> 11) / 2.0**53
