"""The totals of an amount that the results give away, and those of them to withhold.

A mean and its count give a total, for every group of every attribute, in the whole table and in
each segment. A pooled gap is a weighted sum of those totals.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from evenhand.model.arrays import Bools, Ints
from evenhand.model.encoding import distinct_rows
from evenhand.model.people import UNKNOWN, Groups, People
from evenhand.results.subtraction import complements_by_segment

MOST_TOGETHER = 1_500
"""With more groups than this in all, each intersection is checked with its own columns alone."""


class Sum(NamedTuple):
    segment: str
    attribute: str
    group: str
    pooled: bool = False


class Compared(NamedTuple):
    """The sums that are the last of their kind to be withheld. Otherwise the smallest go first."""

    bases: set[Sum]
    """Those that others are compared with."""
    clear: set[Sum]
    """Those with a clear gap."""


class CellTable(NamedTuple):
    """One attribute's groups, in the whole table or in each segment."""

    attribute: str
    columns: frozenset[str | None]
    """The protected columns that divide it, and None if the segments do."""
    codes: Ints
    """Each atom's cell, which is its segment times the number of groups, plus its group."""
    people: Ints
    """Of each cell."""


def revealing_sums(people: People, fewest: int, compared: Compared) -> set[Sum]:
    """The sums of `fewest` people or more that must go, or the rest would give that of fewer."""
    families = [list(people.groups)]
    if sum(len(own.labels) for own in people.groups.values()) > MOST_TOGETHER:
        joint = {name: own.columns for name, own in people.groups.items() if own.columns[1:]}
        families = [[name for name in people.groups if name not in joint]]
        families += [[*columns, name] for name, columns in joint.items()]
    withheld: set[Sum] = set()
    for family in families:
        withheld |= SumTable(people, family, fewest).revealing(compared, withheld)
    return withheld


