"""The search for a less discriminatory alternative: its frontier, and every model that it tried."""

from collections.abc import Iterator
from functools import partial
from math import nan

from evenhand.model.search import CandidateModel, Search
from evenhand.report.blocks import Block, Cell, Column, Part, Picture, Table, words
from evenhand.report.charts.scatter import Axis, Point, frontier, scatter
from evenhand.report.charts.svg import BLUE, GREEN, INK, OCHRE, RED
from evenhand.report.findings.alternatives import KINDS, OBJECTIONS, recipe, searched
from evenhand.report.units import AUC, RATIO
from evenhand.report.view import View

COLOURS = {"features": GREEN, "hyperparameters": OCHRE, "penalty": BLUE}
BEYOND = 0.05
"""A candidate this far past the limit on AUC would squeeze the rest together."""


def alternatives(view: View) -> Part:
    blocks = (b for name, s in view.subjects.items() if s.search for b in _blocks(name, s.search))
    return Part("Would a fairer model have served as well?", list(blocks))


def _blocks(name: str, search: Search) -> Iterator[Block]:
    for attribute in search.served:
        yield _frontier(name, search, attribute)
    yield Part(f"Every model that was tried for {name}", [_candidates(search)], folded=True)


def _frontier(name: str, search: Search, attribute: str) -> Picture:
    index = search.attributes.index(attribute)

    def point(candidate: CandidateModel, label: str, colour: str) -> Point:
        x, y = (candidate.ratios[index], nan, nan), (candidate.auc, nan, nan)
        return Point(label, x, y, colour)

    near = [
        c
        for c in search.candidates
        if c.auc >= (1 - search.max_loss - BEYOND) * search.baseline.auc
    ]
    kinds = {kind: [c for c in near if c.kind == kind] for kind in COLOURS}
    points = [point(c, "", COLOURS[kind]) for kind, own in kinds.items() for c in own]
    points.append(point(search.baseline, "the decision's own model", INK))
    points += [point(search.chosen, "chosen", RED)] if search.chosen else []
    across = Axis(f"Lowest impact ratio by {attribute}", RATIO)
    up = Axis("AUC", AUC, [(1 - search.max_loss) * search.baseline.auc])
    return Picture(
        f"The frontier for {name}, by {attribute}",
        f"{searched(search)} All select the same share of people. The solid line joins those that "
        "no other beats on both counts, and the dashed line is the least AUC allowed. A model must "
        "clear it by one standard error."
        + " Those far below it are not drawn."
        * (len(near) < len(search.candidates)),
        partial(scatter, points, across, up, outlines=[frontier(points)]),
        [(COLOURS[kind], KINDS[kind]) for kind, own in kinds.items() if own],
    )


def _candidates(search: Search) -> Table:
    every = [search.baseline, *search.candidates]

    def verdict(candidate: CandidateModel) -> str:
        if candidate.objection:
            return f"It {OBJECTIONS[candidate.objection]}"
        return "Chosen" if candidate == search.chosen else "Allowed" if candidate.kind else ""

    return Table(
        "",
        "These figures are cross-validated on the training people, and the best of many flatters "
        "itself. Only the chosen model met the held-out people.",
        [
            Column(
                "Model",
                [Cell(KINDS[c.kind] if c.kind else "the decision's own", recipe(c)) for c in every],
            ),
            Column("AUC", [Cell(AUC(c.auc)) for c in every], numeric=True),
            *(
                Column(
                    "Lowest impact ratio",
                    [Cell(RATIO(c.ratios[k])) for c in every],
                    f"by {name}",
                    True,
                )
                for k, name in enumerate(search.attributes)
            ),
            words("Verdict", map(verdict, every)),
        ],
    )
