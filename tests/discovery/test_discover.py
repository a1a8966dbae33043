import json
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest
from sklearn.metrics import mutual_info_score

from evenhand import DiscoveredGraph, Edge, Graph, Knowledge, PluginError, StudyError
from evenhand.discovery.compare import agreement, disagreements
from evenhand.discovery.discover import discover
from evenhand.discovery.export import graph_files
from evenhand.host import parse_study
from evenhand.plugins.graphs import checked_graph
from evenhand.study.knowledge import knowledge_of
from tests.discovery.worlds import PC, drawn, linear_world, world
from tests.support import prepared

CHAIN = {"a": [], "b": ["a"], "c": ["b"], "y": ["c"]}


def params(**causal):
    data = {"outcome": {"column": "y"}, "protected": {"a": {"cuts": [0.5]}}}
    return {"data": data, "causal": {"tiers": [["a"], ["b", "c"]]} | causal}


def discovered(frame, **causal):
    study, ready = prepared(frame, params(**causal))
    return discover(ready.people, study)


def test_strength_is_the_information_and_stability_tells_weak_edges():
    rng = np.random.default_rng(3)
    a, c = rng.integers(2, size=(2, 40_000))
    b = a ^ (rng.random(40_000) < 0.2)
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "y": rng.random(40_000) < 0.4 + 0.016 * c})
    (found,) = discovered(frame.astype(float))
    bits = mutual_info_score(a, b) / np.log(2)
    assert found.strength[Edge("a", "b")] == pytest.approx(bits, abs=2e-4)
    assert found.stability[Edge("a", "b")] == 1
    assert found.strength[Edge("c", "y")] < 0.001
    assert 0 < found.stability[Edge("c", "y")] < 0.9


def test_sparse_tables_give_an_empty_edge_no_strength():
    frame = pd.DataFrame(
        np.random.default_rng(0).integers(12, size=(3000, 4)), columns=list("abcy")
    )
    edges = [[cause, "y"] for cause in "abc"]
    (found,) = discovered(frame, discovery={"use": "expert", "edges": edges})
    assert found.trusted and not found.stability
    assert max(found.strength.values()) < 0.05


@pytest.mark.parametrize("use", ["pc", "fci", "ges", "boss", "lingam"])
def test_who_has_an_outcome_is_not_an_edge(use):
    frame = (linear_world if use == "lingam" else world)(CHAIN, 8000)
    frame["y"] = frame.y.where(frame.a > 0)
    (found,) = discovered(frame, discovery={"use": use}, stability=2)
    assert drawn(found.graph) == {"a>b", "b>c", "c>y"}
    assert set(found.stability.values()) == {1}


def test_a_study_without_an_outcome_and_a_handful_of_people():
    given = params(discovery=[{"use": use} for use in ("pc", "fci", "ges", "boss")])
    del given["data"]["outcome"]
    given["decisions"] = {"live": {"score": "y", "threshold": 1}}
    study, ready = prepared(world(CHAIN, 6), given)
    with warnings.catch_warnings(action="error"):
        assert [one.graph.nodes for one in discover(ready.people, study)] == [("a", "b", "c")] * 4


def test_methods_are_compared():
    expert = {"use": "expert", "edges": [["a", "b"], ["c", "b"]], "confounded": [["y", "a"]]}
    found = discovered(
        world(CHAIN, 8000), discovery=[{"use": "pc"}, {"use": "pc"}, expert], stability=0
    )
    assert [one.method for one in found] == ["pc", "pc-2", "expert"]
    assert [(x, y, marks["pc"], marks["expert"]) for x, y, marks in disagreements(found)] == [
        ("a", "y", "", "↔"),
        ("b", "c", "→", "←"),
        ("c", "y", "→", ""),
    ]
    assert agreement(found)[1] == (
        "expert has 2 of the 3 edges of pc, 1 of them directed differently, and 1 of its own."
    )


