"""Which columns are covariates and mediators, in what order, and what the answer depends on."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evenhand
from evenhand import DiscoveredGraph, Edge, Graph, Knowledge
from evenhand.effects.confounding import hidden_causes
from evenhand.effects.paths import paths_of
from tests.effects.studies import by_measure, discrete, effects, study, theta, with_causal

TIERS = (("x", "a"), ("p", "e1", "e2"), ("late",))


def found(*edges, trusted=False, required=()):
    nodes = (*(column for tier in TIERS for column in tier), "y")
    graph = Graph(nodes, tuple(Edge(*edge.split()) for edge in edges))
    return DiscoveredGraph(
        "fci", graph, Knowledge((*TIERS, ("y",)), required, outcome="y"), trusted
    )


def layout(graph):
    paths = paths_of("a", {"e1", "e2"}, graph)
    return [" ".join(paths.covariates), *("+".join(block.columns) for block in paths.blocks)]


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (found(), ["x", "e1+e2", "p", "late"]),
        (found("p e1 undirected"), ["x", "e1+e2", "p", "late"]),
        (found("p e2"), ["x", "p", "e1+e2", "late"]),
        (found("e1 p", "p e2"), ["x", "e1", "p", "e2", "late"]),
        (found("a x"), ["x", "e1+e2", "p", "late"]),
        (found("a x", required=(("a", "x"),)), ["", "x", "e1+e2", "p", "late"]),
        (found("a p", "p late", "e1 late", trusted=True), ["x e1 e2", "p", "late"]),
        (found("a x", "x e1", "e1 p undirected", trusted=True), ["e2 late", "x", "e1", "p"]),
    ],
)
def test_covariates_and_blocks(graph, expected):
    assert layout(graph) == expected


@pytest.mark.parametrize(
    ("edges", "biased"),
    [
        (["e1 e2"], set()),
        (["x y"], set()),
        (["e1 p"], {"explained", "proxy", "via:e1+e2", "via:p"}),
        (["late y"], {"total_direct", "direct", "indirect", "proxy", "interaction", "via:late"}),
        (
            ["late x", "x y"],
            {"total_direct", "direct", "indirect", "proxy", "interaction", "via:late"},
        ),
    ],
)
def test_a_hidden_cause_marks_just_the_effects_that_need_it_absent(edges, biased):
    graph = found(*(f"{edge} bidirected" for edge in edges))
    causes = hidden_causes("a", "y", paths_of("a", {"e1", "e2"}, graph), graph)
    assert {name.removesuffix("_effect") for cause in causes for name in cause.effects} == biased


def test_a_hidden_cause_is_noted_beside_the_numbers():
    frame = discrete().assign(rule=lambda t: t.e * t.p)
    edges = [["a", "e"], ["a", "p"], ["x", "a"]]
    expert = {"use": "expert", "edges": edges, "confounded": [["p", "y"]]}
    params = with_causal(
        study([["x", "a"], ["e"], ["p"]], ["e"]), discovery=[{"use": "pc"}, expert]
    )
    params["decisions"] = {"rule": {"column": "rule", "favorable": 1}}
    measures = evenhand.audit(frame, params).measures
    outcome, rule = (by_measure(measures, name, "g").note for name in ("outcome", "rule"))
    note = "assumes no hidden confounding of 'p' and 'y', but expert finds some"
    assert outcome.proxy_effect == outcome.direct_effect == rule["change:proxy_effect"] == note
    assert outcome.total_effect == outcome.explained_effect == rule.proxy_effect == ""


def test_the_range_covers_every_order_that_the_tiers_allow():
    frame = discrete(30_000)
    frame["q"] = 1 * (np.random.default_rng(1).random(len(frame)) < expit(2 * frame.p - frame.y))
    rows = effects(frame, study([["x", "a"], ["e", "p", "q"]], ["e", "q"]))
    explained, proxy = [], []
    for order in permutations("epq"):
        steps = np.diff([theta(frame, ["x"], order[:k], "r", "g") for k in range(4)])
        proxy.append(steps[order.index("p")])
        explained.append(steps.sum() - proxy[-1])
    for name, values in (("explained_effect", explained), ("proxy_effect", proxy)):
        assert max(values) - min(values) > 0.005
        assert rows.estimate[f"order_min:{name}"] == pytest.approx(min(values), abs=1e-12)
        assert rows.estimate[f"order_max:{name}"] == pytest.approx(max(values), abs=1e-12)


def test_each_graph_gets_the_effects_that_it_gives_alone():
    frame, params = discrete(), study([["x", "a"], ["e", "p"]], ["e"])
    shared = [["a", "e"], ["a", "p"]]
    graphs = [{"use": "expert", "edges": [*shared, edge]} for edge in (["e", "p"], ["p", "e"])]
    results = evenhand.audit(frame, with_causal(params, discovery=graphs))
    both, methods = by_measure(results.measures, group="g"), results.measured.graphs
    proxies = []
    for method, graph in zip(methods, graphs, strict=True):
        alone = evenhand.audit(frame, with_causal(params, discovery=graph)).measures
        proxies.append(by_measure(alone, group="g").estimate.proxy_effect)
        assert both.estimate[f"under:{method.method}:proxy_effect"] == proxies[-1]
    assert both.estimate.proxy_effect == proxies[0] != pytest.approx(proxies[1], abs=0.003)


@pytest.mark.parametrize("share", [0.1, 0.3])
@pytest.mark.parametrize("effect", ["total_effect", "via:m"])
def test_robustness_is_the_strength_of_the_confounder_that_made_an_effect_up(effect, share):
    """Nothing causes y but u, which explains this share of y, and of a or of m."""
    rng, n = np.random.default_rng(0), 40_000
    a = rng.random(n) < 0.5
    noise = [np.sqrt(1 - share) * rng.normal(size=n) for _ in range(2)]
    if effect == "total_effect":
        u = (np.sqrt(share) * (2 * a - 1) + noise[0]) / np.sqrt(1 - share)  # variance 1, given a
        m = rng.normal(size=n)
    else:
        u = rng.normal(size=n)
        m = 0.5 * a + np.sqrt(share) * u + noise[0]
    frame = pd.DataFrame({"a": np.where(a, "g", "r"), "m": m, "y": np.sqrt(share) * u + noise[1]})
    row = effects(frame, study([["a"], ["m"]], outcome={"column": "y"})).loc[f"robustness:{effect}"]
    if effect == "total_effect":
        assert row.estimate == pytest.approx(share, rel=0.05)
    else:  # a confounder of a and m with a share of 0.22 would also erase the path
        assert 0.6 < row.estimate / min(share, 0.22) < 1
    assert f"at least {100 * row.estimate:.2g}% of the variation" in row.note
    assert row.low < row.estimate < row.high
