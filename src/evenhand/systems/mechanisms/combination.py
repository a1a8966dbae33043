"""`any_of`, `all_of` and `one_of` (Section 3 of the paper). Arrays have a row for each part."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from evenhand.model.arrays import Bools, Floats
from evenhand.model.measure import Fact
from evenhand.study.systems import Logic
from evenhand.systems.fitted import SystemRun
from evenhand.systems.joint import in_chunks, joint_law
from evenhand.systems.mechanisms.base import NONEXPANSIVE, ConditionalLaw, FairRule, Mechanism

CORNERS = 12


class CountChances(NamedTuple):
    """The chances that none, exactly one, and all of some parts say yes."""

    none: Floats
    one: Floats
    all: Floats


@dataclass(frozen=True)
class Combination(Mechanism):
    @property
    def logic(self) -> Logic:
        return cast(Logic, self.system.kind)

    def chances(self, run: SystemRun) -> Floats:
        if self.system.coins == "shared":
            return with_shared_coin(self.logic, self.parts(run))[None]
        groups = run.graph.groups(self.system.parts)
        return combined(self.logic, (_count_chances(run, group) for group in groups))[None]

    def conditional_law(self, run: SystemRun, yes: frozenset[str], rows: slice) -> ConditionalLaw:
        favourable = holds(self.logic, np.array([part in yes for part in self.system.parts]))
        yield frozenset(self.subjects if favourable else ()), 1.0

    def draw(self, run: SystemRun, answers: Bools, rng: Generator) -> Bools:
        if self.system.coins == "shared":
            answers = rng.random(len(run.people)) < self.parts(run)
        return holds(self.logic, answers)[None]

    def certificate(self, run: SystemRun, subject: str) -> Fact | None:
        if self.system.coins == "shared":
            return None if self.logic == "one_of" else Fact(f"shared_{self.logic}")
        p = self.parts(run)
        if not self._is_independent(run) or (most := lipschitz_bound(self.logic, p)) > NONEXPANSIVE:
            return None
        low, high = float(p.min()), float(p.max())
        if self.logic == "any_of" and low >= 0.5:
            return Fact("at_least_half")
        return Fact.of("narrow_range", low=low, high=high, factor=most)

    def fair_rules(self, run: SystemRun, training: SystemRun) -> Iterator[FairRule]:
        p = self.parts(run)
        if self.logic != "one_of" and self._is_independent(run):
            shared = with_shared_coin(self.logic, p)[None]
            yield FairRule("shared coins", {"coins": "shared"}, shared)
        else:
            yield FairRule("one part chosen by lot", {}, p.mean(axis=0)[None])

    def notes(self, run: SystemRun) -> Iterator[str]:
        yield from super().notes(run)
        if not self._is_independent(run):
            yield "Its parts are not independent, so its chances come from their joint law."

    def _is_independent(self, run: SystemRun) -> bool:
        return len(run.graph.groups(self.system.parts)) == len(self.system.parts)


def _count_chances(run: SystemRun, group: Sequence[str]) -> CountChances:
    def of_rows(rows: slice) -> Floats:
        law = joint_law(run, group, rows)
        zero = np.zeros_like(next(iter(law.values())))
        counts = (0, 1, len(group))
        return np.array([sum((p for yes, p in law.items() if len(yes) == n), zero) for n in counts])

    return CountChances(*in_chunks(run, of_rows))


def combined(logic: Logic, groups: Iterable[CountChances]) -> Floats:
    """The system's chance, from groups of parts that are independent of each other."""
    total, *rest = groups
    for group in rest:
        one = total.one * group.none + total.none * group.one
        total = CountChances(total.none * group.none, one, total.all * group.all)
    return {"any_of": 1 - total.none, "one_of": total.one, "all_of": total.all}[logic].clip(0, 1)


def with_shared_coin(logic: Logic, p: Floats) -> Floats:
    """One uniform coin a person: each part says yes if the coin is below its chance."""
    ranked = np.sort(p, axis=0)
    by_logic = {"any_of": ranked[-1], "all_of": ranked[0], "one_of": ranked[-1] - ranked[-2]}
    return np.asarray(by_logic[logic])


def holds(logic: Logic, answers: Bools) -> Bools:
    count = answers.sum(axis=0)
    wanted = {"any_of": count > 0, "all_of": count == len(answers), "one_of": count == 1}
    return np.asarray(wanted[logic])


def lipschitz_bound(logic: Logic, p: Floats) -> float:
    """A bound on |Δq| / max |Δp_i| for independent parts: the most that Σ |∂q/∂p_i| can be.

    The sum is convex in each p_i, so it is greatest at a corner of the box that holds the chances.
    It is at most 1 for `any_of` when all p ≥ ½ (Lemma 5), for `all_of` when all p ≤ ½, and for
    `one_of` two parts when all p lie in [¼, ¾].
    """
    low, high = p.min(axis=1), p.max(axis=1)
    if logic != "one_of":
        corners = (low if logic == "any_of" else high)[:, None]
    elif len(p) <= CORNERS:
        corners = np.array(list(product(*zip(low, high, strict=True)))).T
    else:
        return len(p)

    def given(part: int, answer: int) -> Floats:
        chances = corners.copy()
        chances[part] = answer
        return combined(logic, (CountChances(1 - row, row, row) for row in chances))

    slopes = np.abs([given(part, 1) - given(part, 0) for part in range(len(p))])
    return float(slopes[high > low].sum(axis=0).max())
