"""Each member of a group beside like people in the reference: a matched-file review."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.adjusted.gap import LikePeople
from evenhand.model.arrays import Bools, Floats, Ints
from evenhand.model.encoding import Encoder, distinct_rows, is_nominal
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


def _nearest(controls: pd.DataFrame, person: Ints, members: Bools, reference: Bools) -> Ints:
    """For each member, the nearest row of each of the nearest people, among the reference's.

    A tree finds them among the people with the same labels. If it finds too few within the cost
    of one different label, then the member is compared with everyone.
    """
    from sklearn.neighbors import NearestNeighbors

    def points(names: list[str]) -> list[Any]:
        return [Encoder.fit(controls[[name]]).sparse(controls) for name in names]

    labels = [name for name in controls.columns if is_nominal(controls[name])]
    numbers = points([name for name in controls.columns if name not in labels])
    stratum = distinct_rows((controls[name] for name in labels), len(controls))[1]
    cell = distinct_rows((controls[name] for name in controls.columns), len(controls))[1]
    # Of people with equal controls, one member asks for all, and only the first few can be found.
    _, first, alike = np.unique(cell[members], return_index=True, return_inverse=True)
    files = pd.DataFrame({"cell": cell[reference], "person": person[reference]}).drop_duplicates()
    kept = files.groupby("cell").head(NEAREST).index.to_numpy()
    asking, candidates = np.flatnonzero(members)[first], np.flatnonzero(reference)[kept]
    owner = person[candidates]
    enough = 1 + np.sort(np.bincount(owner))[1 - NEAREST :].sum()

    def search(every: Any, rows: Ints) -> tuple[Floats, Ints]:
        index = NearestNeighbors(n_neighbors=enough).fit(every[candidates])
        distances, positions = index.kneighbors(every[rows])
        pairs = pd.DataFrame({"row": np.repeat(rows, enough), "owner": owner[positions].ravel()})
        is_repeat = pairs.duplicated().to_numpy().reshape(-1, enough)
        firsts = np.arange(len(rows))[:, None], np.argsort(is_repeat, kind="stable")[:, :NEAREST]
        return distances[firsts], kept[positions[firsts]]

    apart = np.column_stack([*(own.toarray() for own in numbers), 2 * MISMATCH * stratum])
    distances, found = search(apart, asking)
    if labels and (far := distances[:, -1] >= MISMATCH).any():
        blocks = [*numbers, *(own * (MISMATCH / np.sqrt(2)) for own in points(labels))]
        found[far] = search(dense_if_full(sparse.hstack(blocks, format="csr")), asking[far])[1]
    return found[alike]
