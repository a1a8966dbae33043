"""One subject's effects in one comparison, as rows and details."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isnan, sqrt

from evenhand.effects.comparison import Analysis, analyse
from evenhand.effects.confounding import robustness
from evenhand.effects.contrasts import Contrast, contrasts
from evenhand.effects.details import Attribute, OrderRange, Sensitivity, UnderGraph
from evenhand.effects.estimates import EffectEstimate
from evenhand.effects.inputs import Inputs
from evenhand.effects.pair import GroupPair, Qualified, digest
from evenhand.effects.paths import FEW_COLUMNS, Paths
from evenhand.model.arrays import Bools
from evenhand.model.catalogue import EFFECTS, ORDERED
from evenhand.model.measure import Fact, Measure
from evenhand.model.subject import Subject
from evenhand.nuisance.sample import Cache
from evenhand.plugins.kinds import Estimator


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
        inputs: Inputs,
        estimator: Estimator,
    ) -> None:
        self.pair, self.attribute, self.subject = pair, attribute, subject
        self.inputs, self.estimator, self._shared = inputs.fixing, estimator, Cache()
        paths = attribute.paths
        self.among, self.blanks = pair.complete(subject, paths.columns - inputs.given)
        self.headline = contrasts(paths, self.inputs)
        orders = {paths.reordered(o) for tier in paths.mixed_tiers for o in paths.orders(tier)}
        every = orders.union(other for _, other in attribute.paths_by_method)
        wanted = (contrast for each in every for contrast in contrasts(each, self.inputs).values())
        self.analysis = analyse(pair, self.among, subject, wanted, estimator)

    def on(self, among: Bools) -> Analysis:
        """The headline's means among some of the subject's people."""
        if (among == self.among).all():
            return self.analysis
        wanted = self.headline.values()
        return self._shared.once(
            digest(among), lambda: analyse(self.pair, among, self.subject, wanted, self.estimator)
        )

    def table(self, outcome: "Effects | None") -> SubjectEffects:
        """The effects, their changes against the outcome, their robustness, and their ranges."""
        table, changes, shares = SubjectEffects(), [], []
        for name, contrast in self.headline.items():
            qualified = self._estimate(name, contrast)
            row = self._effect(name, qualified)
            table.rows.append(row)
            if outcome:
                changes.append(self._change(name, outcome))
            shares.append(share := self._robustness(row, qualified[0]))
            if not share.reason:
                found = Sensitivity(self.subject.name, name, share.estimate, share.flags[0])
                table.sensitivity.append(found)
        people = self._own(self.pair.count_row("people_in_effects", self.among, *self.blanks))
        table.rows += [people, *changes, *shares]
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

    def _estimate(self, name: str, contrast: Contrast) -> Qualified:
        """The spurious part is the whole gap less the total effect, whoever that leaves out."""
        estimate, fact = self.analysis.estimate(contrast)
        if estimate and self.blanks and name == "spurious_effect":
            estimate += self.pair.gap_left_out(self.subject, self.among)
        return estimate, fact

    def _own(self, row: Measure) -> Measure:
        return row._replace(subject=self.subject.name, attribute=self.attribute.name)

    def _row(self, name: str, qualified: Qualified, *caveats: Fact) -> Measure:
        return self._own(self.pair.row(name, qualified, *caveats))

    def _effect(self, name: str, qualified: Qualified) -> Measure:
        return self._row(name, qualified, *self._hidden(name), *self.blanks)

    def _hidden(self, effect: str) -> Iterator[Fact]:
        of_outcome = self.subject.kind == "outcome"
        for cause in self.attribute.hidden:
            if effect in cause.effects and (of_outcome or not cause.outcome_only):
                yield Fact.of("hidden_cause", columns=cause.columns, method=cause.method)

    def _change(self, name: str, outcome: "Effects") -> Measure:
        """The outcome's effect minus the subject's, among the people whom both share."""
        shared = self.among & outcome.among
        (before, fact), (after, own_fact) = (
            own.on(shared).estimate(own.headline[name]) for own in (outcome, self)
        )
        if not before or not after:
            return self._row(f"change:{name}", (None, own_fact if before else fact))
        hidden = outcome._hidden(name)
        return self._row(f"change:{name}", (before - after, fact or own_fact), *hidden)

    def _robustness(self, effect: Measure, estimate: EffectEstimate | None) -> Measure:
        """A row whose one flag says what its share means."""
        row = effect._replace(measure=f"robustness:{effect.measure}")
        if not estimate or not self.analysis.means:
            return row
        if not effect.estimate:
            return row._replace(estimate=0.0, low=0.0, high=0.0, flags=(Fact("no_effect"),))
        contrast = self.headline[effect.measure]
        leeway = self.analysis.means.leeway(contrast) if contrast else 0.0
        if effect.measure != "total_effect":  # a second link can be confounded: the error has both
            leeway = max(leeway, estimate.error * sqrt(self.analysis.people))
        share = robustness(effect.interval, leeway)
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
                yield UnderGraph(method, self._effect(name, self._estimate(name, under[name])))


def _order_facts(paths: Paths) -> Iterator[Fact]:
    for tier in paths.mixed_tiers:
        blocks = tuple(block.columns for block in paths.tier(tier))
        yield Fact.of("mediator_order", blocks=blocks)
        if sum(map(len, blocks)) > FEW_COLUMNS:
            yield Fact("some_orders_tried")
