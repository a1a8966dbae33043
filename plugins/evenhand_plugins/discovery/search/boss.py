"""BOSS on causal-learn's grow-shrink trees and moves, one tier at a time."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from math import inf

from causallearn.search.PermutationBased.BOSS import better_mutation
from causallearn.search.PermutationBased.gst import GST
from numpy.random import Generator

from evenhand_plugins.discovery.search.bic import BIC
from evenhand_plugins.discovery.search.pattern import EdgeRules

MOST_ROUNDS = 100


class _ParentSearch:
    """One column's grow-shrink tree and its score, with the required parents always included."""

    def __init__(self, node: int, bic: BIC, rules: EdgeRules) -> None:
        self.bic, self.required, self.data = bic, rules.required[node], bic.cells.codes.T
        self.earlier = {other for other in rules.nodes if rules.tier[other] < rules.tier[node]}
        self.tree = GST(node, self)
        optional = rules.allowed[node] - self.required
        self.tree.set_knowledge(forbidden=set(rules.nodes) - optional, required=[])

    def score_nocache(self, node: int, parents: Sequence[int]) -> float:
        return self.bic.score(node, self.required.union(parents))

    def trace(self, prefix: Sequence[int], parents: list[int] | None = None) -> float:
        before = self.earlier.union(prefix)
        return self.tree.trace(before, parents) if self.required <= before else -inf


def best_order_parents(bic: BIC, rules: EdgeRules, starts: int, rng: Generator) -> list[list[int]]:
    """Each column's parents under the best order found."""
    trees = [_ParentSearch(node, bic, rules) for node in rules.nodes]

    def local_search(tier: list[int]) -> list[int]:
        first = {node: rules.required[node] for node in rng.permutation(tier).tolist()}
        order = [node for node in TopologicalSorter(first).static_order() if node in first]
        for _ in range(MOST_ROUNDS):
            nodes = rng.permutation(tier).tolist()
            if not sum(better_mutation(node, order, trees) for node in nodes):
                break
        return order

    def score(order: list[int]) -> float:
        return sum(trees[node].trace(order[:place]) for place, node in enumerate(order))

    parents: list[list[int]] = [[] for _ in rules.nodes]
    for tier in rules.tiers:
        order = max((local_search(tier) for _ in range(starts)), key=score)
        for place, node in enumerate(order):
            trees[node].trace(order[:place], parents[node])
            parents[node] += rules.required[node]
    return parents
