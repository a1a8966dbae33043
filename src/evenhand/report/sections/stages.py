"""Funnels: each stage among those who reached it, and the whole among everyone."""

from collections.abc import Sequence

from evenhand.model.measure import Measure
from evenhand.report.blocks import Block, Cell, Column, Notes, Part, Table, figures, plotted, words
from evenhand.report.names import labelled
from evenhand.report.units import COUNT, PERCENT, POINTS, RATIO
from evenhand.report.view import View


def stages(view: View) -> Part:
    blocks: list[Block] = []
    for name, own in view.study.funnels.items():
        tables = {attribute: _table(view, name, own, attribute) for attribute in view.references}
        blocks += [tables.pop(attribute) for attribute in view.protected]
        blocks += [
            Part(f"Intersections in {name}", list(tables.values()), folded=True),
            Notes(f"How {name} was counted", view.measured.composition.systems[name].notes),
        ]
    return Part("Which stage makes the gap?", blocks)


def _table(view: View, name: str, own: Sequence[str], attribute: str) -> Table:
    groups = [row.group for row in view.ranked(name, attribute)]
    rows = [view.row(s, "people", attribute, group) for s in (*own, name) for group in groups]

    def beside(measure: str) -> list[Measure]:
        return [view.beside(row, measure) for row in rows]

    def gap(row: Measure) -> Measure:
        measure = "parity_difference" if row.subject == name else f"gap_at:{row.subject}"
        return view.beside(row, measure, name)

    titles = {name: "All stages"}
    labels = [titles.get(row.subject, row.subject) * (row.group == groups[0]) for row in rows]
    return Table(
        f"Stage by stage{f' through {name}' * (len(view.study.funnels) > 1)}, by {attribute}",
        "Each stage is measured among those who reached it. The gap that it makes is what the "
        f"group's final rate loses by not passing there at the rate of "
        f"{view.reference(attribute)}. The stages' gaps add up to the whole.",
        [
            Column("Stage", list(map(Cell, labels))),
            words("Group", (labelled(row.group, attribute) for row in rows)),
            figures("Reached it", rows, COUNT),
            figures("Passed", beside("selection_rate"), PERCENT),
            figures("Impact ratio", (r._replace(flags=()) for r in beside("impact_ratio")), RATIO),
            plotted("Gap made", list(map(gap, rows)), POINTS, hint="points"),
        ],
        about=("stages", name, attribute),
    )
