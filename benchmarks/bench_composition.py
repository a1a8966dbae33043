"""The exact individual-fairness check against every pair by `cdist`, and the rules at scale."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks.harness import Bench, Timing, timed
from evenhand import Repair, check_individual, cohort_chances, compete_chances

MILLION = 1_000_000
CENSUS = 1_664_500
BLOCK = (128, 1024)
"""Small enough to stay in the processor's cache, which is the rival's best case."""
SLICE = 16_384
NUMERIC = ["age", "education-num", "hours-per-week", "capital-gain", "capital-loss", "fnlwgt"]
NOMINAL = ["marital-status", "workclass", "occupation"]
MISMATCH = 0.1
SLOPES = np.array([0.9, 0.72, -0.54, 0.45, 0.81, -0.27])


def run(bench: Bench) -> None:
    rng = np.random.default_rng(0)
    check_individual(rng.random(5000), rng.random((5000, 2)))  # load the compiled search

    adult = bench.adult()
    numbers = adult[NUMERIC].to_numpy(float)
    points = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0) / 10
    for kind, chances in _chances(points, rng).items():
        _check(bench, f"Adult, six numbers, {kind}", chances, points, 30)

    levels = np.column_stack([pd.factorize(adult[name], sort=True)[0] for name in NOMINAL])
    effects = rng.uniform(-0.045, 0.045, levels.max() + 1)[levels].sum(axis=1)
    for kind, chances in _chances(points[:, :3], rng, effects).items():
        mixed = np.column_stack([points[:, :3], levels])
        _check(bench, f"Adult, three numbers and three labels, {kind}", chances, mixed, 30, 3)

    points = rng.normal(size=(million := bench.size(MILLION), 6)) / 10
    for kind, chances in (inputs := _chances(points, rng)).items():
        _check(bench, f"{million:,} people, six numbers, {kind}", chances, points, 300)
    some = bench.size(100_000)
    work = partial(Repair.fit, inputs["steep"][:some], points[:some])
    bench.show(f"`lipschitz`, {some:,} people", timed(work))

    chances = rng.beta(1, 3, census := bench.size(CENSUS))
    for rule in ("permute-then-classify", "first-come", "optimal", "weighted-sampling", "top"):
        work = partial(cohort_chances, chances, census // 10, rule)
        bench.show(f"A cohort of {census:,} people, `{rule}`", timed(work))
    tasks = rng.beta(1, 2, (3, million))
    for rule, shares in (("priority", None), ("random-tie", [1, 2, 3]), ("cap", "optimal")):
        work = partial(compete_chances, tasks, rule, shares=shares)
        bench.show(f"Three tasks, {million:,} people, `{rule}`", timed(work))


def _chances(
    points: np.ndarray, rng: np.random.Generator, effects: np.ndarray | float = 0
) -> dict[str, np.ndarray]:
    """A logistic score whose steepest slope is 0.9, and three ways for it to be unfair."""
    linear = points @ SLOPES[: points.shape[1]] + effects
    fair, steep = (1 / (1 + np.exp(-4 * scale * linear)) for scale in (1, 1.4))
    noisy = (fair + rng.normal(0, 0.01, len(fair))).clip(0, 1)
    return {"fair": fair, "steep": steep, "noisy": noisy, "thresholded": 1.0 * (fair > 0.6)}


def _check(
    bench: Bench, work: str, chances: np.ndarray, points: np.ndarray, target: int, nominal: int = 0
) -> None:
    """The rival takes every pair of the first people, and its time is scaled up by pairs."""
    caps = [np.inf] * (points.shape[1] - nominal) + [MISMATCH] * nominal
    check = partial(check_individual, caps=caps)
    ours = timed(partial(check, chances, points), repeat=1 if len(points) >= MILLION else 3)
    some = chances[:SLICE], points[:SLICE]
    theirs = timed(partial(_every_pair, *some, nominal))
    (excess, people, pairs), among_them = theirs.value, check(*some)
    agree = (
        np.allclose(among_them.max_excess, excess, rtol=0, atol=1e-9)
        and among_them.people_in_violation == (people, people)
        and ours.value.max_excess.is_exact
        and ours.value.max_excess.low >= excess - 1e-9
        and ours.value.people_in_violation.low >= people
    )
    whole = Timing(theirs.seconds * len(points) ** 2 / 2 / pairs, theirs.peak_mb)
    bench.compare(work, ours, "`cdist`", whole, target=target, agree=bool(agree))


def _every_pair(chances: np.ndarray, points: np.ndarray, nominal: int) -> tuple[float, int, int]:
    worst, guilty, pairs = 0.0, np.zeros(len(points), dtype=bool), 0
    numbers, levels = map(np.ascontiguousarray, np.hsplit(points, [points.shape[1] - nominal]))
    for top in range(0, len(points), BLOCK[0]):
        for left in range(top, len(points), BLOCK[1]):
            u, v = slice(top, top + BLOCK[0]), slice(left, left + BLOCK[1])
            excess = np.abs(chances[u, None] - chances[v])
            excess -= cdist(numbers[u], numbers[v], "cityblock")
            if nominal:
                excess -= nominal * MISMATCH * cdist(levels[u], levels[v], "hamming")
            broken = excess > 1e-9
            guilty[u] |= broken.any(axis=1)
            guilty[v] |= broken.any(axis=0)
            worst, pairs = max(worst, excess.max()), pairs + excess.size
    return worst, int(guilty.sum()), pairs
