"""One subject's effects in one comparison, as rows and details."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from math import isnan

from evenhand.effects.comparison import Analysis, GroupPair, Qualified
from evenhand.effects.confounding import robustness
from evenhand.effects.contrasts import contrasts
from evenhand.effects.details import Attribute, OrderRange, Sensitivity, UnderGraph
from evenhand.effects.estimates import ROUNDING, EffectEstimate
from evenhand.effects.paths import FEW_COLUMNS, Paths
from evenhand.model.catalogue import EFFECTS, ORDERED
from evenhand.model.measure import Fact, Measure
from evenhand.model.subject import Subject


@dataclass
class SubjectEffects:
    rows: list[Measure] = field(default_factory=list)
    ranges: list[OrderRange] = field(default_factory=list)
    under_graphs: list[UnderGraph] = field(default_factory=list)
    sensitivity: list[Sensitivity] = field(default_factory=list)


class Effects:
    """Fits, on creation, every mean that the headline and the other orders and graphs need."""

    def __init__(
        self,
        pair: GroupPair,
        attribute: Attribute,
        subject: Subject,
        inputs: Collection[str] | None,
    ) -> None:
        self.pair, self.attribute, self.subject, self.inputs = pair, attribute, subject, inputs
        paths = attribute.paths
        self.headline = contrasts(paths, inputs)
        orders = {paths.reordered(o) for tier in paths.mixed_tiers for o in paths.orders(tier)}
        every = orders.union(other for _, other in attribute.paths_by_method)
        wanted = (contrast for each in every for contrast in contrasts(each, inputs).values())
        self.analysis: Analysis = pair.analyse(subject, wanted)

    def table(self, outcome: "Effects | None") -> SubjectEffects:
        """The effects, their changes against the outcome, their robustness, and their ranges."""
        table, changes, shares = SubjectEffects(), [], []
        for name, contrast in self.headline.items():
            qualified = self.analysis.estimate(contrast)
            row = self._effect(name, qualified)
            table.rows.append(row)
            if outcome:
                changes.append(self._change(name, qualified, outcome))
            shares.append(share := self._robustness(row, qualified[0]))
            if not share.reason:
                found = Sensitivity(self.subject.name, name, share.estimate, share.flags[0])
                table.sensitivity.append(found)
        table.rows += changes + shares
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

    def _row(self, name: str, qualified: Qualified, *caveats: Fact) -> Measure:
        row = self.pair.row(name, qualified, *caveats)
        return row._replace(subject=self.subject.name, attribute=self.attribute.name)

    def _effect(self, name: str, qualified: Qualified) -> Measure:
        return self._row(name, qualified, *self._hidden(name))

    def _hidden(self, effect: str) -> Iterator[Fact]:
        of_outcome = self.subject.kind == "outcome"
        for cause in self.attribute.hidden:
            if effect in cause.effects and (of_outcome or not cause.outcome_only):
                yield Fact.of("hidden_cause", columns=cause.columns, method=cause.method)

    def _change(self, name: str, own: Qualified, outcome: "Effects") -> Measure:
        """The outcome's effect minus the subject's."""
        (before, fact), (after, own_fact) = outcome.analysis.estimate(outcome.headline[name]), own
        if not before or not after:
            return self._row(f"change:{name}", (None, own_fact if before else fact))
        hidden = outcome._hidden(name)
        return self._row(f"change:{name}", (before - after, fact or own_fact), *hidden)

    def _robustness(self, effect: Measure, estimate: EffectEstimate | None) -> Measure:
        """A row whose one flag says what its share means."""
        row = effect._replace(measure=f"robustness:{effect.measure}")
        if not estimate:
            return row
        if abs(estimate.value) < ROUNDING or estimate.error < ROUNDING:
            return row._replace(estimate=0.0, low=0.0, high=0.0, flags=(Fact("no_effect"),))
        share = robustness(estimate.interval(), estimate.error, self.analysis.people)
        meaning = Fact.of(
            "robustness",
            share=share.estimate,
            low=share.low,
            attribute=self.attribute.name,
            of_outcome=self.subject.kind == "outcome",
            mediated=effect.measure not in ("total_effect", "spurious_effect"),
        )
        flag = meaning if share.low else Fact("within_chance")
        return row._replace(**share._asdict(), flags=(flag,))

    def _range(self, effect: str) -> OrderRange:
        """Each tier adds its own part to the effect, so each is ordered by itself."""
        ends = []
        for name, sign in (("order_min", 1), ("order_max", -1)):
            paths = self.attribute.paths
            for tier in paths.mixed_tiers:
                orders = map(paths.reordered, paths.orders(tier))
                values = {o: self.analysis.value(contrasts(o, self.inputs)[effect]) for o in orders}
                # An order with no estimate leaves the range without one.
                paths = min(values, key=lambda o: -1e300 if isnan(values[o]) else sign * values[o])
            qualified = self.analysis.estimate(contrasts(paths, self.inputs)[effect])
            ends.append(self._row(f"{name}:{effect}", qualified, *_order_facts(paths)))
        return OrderRange(self.subject.name, effect, *ends)

    def _under_graphs(self) -> Iterator[UnderGraph]:
        for method, paths in self.attribute.paths_by_method:
            under = contrasts(paths, self.inputs)
            for name in EFFECTS:
                yield UnderGraph(method, self._effect(name, self.analysis.estimate(under[name])))


def _order_facts(paths: Paths) -> Iterator[Fact]:
    for tier in paths.mixed_tiers:
        blocks = tuple(block.columns for block in paths.tier(tier))
        yield Fact.of("mediator_order", blocks=blocks)
        if sum(map(len, blocks)) > FEW_COLUMNS:
            yield Fact("some_orders_tried")
