"""Which measures moved beyond their noise between two runs.

Each estimate's standard error is read from the side of its 95% interval that faces the other
estimate, and z = (after − before) / √(s₁² + s₂²): the method of variance estimates recovery
(Newcombe, 1998), on the log scale for a ratio. It takes the runs for independent samples, so it
errs towards silence when they share people. A study has hundreds of measures, so the p-values go
through Benjamini and Hochberg's procedure.

An interval holds a fitted policy fixed, and says nothing of how far a refit may move it. So only
the outcome and the standing policies can have moved. A refitted policy's change is named as that.
"""

import csv
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from math import hypot, inf, isfinite, isnan, log, nan
from statistics import NormalDist
from typing import Literal, NamedTuple, get_args

from evenhand.host import CATALOGUE, Study, from_text_cell
from evenhand_flows.history.runs import History, RecordedRun

FALSE_DISCOVERIES = 0.05
Z = NormalDist().inv_cdf(0.975)
ChangeStatus = Literal[
    "moved", "refitted", "new reference", "lost", "new", "changed", "within noise"
]
ORDER: tuple[ChangeStatus, ...] = get_args(ChangeStatus)
COUNTS = ("people", "people_left_out", "people_unknown_group", "people_in_effects")
RESTATED = ("standard_deviations", "heterogeneity", "shortfall", "robustness")
"""They restate other measures, and vary with the number of people or with a fitted model."""
BY_GRAPH = ("explained_effect", "proxy_effect", "via", "order_min", "order_max", "under")
"""Effects that depend on the causal graph, which each run finds again."""
HEADLINES = ("selection_rate", "mean", "parity_difference", "disparate_impact", "adjusted_gap")
RATIOS = [name for name, entry in CATALOGUE.items() if entry.unit == "ratio"]
NO_REFERENCE = [name for name, entry in CATALOGUE.items() if entry.versus != "reference"]


class MeasureKey(NamedTuple):
    subject: str
    attribute: str
    group: str
    measure: str
    segment: str = ""

    @property
    def who(self) -> str:
        who = f"{self.attribute} = {self.group}" if self.group else self.attribute or "everyone"
        return f"{who} in {self.segment}" if self.segment else who


class ReportedValue(NamedTuple):
    estimate: float = nan
    low: float = nan
    high: float = nan

    def __str__(self) -> str:
        if isnan(self.estimate):
            return "none"
        if self.low < self.high:
            return f"{self.estimate:.3f} [{self.low:.3f}, {self.high:.3f}]"
        return f"{self.estimate:.0f}" if self.estimate.is_integer() else f"{self.estimate:.4g}"


@dataclass(frozen=True)
class MeasureChange:
    key: MeasureKey
    before: ReportedValue
    after: ReportedValue
    status: ChangeStatus
    z: float = 0

    def __str__(self) -> str:
        what = f"{self.key.measure} of {self.key.subject}, {self.key.who}"
        return f"{self.status}: {what}: {self.before} → {self.after}"

    def as_row(self) -> dict[str, str]:
        subject, measure = self.key.subject, self.key.measure
        values = {"before": str(self.before), "after": str(self.after), "change": self.status}
        return {"subject": subject, "group": self.key.who, "measure": measure} | values


@dataclass(frozen=True)
class Movement:
    before: RecordedRun
    after: RecordedRun
    changes: list[MeasureChange]
    """Each measure whose estimate differs, the most notable first."""

    def having(self, *statuses: ChangeStatus) -> list[MeasureChange]:
        return [change for change in self.changes if change.status in statuses]

    @property
    def notable(self) -> list[MeasureChange]:
        """The changes beyond noise, except in counts of people, which any new row changes."""
        beyond = [c for c in self.having(*ORDER[:-1]) if c.key.measure not in COUNTS]
        return sorted(beyond, key=self._rank)

    @property
    def leading(self) -> list[MeasureChange]:
        """The changes in the gated measures, and then in the outcome, even those within noise."""
        whole = (c for c in self.changes if not c.key.segment or c.status != "within noise")
        return sorted((change for change in whole if self._rank(change) < 2), key=self._rank)

    def _rank(self, change: MeasureChange) -> int:
        subject, measure = change.key.subject, change.key.measure
        if (subject, measure) in self.after.gated:
            return 0
        return 1 if subject == "outcome" and measure in HEADLINES else 2

    @property
    def causes(self) -> str:
        before, after = self.before, self.after
        sizes = f" ({before.people:,} people, now {after.people:,})"
        data = "the data" + (sizes if before.people != after.people else "")
        settings = [
            run.settings if before.settings and after.settings else run.inputs["params.yaml"]
            for run in (before, after)
        ]
        differing = {
            data: before.data_sha256 != after.data_sha256,
            "the parameters": settings[0] != settings[1],
            "a model's or plugin's file": before.named_files != after.named_files,
            "the code": (before.code, before.versions) != (after.code, after.versions),
        }
        return " and ".join(what for what, differs in differing.items() if differs)

    def __str__(self) -> str:
        moved = len(self.having("moved"))
        verdict = {0: "No measure moved beyond its", 1: "1 measure moved beyond its"}.get(
            moved, f"{moved} measures moved beyond their"
        )
        causes = f"What changed: {self.causes}." if self.causes else "The inputs are the same."
        subjects = {*self.before.refitted, *self.after.refitted}
        names = (c.key.subject for c in self.having("refitted"))
        refitted = ", ".join(dict.fromkeys(n if n in subjects else "the paths" for n in names))
        refits = f" Fitted again, and now different: {refitted}." if refitted else ""
        return f"{verdict} noise since the run {self.before.id}. {causes}{refits}"


