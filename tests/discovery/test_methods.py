import itertools

import numpy as np
import pandas as pd
import pytest

from evenhand import StudyError
from evenhand_plugins.discovery.search import fci, lingam, skeleton
from tests.discovery.worlds import (
    BOSS,
    COUNTING,
    FCI,
    GES,
    METHODS,
    PC,
    LiNGAM,
    drawn,
    find,
    linear_world,
    named,
    random_parents,
    world,
)

CHAIN = {"a": [], "b": ["a"], "c": ["b"]}
KITE = {"a": [], "b": [], "c": ["a", "b"], "d": ["c"], "e": ["c", "d"], "f": ["a"]}


def suited(method, parents, rows, seed=0):
    return (linear_world if method.name == "lingam" else world)(parents, rows, seed)


@pytest.mark.parametrize("method", COUNTING, ids=named)
def test_it_finds_what_the_data_can_tell_and_no_more(method):
    assert drawn(find(method, world(KITE, 30_000))) == {"a>c", "b>c", "c>d", "c>e", "d-e", "a-f"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [300, 5000])
def test_pc_has_the_skeleton_of_causal_learns(seed, rows):
    from causallearn.search.ConstraintBased.PC import pc

    frame = world(random_parents(11, np.random.default_rng(seed)), rows, seed)
    theirs = pc(frame.to_numpy(), 0.01, "chisq", show_progress=False).G.graph
    pairs = {frozenset(frame.columns[pair]) for pair in np.argwhere(theirs)}
    assert find(PC(), frame).skeleton == pairs


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_pc_stops_at_the_depth_that_causal_learn_does(depth):
    from causallearn.search.ConstraintBased.PC import pc

    frame = world(random_parents(9, np.random.default_rng(0), 0.5), 5000)
    theirs = pc(frame.to_numpy(), 0.01, "chisq", show_progress=False, max_k=depth).G.graph
    pairs = {frozenset(frame.columns[pair]) for pair in np.argwhere(theirs)}
    assert find(PC(depth=depth), frame).skeleton == pairs


def test_rule_4_orients_as_causal_learns_does_from_the_same_separating_sets():
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.search.ConstraintBased.FCI import ruleR4B

    rng, oriented = np.random.default_rng(0), 0
    ends = [(0, 0), (fci.TAIL, fci.ARROW), (fci.ARROW, fci.ARROW), (fci.CIRCLE, fci.ARROW)]
    for _ in range(300):
        graph, separators = GeneralGraph([GraphNode(name) for name in "abcdefg"]), {}
        for x, y in itertools.combinations(rng.permutation(7).tolist(), 2):
            graph.graph[x, y], graph.graph[y, x] = ends[rng.integers(4)]
            separators[x, y] = separators[y, x] = set(rng.choice(7, 4).tolist())
        before, ours = graph.graph.copy(), graph.graph.copy()
        fci.orient_discriminating_paths(ours, separators)
        # When its own tests find no independence, causal-learn reads the separating sets.
        ruleR4B(graph, -1, None, lambda *_: 0.0, 0.01, separators, False, None)
        assert np.array_equal(ours, graph.graph)
        oriented += not np.array_equal(ours, before)
    assert oriented > 50


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", [GES(), BOSS()], ids=named)
def test_scoring_finds_the_true_equivalence_class(method, seed):
    from causallearn.graph.Dag import Dag
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.utils.DAG2CPDAG import dag2cpdag

    parents = random_parents(7, np.random.default_rng(seed))
    nodes = {name: GraphNode(name) for name in sorted(parents)}
    dag = Dag(list(nodes.values()))
    for effect, causes in parents.items():
        for cause in causes:
            dag.add_directed_edge(nodes[cause], nodes[effect])
    edges = dag2cpdag(dag).get_graph_edges()
    truth = {str(edge).replace(" --> ", ">").replace(" --- ", "-") for edge in edges}
    assert drawn(find(method, world(parents, 50_000, seed))) == truth


@pytest.mark.parametrize("numeric", [False, True])
def test_a_pure_chain_gets_no_direct_edge(numeric):
    rng, runs = np.random.default_rng(0), 100
    direct = dict.fromkeys(map(named, COUNTING), 0)
    for _ in range(runs):
        sex = rng.integers(2, size=50_000)
        education = np.digitize(rng.normal(0.8 * sex), np.linspace(-2, 3, 15))
        income = rng.random(50_000) < 0.1 + education / 20
        frame = pd.DataFrame({"sex": sex, "education": education, "income": income}, dtype=float)
        if not numeric:
            frame["education"] = pd.Categorical.from_codes(education, list("abcdefghijklmnop"))
        for method in COUNTING:
            edges = drawn(find(method, frame, [["sex"], ["education"], ["income"]]))
            assert edges >= {"sex>education", "education>income"}
            direct[method.name] += len(edges) > 2
    # At a level of 0.01, five or more in 100 has a chance of 0.003.
    assert max(direct["pc"], direct["fci"]) <= 4
    assert direct["ges"] == direct["boss"] == 0


@pytest.mark.parametrize("method", METHODS, ids=named)
def test_any_knowledge_is_kept_with_no_cycle_in_any_column_order(method):
    """The knowledge is drawn with no regard to the truth. `find` refuses a graph that breaks it."""
    for seed in range(25):
        rng = np.random.default_rng(seed)
        frame = suited(method, random_parents(7, rng, 0.45), 1500, seed)
        order = rng.permutation(frame.columns).tolist()
        tiers = [part.tolist() for part in np.array_split(order, 1 + seed % 3)]
        required = tuple(pair for pair in itertools.combinations(order, 2) if rng.random() < 0.1)
        others = (pair for pair in itertools.permutations(order, 2) if pair not in required)
        known = {"required": required, "forbidden": tuple(p for p in others if rng.random() < 0.2)}
        graph = find(method, frame, tiers, **known)
        assert graph == find(method, frame[order], [tier[::-1] for tier in tiers], **known)


