"""Discovery against causal-learn and andrey-core, and each method's errors on known networks.

andrey-core is timed if ANDREY_PYTHON names a Python that has it. For the errors:

    python -m benchmarks.bench_discovery FOLDER_OF_BIF_FILES
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bench_shapes import world
from benchmarks.harness import ACS, ACS_ROWS, Bench, Timing, full_acs, timed
from evenhand import Cells, Graph, Knowledge, People
from evenhand.discovery.discover import discover
from evenhand.people.prepare import prepare
from evenhand.study.loading import parse_study
from evenhand_plugins.discovery.boss import BOSS
from evenhand_plugins.discovery.fci import FCI
from evenhand_plugins.discovery.ges import GES
from evenhand_plugins.discovery.lingam import LiNGAM
from evenhand_plugins.discovery.pc import PC

ALPHA = 0.01
COUNTING = (PC(), FCI(), GES(), BOSS())
ACS_TIERS = [["AGEP", "SEX"], ["SCHL", "MAR"], ["COW", "WKHP"]]
ACS_NOMINAL = ["SEX", "SCHL", "MAR", "COW"]
ANDREY = """
import json, sys, time, warnings
import andrey, numpy as np
warnings.simplefilter("ignore")
codes, seconds = np.load(sys.argv[1]), []
for _ in range(2):
    start = time.perf_counter()
    found = andrey.pc(codes, alpha=float(sys.argv[2]), indep_test="chisq")
    seconds.append(time.perf_counter() - start)
