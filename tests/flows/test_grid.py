"""A sweep's plan and its tables, with each cell run in this process."""

from dataclasses import replace

import numpy as np
import pytest

from evenhand import StudyError
from evenhand.host import parse_study
from evenhand.testing import sample_table
from evenhand_flows.grid.plan import SweepGrid, plan
from evenhand_flows.grid.tables import tabulate
from evenhand_flows.grid.tradeoff import Tradeoff, check_axes
from evenhand_flows.grid.typeset import as_latex, table_rows
from evenhand_flows.grid.work import WorkerInputs, compute
from evenhand_flows.home import Home
from evenhand_flows.overrides import Overrides, as_yaml

MODEL = {"model": {"use": "logistic"}}
PARAMS = {
    "data": {
        "path": "data.csv",
        "outcome": {"column": "hired", "favorable": "yes"},
        "protected": {"group": {"reference": "a"}},
        "features": ["hours", "education"],
    },
    "decisions": {"a": MODEL, "b": MODEL, "c": MODEL},
    "gates": {"on_b": {"subject": "b", "measure": "impact_ratio", "min": 0.8}},
}
VARY = ["decisions.a.threshold=0.2,0.3,0.4,0.6", "decisions.b.top=0.3,0.7"]


def home_of(folder, **changes):
    frame = sample_table(1500).dropna()
    frame["group"] = frame.group.mask(frame.hours <= frame.hours.nsmallest(20).max(), "tiny")
    frame.to_csv(folder / "data.csv", index=False)
    (folder / "params.yaml").write_text(as_yaml(PARAMS | changes))
    return Home(folder)


def cells_of(home, grid):
    cells, faults = zip(*plan(home, grid, ""), strict=True)
    assert not any(faults)
    return cells


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    home = home_of(tmp_path_factory.mktemp("grid"))
    inputs, cells = WorkerInputs.of(home), cells_of(home, SweepGrid(vary=VARY, seeds=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENHAND_THREADS", "1")  # which `compute` sets
        results = [compute(cell, inputs, home.folder, 1) for cell in cells]
    return tabulate([(c, {"result": r, "error": ""}) for c, r in zip(cells, results, strict=True)])


def test_each_decision_is_fitted_once_for_each_of_its_own_settings(tmp_path):
    cells = cells_of(home_of(tmp_path), SweepGrid(vary=VARY))
    assert [*map(list, (cell.params["decisions"] for cell in cells))] == [
        ["a", "c"], ["a"], ["a"], ["a"], ["b"], ["b"]
    ]  # fmt: skip
    assert [bool(cell.params["gates"]) for cell in cells] == [False] * 4 + [True] * 2


def test_decisions_that_meet_in_a_system_are_crossed(tmp_path):
    cells = cells_of(
        home_of(tmp_path, systems={"both": {"all_of": ["a", "b"]}}), SweepGrid(vary=VARY)
    )
    assert len(cells) == 8
    assert cells[0].scopes == {
        "decisions.a.threshold": ["a", "both"],
        "decisions.b.top": ["b", "both"],
    }


def test_each_point_is_labelled_by_what_applies_to_it(tables):
    tradeoff = Tradeoff.of(tables, SweepGrid())
    points = tradeoff.points
    labels = points[["subject", *tradeoff.settings]].to_numpy().tolist()
    assert sorted(labels) == [
        *(["a", t, ""] for t in ("0.2", "0.3", "0.4", "0.6")),
        *(["b", "", top] for top in ("0.3", "0.7")),
        ["c", "", ""],
    ]
    own = tables.measures.query("subject == 'c' and measure == 'accuracy' and attribute == ''")
    assert points.set_index("subject").accuracy_sd["c"] == pytest.approx(
        np.std(own.estimate, ddof=1)
    )
    assert set(points.seeds) == {2}
    assert ">b, top 0.7<" in tradeoff.chart()


def test_points_at_different_rates_are_not_ranked_without_saying_so(tables):
    tradeoff = Tradeoff.of(tables, SweepGrid())
    rates = [float(row["selected"]) for row in table_rows(tradeoff) if row["subject"] == "b"]
    assert rates == pytest.approx([0.3, 0.7], abs=0.005)
    assert "The points select from" in tradeoff.chart()
    assert "select from" not in replace(tradeoff, points=tradeoff.points.head(1)).chart()


def test_no_tiny_group_sets_a_point(tables):
    ratios = tables.measures.query("subject == 'c' and measure == 'impact_ratio'")
    assert ratios.groupby("group").estimate.mean().idxmin() == "tiny"
    assert "tiny" not in set(Tradeoff.of(tables, SweepGrid()).points.group)


@pytest.mark.parametrize("measure", ["impact_ratio", "parity_difference"])
def test_the_frontier_is_the_points_that_none_beats(tables, measure):
    points = Tradeoff.of(tables, SweepGrid(measure=measure, against="balanced_accuracy")).points
    x, y = -(points[measure] - (measure == "impact_ratio")).abs(), points.balanced_accuracy
    beaten = [((x >= a) & (y >= b) & ((x > a) | (y > b))).any() for a, b in zip(x, y, strict=True)]
    assert list(~points.frontier) == beaten
    assert 0 < sum(beaten) < len(beaten)


def test_latex_keeps_users_text_as_text(tables):
    rows = table_rows(Tradeoff.of(tables, SweepGrid()))
    rows[0]["group"] = r"\input{x} & 5%"
    latex = as_latex(rows)
    assert r"\textbackslash{}input\{x\} \& 5\%" in latex
    assert latex.count(r"$\pm$") == 2 * len(rows)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"against": "acuracy"}, "Did you mean 'accuracy'"),
        ({"measure": "proxy_effect"}, "needs a `causal` section"),
        ({"measure": "accuracy"}, "other axis"),
        ({"attribute": "grup"}, "Did you mean 'group'"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_refused_beforehand(grid, message):
    with pytest.raises(StudyError, match=message):
        check_axes(SweepGrid(**grid), [parse_study(PARAMS)])


@pytest.mark.parametrize(
    "given",
    [
        {"other": ["seed=1", "seed=2"]},
        {"seed": 1, "other": ["seed=2"]},
        {"other": ["causal.discovery.alpha=0.1", "causal.discovery={use: ges}"]},
    ],
)
def test_two_overrides_of_one_key_are_an_error(given):
    with pytest.raises(StudyError, match="Give it once"):
        Overrides(**given).changes()


def test_an_impact_ratio_is_each_seeds_lowest_whichever_group_that_is(tables):
    rows = tables.distinct.query("subject == 'c' and group != 'tiny'").copy()
    ratios = rows.query("measure == 'impact_ratio'").sort_values(["seed", "group"])
    rows.loc[ratios.index, "estimate"] = 1.0
    rows.loc[ratios.index[[0, -1]], "estimate"] = [0.9, 0.8]
    point = Tradeoff.of(replace(tables, distinct=rows), SweepGrid()).points.iloc[0]
    assert (point.impact_ratio, point.impact_ratio_max) == pytest.approx((0.85, 0.9))
    assert " or " in point.group
