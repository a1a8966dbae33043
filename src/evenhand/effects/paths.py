"""From the tiers and a graph to the covariates and the ordered blocks of mediators."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, permutations
from typing import Literal, NamedTuple

from evenhand.model.graph import DiscoveredGraph, Edge, Graph

Role = Literal["explaining", "proxy"]
FEW_COLUMNS = 4
"""A tier of up to this many mediators is tried in every order, at a fit for each subset."""


class MediatorBlock(NamedTuple):
    """Mediators of one tier and one role, whose paths are measured together."""

    columns: tuple[str, ...]
    role: Role
    tier: int

    @property
    def measure(self) -> str:
        return f"via:{'+'.join(self.columns)}"


@dataclass(frozen=True)
class Paths:
    """What is adjusted for, and the blocks that the attribute may act through, earliest first."""

    covariates: tuple[str, ...]
    blocks: tuple[MediatorBlock, ...]

    @property
    def mediators(self) -> tuple[str, ...]:
        return tuple(column for block in self.blocks for column in block.columns)

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(self.covariates + self.mediators)

    @property
    def mixed_tiers(self) -> list[int]:
        """The tiers that hold both roles, so that their order matters."""
        tiers = [block.tier for block in self.blocks]
        return sorted({tier for tier in tiers if tiers.count(tier) > 1})

    def tier(self, tier: int) -> tuple[MediatorBlock, ...]:
        return tuple(block for block in self.blocks if block.tier == tier)

    def reordered(self, blocks: Sequence[MediatorBlock]) -> "Paths":
        """The same paths with other blocks for one tier."""
        kept = [block for block in self.blocks if block.tier != blocks[0].tier]
        return Paths(self.covariates, tuple(sorted([*kept, *blocks], key=lambda b: b.tier)))

    def orders(self, tier: int) -> Iterator[tuple[MediatorBlock, ...]]:
        """The orders of a tier's mediators: all of them, or in a large tier, each role first."""
        yield self.tier(tier)
        columns = [(column, block.role) for block in self.tier(tier) for column in block.columns]
        orders: Iterable[Sequence[tuple[str, Role]]] = permutations(columns)
        if len(columns) > FEW_COLUMNS:
            orders = [sorted(columns, key=lambda c: c[1], reverse=back) for back in (False, True)]
        for order in orders:
            runs = groupby(order, key=lambda column: column[1])
            yield tuple(MediatorBlock(tuple(c for c, _ in run), role, tier) for role, run in runs)


def paths_of(attribute: str, explaining: Collection[str], found: DiscoveredGraph) -> Paths:
    """The paths from a protected column to whatever comes after the tiers."""
    tiers = [tier for tier in found.knowledge.tiers if found.knowledge.outcome not in tier]
    mediators = _mediators(attribute, tiers, found)
    covariates = [c for tier in tiers for c in tier if c != attribute and c not in mediators]
    blocks: list[MediatorBlock] = []
    for index, tier in enumerate(tiers):
        roles: dict[str, Role] = {
            c: "explaining" if c in explaining else "proxy" for c in tier if c in mediators
        }
        # As few blocks as the graph allows. In a tie, `min` keeps explaining first.
        starts: tuple[Role, ...] = ("explaining", "proxy")
        fewest = min((_layers(roles, found.graph, role, index) for role in starts), key=len)
        blocks += fewest
    return Paths(tuple(covariates), tuple(blocks))


def _mediators(attribute: str, tiers: Sequence[Sequence[str]], found: DiscoveredGraph) -> set[str]:
    """Every later column, whatever a test found; in an expert's graph, just the descendants."""
    own = next(index for index, tier in enumerate(tiers) if attribute in tier)
    later = {column for tier in tiers[own + 1 :] for column in tier}
    edges = [Edge(*pair) for pair in found.knowledge.required]
    if found.trusted:
        edges += found.graph.edges
        for first, second, kind in found.graph.edges:
            if kind == "undirected":  # it may point either way
                edges += [Edge(a, b) for a, b in ((first, second), (second, first)) if b in later]
    reached = Graph(found.graph.nodes, tuple(edges)).descendants(attribute)
    return reached if found.trusted else reached | later


def _layers(roles: dict[str, Role], graph: Graph, role: Role, tier: int) -> list[MediatorBlock]:
    """Take by turns all the columns of one role that no waiting column of the other precedes."""
    waiting, blocks = dict(roles), []
    while waiting:
        held = {d for c, r in waiting.items() if r != role for d in graph.descendants(c)}
        if columns := tuple(c for c, r in waiting.items() if r == role and c not in held):
            blocks.append(MediatorBlock(columns, role, tier))
        waiting = {c: r for c, r in waiting.items() if c not in columns}
        role = "proxy" if role == "explaining" else "explaining"
    return blocks
