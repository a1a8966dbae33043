"""Linear programs, on HiGHS."""

from typing import Any

import highspy
import numpy as np

from evenhand import Floats


def minimise(cost: Floats, matrix: Any, ceilings: Floats, equalities: int = 0) -> Floats:
    """The x ≥ 0 of least cost with matrix · x ≤ ceilings, the first few rows being equalities.

    `matrix` is a CSR array.
    """
    floors = np.where(np.arange(len(ceilings)) < equalities, ceilings, -np.inf)
    solver = highspy.Highs()
    solver.silent()
    solver.addVars(len(cost), np.zeros(len(cost)), np.full(len(cost), np.inf))
    solver.changeColsCost(len(cost), np.arange(len(cost)), cost)
    entries = matrix.nnz, matrix.indptr, matrix.indices, matrix.data
    solver.addRows(len(ceilings), floors, ceilings, *entries)
    solver.run()
    if (status := solver.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
        raise RuntimeError(f"HiGHS ended with {solver.modelStatusToString(status)!r}")
    return np.array(solver.getSolution().col_value).clip(0)