print(json.dumps([min(seconds), np.argwhere(found.structure.to_numpy()).tolist()]))
"""


def run(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    if path := bench.file(ACS):
        acs = pd.read_parquet(path, columns=[*np.ravel(ACS_TIERS), "PINCP"])
        acs = acs.head(bench.size(len(acs)))
        nominal = {name: acs[name].astype(str).astype("category") for name in ACS_NOMINAL}
        work = f"`pc`, ACSIncome, {len(acs):,} rows"
        _race(bench, work, acs.astype(float).assign(**nominal), targets=(25, 10))
        acs = full_acs(path, bench.size(ACS_ROWS))
        bench.show(f"`pc` with stability, ACSIncome, {len(acs):,} rows", _stage(acs, _acs_study()))
    if path := bench.file("networks/alarm.bif"):
        alarm, _ = sample_network(path, bench.size(100_000), rng)
        _race(bench, f"`pc`, ALARM, {len(alarm):,} rows", alarm, targets=(10, 4))

    _stage(*world(400, numbers=12))  # loads the loops for wide tables
    table, study = world(bench.size(50_000), numbers=59)
    work = f"`pc` with stability, 60 columns in tiers, {len(table):,} rows"
    bench.within(work, _stage(table, study), seconds=18 / 4)
    wide = wide_table(12 if bench.tiny else 60, bench.size(20_000), rng)
    for method in (*COUNTING, LiNGAM()):
        find(method, wide.iloc[:200, :3])  # pays for its imports
        work = f"`{method.name}`, {wide.shape[1]} linked columns, {len(wide):,} rows"
        bench.show(work, timed(partial(find, method, wide)))


def inputs(frame: pd.DataFrame) -> tuple[People, Knowledge]:
    return People(frame, {}, np.ones(len(frame))), Knowledge((tuple(frame.columns),))


def find(method, frame: pd.DataFrame) -> Graph:
    return method.discover(*inputs(frame), np.random.default_rng(0))


def causal_learn_skeleton(codes: np.ndarray, names) -> set[frozenset[str]]:
    from causallearn.search.ConstraintBased.PC import pc

    found = pc(codes, ALPHA, "chisq", show_progress=False)
    return {frozenset((names[x], names[y])) for x, y in np.argwhere(found.G.graph)}


def sample_network(path: Path, rows: int, rng) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """People drawn from a Bayesian network in the BIF format, and its edges."""

    def items(text):
        return [item.strip() for item in text.split(",") if item.strip()]

    text = path.read_text()
    levels = {n: items(v) for n, v in re.findall(r"variable (\S+) \{[^{]*\{([^}]*)\}", text)}
    parents, tables = {}, {}
    for node, given, body in re.findall(r"probability \( (\S+) \|?([^)]*)\) \{([^}]*)\}", text):
        parents[node] = items(given)
        tables[node] = np.zeros([len(levels[name]) for name in (*parents[node], node)])
        for states, chances in re.findall(r"(?:table|\((.*)\)) ([^;]*);", body):
            at = tuple(
                levels[p].index(s) for p, s in zip(parents[node], items(states), strict=True)
            )
            tables[node][at] = list(map(float, items(chances)))
    codes = {}
    for node in TopologicalSorter(parents).static_order():
        steps = tables[node].cumsum(axis=-1)[tuple(codes[parent] for parent in parents[node])]
        codes[node] = (rng.random((rows, 1)) > steps[..., :-1]).sum(axis=1)
    frame = pd.DataFrame({n: pd.Categorical.from_codes(codes[n], levels[n]) for n in levels})
    return frame, {(parent, node) for node in parents for parent in parents[node]}


def wide_table(columns: int, rows: int, rng) -> pd.DataFrame:
    """Linear effects with uniform noise, two parents a column, and no duplicate rows."""
    values = rng.uniform(-1.7, 1.7, (rows, columns))
    for column in range(2, columns):
        values[:, column] += values[:, rng.choice(column, 2, replace=False)] @ rng.choice(
            [-0.5, 0.5], 2
        )
    return pd.DataFrame(values, columns=[f"x{index:02}" for index in rng.permutation(columns)])


def errors(folder: Path, rows: int = 20_000, samples: int = 3) -> None:
    """Print a Markdown table of missing / extra / reversed edges, as means over samples."""
    names = " | ".join(f"`{method.name}`" for method in COUNTING)
    print(f"| Network | Nodes | Edges | {names} | False ↔ | Same skeleton as causal-learn |")
    print("|---" * 9 + "|")
    for path in sorted(folder.glob("*.bif"), key=lambda file: file.read_text().count("variable")):
        counts, hidden, same = np.zeros((len(COUNTING), 3)), 0, 0
        for seed in range(samples):
            frame, truth = sample_network(path, rows, np.random.default_rng(seed))
            pairs = set(map(frozenset, truth))
            graphs = [find(method, frame) for method in COUNTING]
            for row, graph in zip(counts, graphs, strict=True):
                turned = sum(
                    e.kind == "directed" and (e.target, e.source) in truth for e in graph.edges
                )
                row += len(pairs - graph.skeleton), len(graph.skeleton - pairs), turned
            hidden += sum(edge.kind == "bidirected" for edge in graphs[1].edges)
            codes = np.stack([frame[name].cat.codes for name in frame], axis=1)
            same += graphs[0].skeleton == causal_learn_skeleton(codes, frame.columns)
        cells = " | ".join(" / ".join(f"{n:.1f}" for n in row / samples) for row in counts)
        print(
            f"| {path.stem} | {frame.shape[1]} | {len(truth)} | {cells} "
            f"| {hidden / samples:.1f} | {same} of {samples} |",
            flush=True,
        )


def _race(bench: Bench, work: str, frame: pd.DataFrame, targets: tuple[float, float]) -> None:
    """With no tiers. The rivals are handed the columns already binned; Evenhand bins its own."""
    ours = timed(lambda: find(PC(alpha=ALPHA), frame), repeat=3)
    cells = Cells.of(*inputs(frame))
    codes = cells.codes.T.astype(np.int64)
    theirs = timed(lambda: causal_learn_skeleton(codes, cells.names))
    agree = ours.value.skeleton == theirs.value
    bench.compare(work, ours, "causal-learn", theirs, target=targets[0], agree=agree)
    if not (python := os.environ.get("ANDREY_PYTHON")):
        print("skipped: set ANDREY_PYTHON to a Python that has andrey-core")
        return
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "codes.npy"), codes)
        whole = timed(lambda: subprocess.check_output([python, "-c", ANDREY, file, str(ALPHA)]))
    seconds, pairs = json.loads(whole.value)
    agree = ours.value.skeleton == {frozenset((cells.names[x], cells.names[y])) for x, y in pairs}
    theirs = Timing(seconds, whole.peak_mb)
    bench.compare(work, ours, "andrey-core", theirs, target=targets[1], agree=agree)


def _stage(frame: pd.DataFrame, params: dict) -> Timing:
    """One graph, its edges' strengths, and 20 half-samples."""
    study = parse_study(params)
    people = prepare(frame, study, study.columns).people
    return timed(lambda: discover(people, study))


def _acs_study() -> dict:
    outcome = {"column": "PINCP", "favorable": 1}
    data = {"outcome": outcome, "protected": {"SEX": {}}, "categorical": ACS_NOMINAL}
    return {"data": data, "causal": {"tiers": ACS_TIERS}}


if __name__ == "__main__":
    errors(Path(sys.argv[1]))
