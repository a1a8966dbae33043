"""Which subjects are built from which, and so which of them are independent."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from evenhand.model import limits
from evenhand.model.errors import StudyError, listing
from evenhand.study.decisions import Decision
from evenhand.study.systems import System

MOST_DEPENDENT = 10
"""A joint law has a case for every combination of the subjects in it."""


class SystemGraph:
    def __init__(self, systems: Mapping[str, System]) -> None:
        self.systems = systems
        self.owner = {s: name for name, system in systems.items() for s in system.subjects(name)}
        sorter = TopologicalSorter({name: self._below(name) for name in systems})
        try:
            self.order = list(sorter.static_order())
        except CycleError as error:
            name, loop = error.args[1][0], " → ".join(error.args[1])
            raise StudyError(f"it is part of itself: {loop}", f"systems.{name}") from None
        self.earlier = {
            stage: system.parts[:at]
            for system in systems.values()
            for at, stage in enumerate(system.stages or ())
            if at
        }
        """For each stage of a funnel after its first, the stages before it."""
        self._decisions: dict[str, frozenset[str]] = {}
        self._systems: dict[str, frozenset[str]] = {}
        depth: dict[str, int] = {}
        for name in self.order:
            below, parts = self._below(name), systems[name].parts
            depth[name] = 1 + max((depth[other] for other in below), default=0)
            limits.SYSTEM_DEPTH.check(depth[name], f"systems.{name}")
            self._decisions[name] = frozenset().union(*map(self.decisions_of, parts))
            self._systems[name] = frozenset([name]).union(*map(self._systems.__getitem__, below))

    def decisions_of(self, subject: str) -> frozenset[str]:
        name = self.owner.get(subject)
        return self._decisions[name] if name else frozenset([subject])

    def systems_of(self, subject: str) -> list[str]:
        """The systems that a subject rests on, parts first and its own last."""
        needed = self._systems.get(self.owner.get(subject, ""), frozenset())
        return [name for name in self.order if name in needed]

    def is_fitted(self, subject: str, decisions: Mapping[str, Decision]) -> bool:
        """Whether it rests on a learned decision or a tuned system."""
        tuned = any(self.systems[name].is_tuned for name in self.systems_of(subject))
        return tuned or any(decisions[name].is_learned for name in self.decisions_of(subject))

    def own_parts(self, subject: str) -> tuple[str, ...]:
        """The parts whose unfairness a system's subject can inherit: for a task, just its own."""
        system = self.systems[self.owner[subject]]
        return (subject.partition("/")[2],) if system.compete else system.parts

    def similarity(self, subject: str, decisions: Mapping[str, Decision]) -> str | None:
        """A task keeps its own. Another system, unless told, takes the one its parts share."""
        if subject not in self.owner:
            return decisions[subject].similarity
        system = self.systems[self.owner[subject]]
        of_parts = {self.similarity(part, decisions) for part in self.own_parts(subject)}
        shared = of_parts.pop() if len(of_parts) == 1 else None
        return (shared or system.similarity) if system.compete else (system.similarity or shared)

    def groups(self, subjects: Iterable[str]) -> list[list[str]]:
        """Split subjects into groups that share no decision, and so are independent."""
        groups: list[list[str]] = []
        for subject in dict.fromkeys(subjects):
            own = self.decisions_of(subject)
            linked = [g for g in groups if any(own & self.decisions_of(other) for other in g)]
            groups = [group for group in groups if group not in linked]
            groups.append([*(other for group in linked for other in group), subject])
        return groups

    def outermost(self, group: Collection[str]) -> tuple[str, list[str]]:
        """The last system among dependent subjects, and those that do not come from it."""
        name = max((self.owner[s] for s in group if s in self.owner), key=self.order.index)
        return name, [subject for subject in group if self.owner.get(subject) != name]

    def are_exclusive(self, group: Collection[str]) -> bool:
        """Whether dependent subjects are all tasks of one slot."""
        name, others = self.outermost(group)
        return not others and self.systems[name].slots in (None, 1)

    def check(self) -> None:
        """Refuse a system whose parts depend on each other in a way that has no joint law here."""
        for name, system in self.systems.items():
            key, groups = f"systems.{name}.{system.kind}", self.groups(system.parts)
            linked = next((group for group in groups if len(group) > 1), None)
            if system.stages:
                self._check_stages(key, name, linked)
            if linked and system.coins == "shared":
                raise StudyError(
                    f"{listing(linked)} already depend on each other, so they cannot also "
                    "share a coin. Leave `coins` out to use their joint law",
                    key,
                )
            if linked and system.reads_answers:
                for group in [system.parts] if system.compete else groups:
                    self._check_law(key, group)

    def _check_stages(self, key: str, name: str, linked: list[str] | None) -> None:
        stages = self.systems[name].parts
        if composed := [stage for stage in stages[1:] if stage in self.owner]:
            raise StudyError(f"only the first stage can be a system, not {composed[0]!r}", key)
        if linked:
            raise StudyError(f"{listing(linked)} share a decision, which can only come once", key)
        for at, stage in enumerate(stages):
            if self.earlier.get(stage, ()) != stages[:at]:
                raise StudyError(
                    f"{stage!r} follows other stages in another system, and is measured "
                    "among those who reach it. Define the decision twice, under two names",
                    key,
                )

    def _check_law(self, key: str, subjects: Collection[str]) -> None:
        groups = self.groups(subjects)
        if len(groups) == 1 and (len(groups[0]) == 1 or self.are_exclusive(groups[0])):
            return
        _check_count(key, dict.fromkeys(subjects))
        for group in (group for group in groups if len(group) > 1):
            name, others = self.outermost(group)
            system = self.systems[name]
            if system.reads_answers:
                self._check_law(key, [*others, *system.parts])
            elif others:
                raise StudyError(
                    f"{name!r} and {listing(others)} are not independent, since they share "
                    f"a decision. Nor have they a joint law, since {name!r} tosses its own coins. "
                    "If they do decide apart, define the decision twice, under two names",
                    key,
                )
            else:
                _check_count(key, system.parts)

    def _below(self, name: str) -> list[str]:
        return [self.owner[part] for part in self.systems[name].parts if part in self.owner]


def _check_count(key: str, subjects: Collection[str]) -> None:
    if len(subjects) > MOST_DEPENDENT:
        raise StudyError(
            f"its parts are not independent, and their joint law would span more than "
            f"{MOST_DEPENDENT} subjects: {listing(subjects)}",
            key,
        )
