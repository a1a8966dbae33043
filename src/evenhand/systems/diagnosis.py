"""Split a system's excess into inherited and introduced, and try the fair alternatives."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.individual.check import IndividualCheck
from evenhand.individual.checker import IndividualChecker, bounded
from evenhand.individual.details import Bounds, FairnessVerdict
from evenhand.model.measure import Fact, Measure
from evenhand.systems.details import Alternative, Origin, SystemDetails
from evenhand.systems.fitted import SystemRun
from evenhand.systems.mechanisms.base import FairRule, Mechanism

BY_SEVERITY: tuple[FairnessVerdict, ...] = ("fair", "undecided", "unfair")
NOTHING = Bounds(0.0, 0.0)


@dataclass(frozen=True)
class Diagnosis:
    mechanism: Mechanism
    run: SystemRun
    training: SystemRun
    checker: IndividualChecker
    similarities: Mapping[str, str]
    """Of the system's subjects that are checked."""

    @cached_property
    def details(self) -> SystemDetails:
        mechanism = self.mechanism
        value = mechanism.value(self.run, np.array([*map(self.run.chances, mechanism.subjects)]))
        origins = {subject: self._origin(subject) for subject in self.similarities}
        verdict = _worst(origin.verdict for origin in origins.values())
        alternatives: list[Alternative] = []
        if verdict == "unfair":
            rules = mechanism.fair_rules(self.run, self.training)
            alternatives = [self._try(rule, value) for rule in rules]
            alternatives.sort(key=lambda other: (BY_SEVERITY.index(other.verdict), other.cost))
        reasons = [self._certificate(subject) for subject in mechanism.subjects]
        return SystemDetails(
            settings=mechanism.system,
            fitted=mechanism.fitted,
            subjects=tuple(mechanism.subjects),
            verdict=verdict,
            certificate=reasons[0] if all(reasons) else None,
            origins=origins,
            measure=mechanism.measure,
            value=value,
            alternatives=tuple(alternatives),
            notes=tuple(mechanism.notes(self.run)),
        )

    def measures(self, subject: str) -> Iterator[Measure]:
        """The rows of one of its subjects. Those about the whole system repeat for each task."""
        details = self.details
        if details.measure != "selection_rate":
            quota = self.run.quotas.get(self.mechanism.name)
            row = Measure.exact(details.measure, details.value)
            yield row._replace(reason=quota.obstacle if quota else None)
        if origin := details.origins.get(subject):
            yield bounded("inherited_excess", origin.inherited)
            yield bounded("introduced_excess", origin.introduced)
        for best in details.alternatives[:1]:
            rule = Fact.of("fair_rule", of=details.measure, rule=best.rule, verdict=best.verdict)
            yield Measure.exact("fair_rule_cost", best.cost)._replace(flags=(rule,))
        yield from self.mechanism.measures(self.run)

    def _check(self, subject: str, under: str) -> IndividualCheck:
        return self.checker.check(subject, self.run.chances(subject), self.similarities[under])

    def _is_seen_by_all(self, subject: str) -> bool:
        """Whether everyone who has a chance here was put before each of its own parts."""
        counted = ~np.isnan(self.run.chances(subject))
        parts = self.run.graph.own_parts(subject)
        return not any(np.isnan(self.run.chances(part)[counted]).any() for part in parts)

    def _certificate(self, subject: str) -> Fact | None:
        seen = self._is_seen_by_all(subject)
        return self.mechanism.certificate(self.run, subject) if seen else None

    def _parts(self, subject: str) -> dict[str, IndividualCheck]:
        parts = self.run.graph.own_parts(subject)
        return {
            p: self._check(p, subject) for p in parts if not np.isnan(self.run.chances(p)).all()
        }

    def _origin(self, subject: str) -> Origin:
        own, parts = self._check(subject, subject), self._parts(subject)
        total = own.max_excess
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
        verdicts = {part: check.verdict for part, check in parts.items()}
        return Origin(own.verdict, inherited, introduced, verdicts, self._is_seen_by_all(subject))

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


def _worst(verdicts: Iterable[FairnessVerdict]) -> FairnessVerdict | None:
    return max(verdicts, key=BY_SEVERITY.index, default=None)