@pytest.mark.parametrize("method", COUNTING, ids=named)
def test_knowledge_directs_edges_and_invents_none(method):
    frame = world(CHAIN, 5000)
    assert drawn(find(method, frame, forbidden=(("a", "c"), ("c", "a")))) == {"a-b", "b-c"}
    assert drawn(find(method, frame, [["a"], ["b", "c"]])) == {"a>b", "b>c"}
    assert drawn(find(method, frame, required=(("c", "b"),))) == {"c>b", "b>a"}


@pytest.mark.parametrize("method", [PC(), FCI()], ids=named)
def test_a_forbidden_edge_that_the_data_want_is_noted(method):
    frame = world({"a": [], "b": ["a"], "c": ["a", "b"]}, 5000)
    graph = find(method, frame, [["a"], ["b", "c"]], forbidden=(("a", "c"),))
    assert drawn(graph) == {"a>b", "b-c"}
    assert "'a' and 'c' is forbidden" in graph.notes[0]


def test_fci_finds_a_hidden_cause_of_a_mediator_and_the_outcome():
    parents = {"u": [], "a": [], "m": ["a", "u"], "y": ["u"]}
    frame, tiers = world(parents, 30_000).drop(columns="u"), [["a"], ["m"], ["y"]]
    assert drawn(find(FCI(), frame, tiers)) == {"a>m", "m<>y"}
    assert drawn(find(PC(), frame, tiers)) == {"a>m", "m>y"}


def test_fci_separates_by_a_column_adjacent_to_neither_end():
    """The example of Spirtes, Glymour and Scheines in which PC keeps a false edge a – e."""
    parents = {"s": [], "t": [], "c": [], "b": "sc", "d": "tc", "a": "sd", "e": "tb"}
    rng, columns = np.random.default_rng(0), {}
    for node, causes in parents.items():
        chance = 0.05 + 0.45 * sum(columns[cause] for cause in causes) if causes else 0.5
        columns[node] = (rng.random(400_000) < chance) * 1.0
    frame = pd.DataFrame(columns).drop(columns=["s", "t"])
    by_pc, by_fci = find(PC(), frame), find(FCI(), frame)
    assert by_pc.skeleton - by_fci.skeleton == {frozenset("ae")}
    assert drawn(by_fci) >= {"a<>b", "d<>e"}


@pytest.mark.parametrize("method", [PC(), FCI()], ids=named)
def test_twin_columns_do_not_erase_each_others_edges(method):
    frame = world(CHAIN, 5000)
    graph = find(method, frame.assign(twin=5 - frame.b), [["a"], ["b", "twin"], ["c"]])
    assert drawn(graph) == {"a>b", "a>twin", "b-twin", "b>c", "twin>c"}
    assert "determine each other" in graph.notes[0]


def test_strata_of_one_person_are_no_evidence_of_independence():
    frame = world(CHAIN, 400)
    frame["a"] = pd.Categorical([f"person {row}" for row in range(400)])
    assert frozenset("bc") in find(PC(alpha=0.6), frame).skeleton


@pytest.mark.parametrize("method", METHODS, ids=named)
def test_a_constant_column_has_no_edges(method):
    graph = find(method, suited(method, CHAIN, 3000).assign(flat=0.1))
    assert graph.skeleton == {frozenset("ab"), frozenset("bc")}


def test_a_search_that_would_take_too_long_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(skeleton, "MOST_SETS", 3)
    graph = find(PC(), world(CHAIN, 5000))
    assert len(graph.edges) == 3 and "set depth" in graph.notes[0]
    assert len(find(PC(depth=1), world(CHAIN, 5000)).edges) == 2


def test_lingam_directs_every_edge():
    frame = linear_world(KITE, 8000).rename(columns={"a": "z"})
    assert drawn(find(LiNGAM(alpha=0.001), frame)) == {"z>c", "b>c", "c>d", "c>e", "d>e", "z>f"}


@pytest.mark.parametrize("seed", range(3))
def test_lingams_order_is_causal_learns(seed):
    from causallearn.search.FCMBased.lingam import DirectLiNGAM

    values = linear_world(random_parents(6, np.random.default_rng(seed), 1), 2000, seed).to_numpy()[
        :, ::-1
    ]
    ours = lingam.causal_order(values, np.zeros((6, 6), bool))
    assert ours == DirectLiNGAM().fit(values).causal_order_


def test_lingam_says_what_does_not_suit_it():
    frame = linear_world(CHAIN, 2000)
    for columns, tiers, words in [
        (frame.assign(b=pd.cut(frame.b, 3).astype(str).astype("category")), None, "nominal: 'b'"),
        (frame.assign(b=1.0 * (frame.b > 0)), [["a"], ["b", "c"]], "'b' has two values"),
        (frame.assign(d=frame.a + frame.b), None, "'a', 'b', 'd' is a linear function"),
        (frame[:8], None, "too few"),
    ]:
        with pytest.raises(StudyError, match=words):
            find(LiNGAM(), columns, tiers)
    assert "Gaussian" in find(LiNGAM(), linear_world(CHAIN, 2000, noise="normal")).notes[0]
