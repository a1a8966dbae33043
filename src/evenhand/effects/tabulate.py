"""One subject's effects in one comparison, as rows and findings."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from math import isnan

from evenhand.effects.comparison import Analysis, Pair
from evenhand.effects.confounding import in_words, robustness
from evenhand.effects.contrasts import Contrast, contrasts
from evenhand.effects.estimates import ROUNDING, Estimate
from evenhand.effects.findings import Attribute, OrderRange, Sensitivity, UnderGraph
from evenhand.effects.paths import FEW_COLUMNS, Paths
from evenhand.model.catalogue import EFFECTS, ORDERED
from evenhand.model.measure import Measure
from evenhand.model.subject import Subject

Noted = tuple[Estimate | None, str]
"""An estimate and any caveat; or None, and the reason."""


@dataclass
class Table:
    rows: list[Measure] = field(default_factory=list)
    ranges: list[OrderRange] = field(default_factory=list)
    under_graphs: list[UnderGraph] = field(default_factory=list)
    sensitivity: list[Sensitivity] = field(default_factory=list)


class Effects:
    """Fits, on creation, every mean that the headline and the other orders and graphs need."""

    def __init__(
        self, pair: Pair, attribute: Attribute, subject: Subject, inputs: Collection[str] | None
    ) -> None:
        self.pair, self.attribute, self.subject, self.inputs = pair, attribute, subject, inputs
        paths = attribute.paths
        self.headline = contrasts(paths, inputs)
        orders = {paths.reordered(o) for tier in paths.mixed_tiers for o in paths.orders(tier)}
        every = orders.union(other for _, other in attribute.paths_by_method)
        wanted = (contrast for each in every for contrast in contrasts(each, inputs).values())
        self.analysis: Analysis = pair.analyse(subject, wanted)

    def table(self, outcome: "Effects | None") -> Table:
        table, changes, sturdiness = Table(), [], []
        for name, contrast in self.headline.items():
            estimate, note = self.analysis.estimate(contrast)
            row = self._row(name, (estimate, note), *self._hidden(name, self.subject))
            table.rows.append(row)
            if outcome:
                changes.append(self._change(name, (estimate, note), outcome))
            sturdiness.append(sturdy := self._robustness(row, estimate))
            if not isnan(sturdy.estimate):
                found = Sensitivity(self.subject.name, name, sturdy.estimate, sturdy.note)
                table.sensitivity.append(found)
        table.rows += changes + sturdiness
        if self.attribute.paths.mixed_tiers:
            table.ranges += map(self._range, ORDERED)
            table.rows += [end for found in table.ranges for end in (found.least, found.greatest)]
        if len(self.attribute.paths_by_method) > 1:
            table.under_graphs += self._under_graphs()
            table.rows += [
                row._replace(measure=f"under:{method}:{row.measure}")
                for method, row in table.under_graphs
            ]
        return table

    def _row(self, name: str, noted: Noted, *caveats: str) -> Measure:
        estimate, note = noted
        row = Measure(name, *estimate.interval()) if estimate else Measure(name)
        notes = dict.fromkeys(filter(None, (note, *caveats) if estimate else [note]))
        return row._replace(
            subject=self.subject.name,
            attribute=self.attribute.name,
            group=self.pair.labels[1],
            note="; ".join(notes),
        )

    def _hidden(self, effect: str, subject: Subject) -> Iterator[str]:
        for cause in self.attribute.hidden:
            applies = subject.kind == "outcome" or not cause.outcome_only
            if applies and effect in cause.effects:
                first, second = cause.columns
                yield (
                    f"assumes no hidden confounding of {first!r} and {second!r}, "
                    f"but {cause.method} finds some"
                )

    def _change(self, name: str, own: Noted, outcome: "Effects") -> Measure:
        """The outcome's effect minus the subject's."""
        (before, note), (after, own_note) = outcome.analysis.estimate(outcome.headline[name]), own
        if not before or not after:
            return self._row(f"change:{name}", (None, own_note if before else note))
        hidden = self._hidden(name, outcome.subject)
        return self._row(f"change:{name}", (before - after, note or own_note), *hidden)

    def _robustness(self, effect: Measure, estimate: Estimate | None) -> Measure:
        row = effect._replace(measure=f"robustness:{effect.measure}")
        if not estimate:
            return row
        if abs(estimate.value) < ROUNDING or estimate.error < ROUNDING:
            return row._replace(
                estimate=0.0, low=0.0, high=0.0, note="There is no effect to erase."
            )
        share = robustness(estimate.interval(), estimate.error, self.analysis.people)
        subject = "the outcome" if self.subject.kind == "outcome" else "the decision"
        words = in_words(effect.measure, share, self.attribute.name, subject)
        return row._replace(**share._asdict(), note=words)

    def _range(self, effect: str) -> OrderRange:
        """Each tier adds its own part to the effect, so each is ordered by itself."""
        ends = []
        for name, sign in (("order_min", 1), ("order_max", -1)):
            paths = self.attribute.paths
            for tier in paths.mixed_tiers:
                orders = {paths.reordered(order): None for order in paths.orders(tier)}
                values = {
                    order: self.analysis.value(self._under(order)[effect]) for order in orders
                }
                # An order with no estimate leaves the range without one.
                paths = min(values, key=lambda o: -1e300 if isnan(values[o]) else sign * values[o])
            noted = self.analysis.estimate(self._under(paths)[effect])
            ends.append(self._row(f"{name}:{effect}", noted, *_order_notes(paths)))
        return OrderRange(self.subject.name, effect, *ends)

    def _under_graphs(self) -> Iterator[UnderGraph]:
        for method, paths in self.attribute.paths_by_method:
            under = self._under(paths)
            for name in EFFECTS:
                noted = self.analysis.estimate(under[name])
                yield UnderGraph(method, self._row(name, noted, *self._hidden(name, self.subject)))

    def _under(self, paths: Paths) -> Mapping[str, Contrast]:
        return contrasts(paths, self.inputs)


def _order_notes(paths: Paths) -> Iterator[str]:
    for tier in paths.mixed_tiers:
        blocks = paths.tier(tier)
        yield "with " + ", then ".join("+".join(block.columns) for block in blocks)
        if sum(len(block.columns) for block in blocks) > FEW_COLUMNS:
            yield "in a tier this large, only the graph's order and each role first are tried"
