"""The ACSIncome study at ten times its rows should cost at most ten times the time and memory."""

from benchmarks.bench_study import acs_study
from benchmarks.harness import ACS, ACS_ROWS, Timing


def run(bench):
    if path := bench.file(ACS):
        rows = bench.size(ACS_ROWS)
        once, tenfold = acs_study(path, rows), acs_study(path, 10 * rows)
        allowed = Timing(10 * once.seconds, 10 * once.peak_mb)
        work = f"ACSIncome at {10 * rows:,} rows, cold `dvc repro`"
        bench.compare(work, tenfold, "ten times the smaller run", allowed, target=1, agree=None)
