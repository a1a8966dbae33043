"""Choose the sums to withhold so that no combination of the others gives a protected one.

A sum is a row of coefficients over the atoms: the classes of people that no table tells apart. It
can be worked out exactly if it is in the span of the rows that are published.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack

from evenhand.model.arrays import Bools, Ints

BATCH = 200
"""About how many rows of segments are worked on at a time."""
SPARE = 4
"""In how many of its smallest segments a group may make up for a change in another."""
DEPENDENT, EXPOSED = 1e-8, 1e-5
"""The squared distances from the span under which a sum, and a protected sum, are in it."""


def complements(sums: csr_array, yields: Bools, secrets: csr_array, firm: Bools) -> Bools:
    """Publish each of the sums in turn, unless it would put a secret in the span.

    A secret that is not `firm` holds back only the sums that `yields` marks. This is a Cholesky
    factorisation of the rows' Gram matrix, which skips the pivots that it is refused.
    """
    rows, count = vstack([sums, secrets], format="csr"), sums.shape[0]
    gram = (rows @ sums.T).toarray()
    distance = rows.power(2).sum(axis=1)
    factor, rank = np.empty((min(sums.shape), len(distance))), 0
    withheld = np.zeros(count, dtype=bool)
    for row in range(count):
        if distance[row] < DEPENDENT or rank == len(factor):
            continue
        column = (gram[:, row] - factor[:rank, row] @ factor[:rank]) / np.sqrt(distance[row])
        nearer = distance - column**2
        exposed = (nearer[count:] < EXPOSED) & (distance[count:] >= EXPOSED)
        withheld[row] = (exposed & (firm | yields[row])).any()
        if not withheld[row]:
            factor[rank], distance, rank = column, nearer, rank + 1
    return withheld


def complements_by_segment(
    sums: csr_array, yields: Bools, secrets: csr_array, firm: Bools, segment: Ints, others: Bools
) -> Bools:
    """The same, a few segments at a time. `segment` numbers each atom's, from the smallest.

    `others` has a row for the atoms of each attribute's unknown group, which has no sum.

    A secret is safe if some change to the amounts moves it and no published sum. A change within
    a few segments is one, so what is safe among their atoms is safe.
    """
    withheld = np.zeros(sums.shape[0], dtype=bool)
    by_atom = sums.tocsc(), secrets.tocsc()
    for own, atoms in _batches(vstack([sums, csr_array(others)]), secrets, segment):
        some_sums, some_secrets = (matrix[:, atoms] for matrix in by_atom)
        rows, kept = np.unique(some_sums.indices), np.unique(by_atom[1][:, own].indices)
        rows = rows[~withheld[rows]]
        withheld[rows] = complements(
            some_sums[rows].tocsr(), yields[rows], some_secrets[kept].tocsr(), firm[kept]
        )
    return withheld


def _batches(sums: csr_array, secrets: csr_array, segment: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The atoms of a few segments that have secrets; and the same with the spare segments'."""
    in_segment = csr_array((np.ones(len(segment)), (np.arange(len(segment)), segment)))
    reach, secret_reach = (abs(matrix) @ in_segment for matrix in (sums, secrets))
    reach.sort_indices()
    wide = np.flatnonzero(np.diff(reach.indptr) > 1)
    spare = [reach.indices[reach.indptr[row] : reach.indptr[row + 1]][:SPARE] for row in wide]
    spare_atoms = np.flatnonzero(np.isin(segment, np.concatenate([[], *spare])))
    size = np.bincount(np.append(reach.indices, secret_reach.indices))
    wanted = np.unique(secret_reach.indices)
    batch, atoms_of = size[wanted].cumsum() // BATCH, in_segment.tocsc()
    for some in np.split(wanted, np.flatnonzero(np.diff(batch)) + 1):
        own = atoms_of[:, some].indices
        yield own, np.union1d(own, spare_atoms)
