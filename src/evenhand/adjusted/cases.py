"""Each member of a group beside like people in the reference: a matched-file review."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.adjusted.gap import LikePeople
from evenhand.model.arrays import Ints
from evenhand.model.encoding import Encoder, is_nominal
from evenhand.model.glm import dense_if_full

NEAREST = 3
MISMATCH = 3.0
"""A different label is as far as this many standard deviations of a number."""


def matched_files(like: LikePeople, ids: "pd.Series[Any]") -> pd.DataFrame:
    """A row for each member. Amounts are in their own unit, not logs.

    Someone with a blank control, or a label that the reference lacks, has no `expected` value.
    """
    pair, subject = like.pair, like.subject
    amounts = np.exp(subject.values) if subject.log else subject.values
    members = pair.rows[pair.known(subject) & pair.group]
    table = pd.DataFrame({"group": pair.labels[1], "id": ids.array[members]}, members)
    table["row"], table["result"] = pair.people.frame.index[members], amounts[members]

    rows, side = pair.rows[like.among], like.sample.group
    compared = side & like.used[like.among]
    # A straight line can lead beyond anything that the reference gets, to pay below zero.
    expected = like.expected.clip(like.values[~side].min(), like.values[~side].max())
    expected = np.exp(expected) if subject.log else expected
    table["expected"] = pd.Series(expected[compared], rows[compared])
    table["difference"] = table.result - table.expected
    if subject.log:
        table["percent"] = 100 * table.difference / table.expected
    nearest = _nearest(like.sample.frame[list(like.controls)], like.sample.person, compared, ~side)
    for rank, found in enumerate(rows[~side][nearest].T, 1):
        table[f"nearest_{rank}"] = pd.Series(ids.array[found], rows[compared], dtype=object)
        table[f"nearest_{rank}_result"] = pd.Series(amounts[found], rows[compared])
    controls = pair.people.frame[list(like.controls)].take(members).set_axis(members)
    return table.join(controls.add_prefix("control:"))


def _nearest(controls: pd.DataFrame, person: Ints, members: Any, reference: Any) -> Ints:
    """For each member, the nearest row of each of the nearest people, among the reference's."""
    from sklearn.neighbors import NearestNeighbors

    def points(name: str) -> Any:
        encoded = Encoder.fit(controls[[name]]).sparse(controls)
        return encoded * (MISMATCH / np.sqrt(2) if is_nominal(controls[name]) else 1)

    every = dense_if_full(sparse.hstack([points(name) for name in controls.columns], format="csr"))
    owner = person[reference]
    enough = 1 + np.sort(np.bincount(owner))[1 - NEAREST :].sum()
    search = NearestNeighbors(n_neighbors=enough).fit(every[reference])
    found = search.kneighbors(every[members], return_distance=False)
    firsts = (np.sort(np.unique(owner[rows], return_index=True)[1])[:NEAREST] for rows in found)
    return np.take_along_axis(found, np.array([*firsts]), axis=1)
