"""Made-up people whose true graph is known."""

import numpy as np
import pandas as pd

from evenhand import Knowledge, People
from evenhand.plugins.graphs import checked_graph
from evenhand_plugins.discovery.boss import BOSS
from evenhand_plugins.discovery.fci import FCI
from evenhand_plugins.discovery.ges import GES
from evenhand_plugins.discovery.lingam import LiNGAM
from evenhand_plugins.discovery.pc import PC

COUNTING = [PC(), FCI(), GES(), BOSS()]
METHODS = [*COUNTING, LiNGAM()]


def named(method):
    return method.name


def find(method, frame, tiers=None, weight=None, **known):
    """The method's graph, after the core's check."""
    knowledge = Knowledge(tuple(map(tuple, tiers or [frame.columns])), **known)
    people = People(frame, {}, np.ones(len(frame)) if weight is None else weight)
    graph = method.discover(people, knowledge, np.random.default_rng(0))
    return checked_graph(method, graph, knowledge)


def drawn(graph):
    """The edges as "a>b", "a-b" and "a<>b"."""
    marks = {"directed": ">", "undirected": "-", "bidirected": "<>"}
    return {f"{source}{marks[kind]}{target}" for source, target, kind in graph.edges}


def world(parents, rows, seed=0):
    """Columns of 0, 1 and 2 that rise with their parents. `parents` lists causes first."""
    rng, columns = np.random.default_rng(seed), {}
    for node, causes in parents.items():
        drive = sum((columns[cause] - 1 for cause in causes), rng.logistic(size=rows))
        columns[node] = np.digitize(drive, [-0.8, 0.8]).astype(float)
    return pd.DataFrame(columns)


def linear_world(parents, rows, seed=0, noise="uniform"):
    rng, columns = np.random.default_rng(seed), {}
    for node, causes in parents.items():
        own = rng.uniform(-1, 1, rows) if noise == "uniform" else rng.normal(size=rows)
        columns[node] = sum((rng.uniform(0.4, 0.8) * columns[cause] for cause in causes), own)
    return pd.DataFrame(columns)


def random_parents(nodes, rng, density=0.3):
    names = rng.permutation(list("abcdefghijklmnop"[:nodes])).tolist()
    return {n: [c for c in names[:i] if rng.random() < density] for i, n in enumerate(names)}
