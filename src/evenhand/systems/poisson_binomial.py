"""Expectations over how many other people say yes, for everyone at once, in O(N log² N).

A product tree multiplies the polynomials (1 − p) + p z by FFT. Going back down, each node holds
h(k) = E φ(k + the count outside it), and a child's h is that correlated with its sibling's law.
"""

import numpy as np
from numpy.fft import irfft, rfft

from evenhand.model.arrays import Floats


def expected(phi: Floats, chances: Floats, *, earlier_only: bool = False) -> Floats:
    """E φ(K) for each person, where K counts the acceptances among the others, or the earlier ones.

    `phi` gives φ(0) to φ(N − 1).
    """
    levels = _product_tree(chances)
    h = np.pad(phi, (0, 2 ** len(levels) - len(phi)))[None]
    while levels:
        laws = levels.pop()
        size = 2 * (laws.shape[1] - 1)
        h = h[: len(laws) // 2]
        spectrum, children = rfft(h), np.empty((len(h), 2, size // 2))
        for child in (0, 1):
            if child == 0 and earlier_only:
                children[:, 0] = h[:, : size // 2]
            else:
                sibling = rfft(laws[1 - child :: 2], size).conj()
                children[:, child] = irfft(spectrum * sibling, size)[:, : size // 2]
        h = children.reshape(len(laws), -1)
    return h[: len(chances), 0]


def _product_tree(chances: Floats) -> list[Floats]:
    """Level by level from the people up to the root's children: each node's law of its count."""
    laws, levels = np.column_stack([1 - chances, chances]), []
    while len(laws) > 1:
        if len(laws) % 2:
            laws = np.vstack([laws, np.eye(1, laws.shape[1])])
        levels.append(laws)
        if len(laws) == 2:
            break
        size, highest = 2 * (laws.shape[1] - 1), laws[::2, -1] * laws[1::2, -1]
        product = irfft(rfft(laws[::2], size) * rfft(laws[1::2], size), size)
        product[:, 0] -= highest  # the highest power wraps round to the lowest
        laws = np.column_stack([product, highest])
        laws /= laws.sum(axis=1, keepdims=True)
    return levels