@pytest.mark.parametrize(
    ("causal", "words"),
    [
        ({"required": [["b", "a"]]}, "'b' → 'a' runs against the tiers"),
        ({"required": [["y", "b"]]}, "against the tiers"),
        ({"required": [["b", "c"]], "forbidden": [["b", "c"]]}, "also in causal.forbidden"),
        ({"required": [["b", "c"], ["c", "b"]]}, "cycle"),
        ({"forbidden": [["b", "b"]]}, "itself"),
        ({"forbidden": [["a", "bb"]]}, "unknown column 'bb'. Did you mean 'b'"),
        ({"discovery": {"use": "expert", "edges": [["a", "cc"]]}}, "unknown column 'cc'"),
        ({"discovery": {"use": "expert", "edges": [["b", "c"], ["c", "b"]]}}, "cycle"),
    ],
)
def test_contradictory_knowledge_is_refused_without_data(causal, words):
    with pytest.raises(StudyError, match=words):
        knowledge_of(parse_study(params(**causal)))


NODES, KEPT = tuple("abcd"), Edge("a", "b")


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (None, "must give a Graph"),
        (Graph(NODES[:3], (KEPT,)), "the columns are"),
        (Graph(NODES, (("a", "b"),)), "not an Edge"),
        (Graph(NODES, (KEPT, Edge("b", "c", "dotted"))), "kind of edge"),
        (Graph(NODES, (KEPT, Edge("b", "b"))), "itself"),
        (Graph(NODES, (KEPT, Edge("c", "a"))), "against the tiers"),
        (Graph(NODES, (KEPT, Edge("a", "c", "undirected"))), "against the tiers"),
        (Graph(NODES, (KEPT, Edge("a", "d"))), "forbidden"),
        (Graph(NODES, ()), "required"),
        (Graph(NODES, (KEPT, Edge("b", "c"), Edge("c", "d"), Edge("d", "b"))), "cycle"),
    ],
)
def test_a_bad_graph_is_refused_under_the_plugins_name(output, words):
    knowledge = Knowledge((("a",), ("b", "c", "d")), (("a", "b"),), (("a", "d"),))
    with pytest.raises(PluginError, match=f"the discovery 'pc'.*{words}"):
        checked_graph(PC(), output, knowledge)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_other_tools_read_the_files_and_names_stay_text():
    a, b, c, y = nodes = ('a" -> "x', "b & é <b>", "c]; {", "y\\")
    edges = (
        Edge(a, b, "undirected"),
        Edge(b, c, "undirected"),
        Edge(c, y),
        Edge(a, y, "bidirected"),
    )
    knowledge = Knowledge(((a, b, c), (y,)), outcome=y)
    files = graph_files(
        [DiscoveredGraph("../pc", Graph(nodes, edges), knowledge, False, {edges[2]: 0.25})]
    )
    assert set(files) == {"graphs.json", "___pc.dot", "___pc.gml", "___pc.dagitty"}

    gml, hidden = nx.parse_gml(files["___pc.gml"]), f"hidden cause of {a} and {y}"
    assert set(gml.edges) == {(a, b), (b, c), (c, y), (hidden, a), (hidden, y)}
    assert gml.nodes[hidden]["observed"] == "no"

    (dot,) = pydot.graph_from_dot_data(files["___pc.dot"])
    ends = [(json.loads(e.get_source()), json.loads(e.get_destination())) for e in dot.get_edges()]
    assert ends == [edge[:2] for edge in edges]

    assert files["___pc.dagitty"].startswith("pdag {")
    assert '"a\\" -> \\"x" <-> "y\\\\"' in files["___pc.dagitty"]
    (record,) = json.loads(files["graphs.json"])
    assert record["edges"][2] == edges[2]._asdict() | {"strength": 0.25, "stability": None}


def test_fci_s_files_leave_open_what_it_leaves_open():
    edges = (Edge("a", "b"), Edge("b", "c", "undirected"), Edge("a", "c"))
    knowledge = Knowledge((("a",), ("b", "c")), required=(("a", "c"),))
    graph = Graph(knowledge.nodes, edges, ancestral=True)
    files = graph_files([DiscoveredGraph("fci", graph, knowledge, False)])
    first, *lines = (line.strip() for line in files["fci.dagitty"].splitlines())
    assert first == "pag {"
    assert {'"a" @-> "b"', '"b" @-@ "c"', '"a" -> "c"'} <= set(lines)
    hidden = {f"possible hidden cause of {ends}" for ends in ("a and b", "b and c")}
    assert set(nx.parse_gml(files["fci.gml"])) == {*"abc", *hidden}
    assert files["fci.dot"].count("odot") == 3
