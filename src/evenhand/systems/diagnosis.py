"""Say of a system where its unfairness comes from, and what would mend it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import isnan

import numpy as np

from evenhand.individual.check import IndividualCheck
from evenhand.individual.checker import IndividualChecker, bounded
from evenhand.individual.details import Bounds, FairnessVerdict
from evenhand.model.errors import listing
from evenhand.model.measure import Measure
from evenhand.systems.details import Alternative, Origin, SystemDetails
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import FairRule, Mechanism

BY_SEVERITY: tuple[FairnessVerdict, ...] = ("fair", "undecided", "unfair")
NOTHING = Bounds(0.0, 0.0)
VALUE = {
    "selection_rate": ("the selection rate", ".1%"),
    "slots_filled": ("the share of slots filled", ".1%"),
    "expected_utility": ("the expected utility", ",.1f"),
}


@dataclass(frozen=True)
class Diagnosis:
    mechanism: Mechanism
    run: SystemRun
    training: SystemRun
    checker: IndividualChecker
    similarities: Mapping[str, str]
    """Of the system's subjects that are checked."""

    def details(self) -> SystemDetails:
        mechanism, system = self.mechanism, self.mechanism.system
        value = mechanism.value(self.run, np.array([*map(self.run.chances, mechanism.subjects)]))
        verdict = _worst(self._check(subject, subject).verdict for subject in self.similarities)
        origins = {subject: self._origin(subject) for subject in self.similarities}
        alternatives: list[Alternative] = []
        if verdict == "unfair":
            rules = mechanism.fair_rules(self.run, self.training)
            alternatives = [self._try(rule, value) for rule in rules]
            alternatives.sort(key=lambda other: (BY_SEVERITY.index(other.verdict), other.cost))
        reasons = [self._certificate(subject) for subject in mechanism.subjects]
        return SystemDetails(
            kind=system.kind,
            rule=system.chosen_rule,
            words=mechanism.words(),
            parts=system.parts,
            subjects=tuple(mechanism.subjects),
            verdict=verdict,
            certificate=reasons[0] if all(reasons) else "",
            origins=origins,
            measure=mechanism.measure,
            value=value,
            alternatives=tuple(alternatives),
            advice=" ".join(
                self._advice(origins, alternatives, value) if verdict == "unfair" else ()
            ),
            notes=tuple(mechanism.notes(self.run)),
        )

    def _check(self, subject: str, under: str) -> IndividualCheck:
        return self.checker.check(subject, self.run.chances(subject), self.similarities[under])

    def _is_seen_by_all(self, subject: str) -> bool:
        """Whether everyone who has a chance here was put before each of its own parts."""
        counted = ~np.isnan(self.run.chances(subject))
        parts = self.run.graph.own_parts(subject)
        return not any(np.isnan(self.run.chances(part)[counted]).any() for part in parts)

    def _certificate(self, subject: str) -> str:
        return self.mechanism.certificate(self.run, subject) * self._is_seen_by_all(subject)

    def _parts(self, subject: str) -> dict[str, IndividualCheck]:
        parts = self.run.graph.own_parts(subject)
        return {
            p: self._check(p, subject) for p in parts if not np.isnan(self.run.chances(p)).all()
        }

    def _origin(self, subject: str) -> Origin:
        total, parts = self._check(subject, subject).max_excess, self._parts(subject)
        of_parts = np.max([NOTHING, *(check.max_excess for check in parts.values())], axis=0)
        inherited = Bounds(*np.minimum(total, of_parts).tolist())
        if not total.high or self._certificate(subject):
            introduced = NOTHING
        elif not inherited.high:
            introduced = total
        else:
            floors = np.array([self.run.chances(part) for part in parts])
            chances, similarity = self.run.chances(subject), self.similarities[subject]
            beyond = self.checker.check_excess(chances, similarity, floors).max_excess
            introduced = Bounds(beyond.low, max(beyond.low, min(beyond.high, total.high)))
        return Origin(inherited, introduced, {part: check.verdict for part, check in parts.items()})

    def _try(self, rule: FairRule, value: float) -> Alternative:
        def verdict(subject: str) -> FairnessVerdict:
            fair_parts = all(check.verdict == "fair" for check in self._parts(subject).values())
            if fair_parts and self._is_seen_by_all(subject):
                return "fair"
            chances = rule.chances[self.mechanism.subjects.index(subject)]
            return self.checker.check_excess(chances, self.similarities[subject]).verdict

        own = self.mechanism.value(self.run, rule.chances)
        worst = _worst(map(verdict, self.similarities)) or "undecided"
        return Alternative(rule.rule, rule.setting, worst, own, value - own)

    def _advice(
        self, origins: Mapping[str, Origin], alternatives: list[Alternative], value: float
    ) -> Iterator[str]:
        violating = [s for s in origins if self._check(s, s).verdict == "unfair"]
        parts = {p: None for s in violating for p, v in origins[s].parts.items() if v == "unfair"}
        introduces = any(origins[subject].introduced.high for subject in violating)
        if parts:
            more = "composing adds to it" if introduces else "composing adds none"
            yield f"It inherits unfairness from {listing(parts)}, and {more}."
        elif all(not origins[subject].inherited.high for subject in violating):
            yield "Its parts are fair: composing introduces all of the unfairness."
        best = alternatives[0] if alternatives else None
        if best and (best.verdict == "fair" or (introduces and abs(best.cost) > 0)):
            effect = "would be fair" if best.verdict == "fair" else "would keep fair parts fair"
            what, form = VALUE[self.mechanism.measure]
            change = f"{what} would go from {value:{form}} to {best.value:{form}}"
            yield f"With {best.setting!r} it {effect}, and {change}."
        if not best or best.verdict != "fair":
            if parts:
                yield f"Make {listing(parts)} fair first, as the mitigation lipschitz does."
            if not best or not all(map(self._is_seen_by_all, violating)):
                yield "No rule mends it while some people are never put before a part."


def system_measures(details: SystemDetails, subject: str) -> Iterator[Measure]:
    """The rows of one of a system's subjects. Those about the whole system repeat for each task."""
    if details.measure != "selection_rate":
        if isnan(details.value):
            yield Measure(details.measure, note=details.notes[-1])
        else:
            yield Measure.exact(details.measure, details.value)
    if origin := details.origins.get(subject):
        yield bounded("inherited_excess", origin.inherited)
        yield bounded("introduced_excess", origin.introduced)
    if details.alternatives:
        best = details.alternatives[0]
        note = f"What {VALUE[details.measure][0]} loses with {best.rule}."
        if best.verdict != "fair":
            note += f" That alone would leave it {best.verdict}."
        yield Measure.exact("fair_rule_cost", best.cost, note=note)


def _worst(verdicts: Iterable[FairnessVerdict]) -> FairnessVerdict | None:
    return max(verdicts, key=BY_SEVERITY.index, default=None)