class SumTable:
    """Some attributes' sums, as rows over the atoms that they and the segments make."""

    def __init__(self, people: People, attributes: Sequence[str], fewest: int) -> None:
        everyone = Groups(("",), np.zeros(len(people), dtype=np.intp), 0, ())
        groups = {"": everyone} | {name: people.groups[name] for name in attributes}
        segments = people.segments or everyone
        dividing = [own.codes for own in (segments, *groups.values()) if len(own.columns) == 1]
        first, self.atom = distinct_rows([segments.codes, *dividing], len(people))
        self.groups = {name: own.take(first) for name, own in groups.items()}
        self.segments, self.fewest, self.ids = segments.take(first), fewest, people.ids
        self.sizes = np.bincount(self.atom, people.count).astype(np.intp)
        splits = [False, True] if people.segments else [False]
        self.tables = [self._cells(*own) for own in product(self.groups, splits)]

    def revealing(self, compared: Compared, earlier: Collection[Sum]) -> set[Sum]:
        """`earlier` were withheld for other attributes' sake, and must stay unknown."""
        found = list(self._remainders())
        if not any(rows.shape[0] for rows, _ in found) and not earlier:
            return set()
        names, sizes, sums = self._published()
        gone = np.array([name in earlier for name in names], dtype=bool)
        found.append((sums[gone], np.ones(gone.sum(), dtype=bool)))
        secrets = vstack([rows for rows, _ in found], format="csr")
        firm = np.concatenate([own for _, own in found])
        if not len(firm):
            return set()
        # Most secrets are found several times. Random weights tell the distinct ones.
        keys = secrets @ np.random.default_rng(0).integers(2**36, size=len(self.sizes))
        distinct = np.unique(np.where(firm, keys, -keys), return_index=True)[1]

        segment = self.segments.codes + 1
        people = np.bincount(segment, self.sizes, len(self.segments.labels) + 1)
        # A gap needs two sums, so a segment's are published together.
        clear = {name.segment for name in compared.clear}
        labels = zip(self.segments.labels, people[1:].tolist(), strict=True)
        turns = {label: (label not in clear, -size, label) for label, size in labels}

        def rank(at: int) -> tuple[object, ...]:
            name, groups = names[at], self.groups[names[at].attribute]
            is_reference = name.group == groups.labels[groups.reference]
            wanted = is_reference, name in compared.bases, name in compared.clear
            return self._tier(name), turns.get(name.segment), *(not w for w in wanted), -sizes[at]

        order = sorted(np.flatnonzero(~gone).tolist(), key=rank)
        yields = np.array([not names[at].attribute for at in order], dtype=bool)
        by_size = people.argsort(kind="stable").argsort()[segment]
        unknown = np.array([own.codes == UNKNOWN for own in self.groups.values()])
        withheld = complements_by_segment(
            sums[order], yields, secrets[distinct], firm[distinct], by_size, unknown
        )
        return {names[order[at]] for at in np.flatnonzero(withheld)}

    def _tier(self, name: Sum) -> int:
        """The order in which sums are published: what an audit needs most comes first."""
        if not name.attribute:
            return 5 if name.segment else 3
        if self.groups[name.attribute].columns[1:]:
            return 7 if name.segment else 6 if name.pooled else 2
        return 4 if name.segment else 1 if name.pooled else 0

    def _cells(self, attribute: str, by_segment: bool) -> CellTable:
        own = self.groups[attribute]
        segment = self.segments.codes * by_segment
        count = len(own.labels) * (len(self.segments.labels) if by_segment else 1)
        known = (own.codes != UNKNOWN) & (segment != UNKNOWN)
        codes = np.where(known, segment * len(own.labels) + own.codes, UNKNOWN)
        columns = frozenset([*own.columns, *[None] * by_segment])
        return CellTable(attribute, columns, codes, self._people(codes, count))

    def _people(self, codes: Ints, count: int) -> Ints:
        """How many different people each cell has."""
        if self.ids is None:
            return np.bincount(codes + 1, self.sizes, count + 1)[1:].astype(np.intp)
        cell = codes[self.atom]
        first, _ = distinct_rows((cell, self.ids), len(cell))
        return np.bincount(cell[first] + 1, minlength=count + 1)[1:]

    def _rows(self, codes: Ints, count: int) -> csr_array:
        atoms = np.flatnonzero(codes != UNKNOWN)
        return csr_array((np.ones(len(atoms)), (codes[atoms], atoms)), (count, len(codes)))

    def _remainders(self) -> Iterator[tuple[csr_array, Bools]]:
        """What is left of a cell, less the published cells within it, if that is too few people.

        Each small cell is one. A remainder is firm unless all its people are of unknown group.
        """
        for fine in self.tables:
            left = np.append(fine.people, 0)[fine.codes] < self.fewest
            small = left & (fine.codes != UNKNOWN)
            for coarse in self.tables if left.any() else ():
                if coarse.columns <= fine.columns:
                    codes, count = np.where(left, coarse.codes, UNKNOWN), len(coarse.people)
                    people = self._people(codes, count)
                    rows = self._rows(codes, count)[(people > 0) & (people < self.fewest)]
                    yield rows, rows @ small > 0

    def _published(self) -> tuple[list[Sum], list[int], csr_array]:
        """Every sum of enough people, with how many, and its row."""
        names: list[Sum] = []
        sizes, rows, large = [], [], {}
        for table in self.tables:
            labels, shown = self.groups[table.attribute].labels, table.people >= self.fewest
            cells = self._rows(table.codes, len(shown))
            segments = self.segments.labels if None in table.columns else ("",)
            places = (divmod(cell, len(labels)) for cell in np.flatnonzero(shown).tolist())
            names += [Sum(segments[s], table.attribute, labels[g]) for s, g in places]
            sizes += table.people[shown].tolist()
            rows.append(cells[shown])
            if None not in table.columns:
                large[table.attribute] = table.people * shown
            elif table.attribute:
                whole = large[table.attribute]
                pooled = np.flatnonzero(whole * whole[self.groups[table.attribute].reference])
                names += [Sum("", table.attribute, labels[code], pooled=True) for code in pooled]
                sizes += whole[pooled].tolist()
                rows.append(self._pooled(table, cells)[pooled])
        return names, sizes, vstack(rows, format="csr")

    def _pooled(self, table: CellTable, cells: csr_array) -> csr_array:
        """By group, the sum over segments of (m · its total − n · the reference's) / (n + m)."""
        groups = self.groups[table.attribute]
        cell = np.flatnonzero(table.people)
        code = cell % len(groups.labels)
        base = cell - code + groups.reference
        n, m = table.people[cell], table.people[base]
        gaps = diags_array(m / (n + m)) @ cells[cell] - diags_array(n / (n + m)) @ cells[base]
        return self._rows(code, len(groups.labels)) @ gaps