def refitted_subjects(study: Study) -> list[str]:
    """The decisions that are fitted to each run's table, and the systems that hold one."""
    names = {
        name
        for name, decision in study.decisions.items()
        if decision.mitigation
        or (decision.model and not decision.pretrained)
        or (decision.score and decision.threshold is None and not decision.top)  # cut at the median
    }
    for _ in study.systems:  # a system may hold a later one
        for name, system in study.systems.items():
            if names.intersection(system.parts):
                names.update([name, *system.subjects(name)])
    return [subject for subject in study.subjects if subject in names]


def movement(history: History, before: RecordedRun, after: RecordedRun) -> Movement:
    old, new = map(read_measures, history.measures([before, after]))
    rebased = [
        a for a, group in after.references.items() if before.references.get(a, group) != group
    ]
    return Movement(before, after, compare(old, new, rebased, {*before.refitted, *after.refitted}))


def read_measures(text: str) -> dict[MeasureKey, ReportedValue]:
    return {
        MeasureKey(
            *(from_text_cell(row.get(name, "")) for name in MeasureKey._fields)
        ): ReportedValue(*(float(row[name] or nan) for name in ReportedValue._fields))
        for row in csv.DictReader(StringIO(text, newline=""))
    }


def compare(
    before: Mapping[MeasureKey, ReportedValue],
    after: Mapping[MeasureKey, ReportedValue],
    rebased: Collection[str] = (),
    refitted: Collection[str] = (),
) -> list[MeasureChange]:
    """`rebased` are the attributes with another reference group, whose gaps do not compare."""
    judged = [
        _judge(key, before.get(key, ReportedValue()), after.get(key, ReportedValue()), rebased)
        for key in {**after, **before}
        if key.measure.partition(":")[0] not in RESTATED
    ]
    changes = [
        *_beyond_noise([c for c in judged if not _is_refitted(c.key, refitted)], "moved"),
        *_beyond_noise([c for c in judged if _is_refitted(c.key, refitted)], "refitted"),
    ]
    changes = [c for c in changes if repr(c.before.estimate) != repr(c.after.estimate)]
    # A measure such as `change:direct_effect` restates another, and comes after the plain ones.
    return sorted(changes, key=lambda c: (ORDER.index(c.status), ":" in c.key.measure, -c.z))


def _is_refitted(key: MeasureKey, subjects: Collection[str]) -> bool:
    return key.subject in subjects or any(word in BY_GRAPH for word in key.measure.split(":"))


def _judge(
    key: MeasureKey, before: ReportedValue, after: ReportedValue, rebased: Collection[str]
) -> MeasureChange:
    if key.attribute in rebased and key.measure not in NO_REFERENCE:
        return MeasureChange(key, before, after, "new reference")
    if isnan(before.estimate) or isnan(after.estimate):
        return MeasureChange(key, before, after, "new" if isnan(before.estimate) else "lost")
    lower, upper = sorted((before, after))
    if key.measure in RATIOS and lower.estimate > 0:
        lower, upper = (
            ReportedValue(*(log(x) if x > 0 else -inf for x in v)) for v in (lower, upper)
        )
    noise = hypot(lower.high - lower.estimate, upper.estimate - upper.low) / Z
    if not noise > 0 or not isfinite(difference := upper.estimate - lower.estimate):
        return MeasureChange(key, before, after, "changed")  # an exact value has no noise
    return MeasureChange(key, before, after, "within noise", difference / noise)


def _beyond_noise(changes: Sequence[MeasureChange], status: ChangeStatus) -> list[MeasureChange]:
    """Give this status to those of one family that are discoveries."""
    beyond = _discoveries(
        sorted((c.z for c in changes if c.status == "within noise"), reverse=True)
    )
    return [replace(c, status=status) if c.z >= beyond else c for c in changes]


def _discoveries(descending: Sequence[float]) -> float:
    """The least z that Benjamini and Hochberg's procedure accepts."""
    step = FALSE_DISCOVERIES / max(1, len(descending))
    accepted = (z for k, z in enumerate(descending, 1) if 2 * NormalDist().cdf(-z) <= k * step)
    return min(accepted, default=float("inf"))
