"""Time Evenhand against its rivals. Run it on a quiet machine, from the project's root."""

import argparse
import os
import pkgutil
import re
import sys
import time
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import ROOT, Bench
from evenhand.runtime.process import QUIET

PREFIX = "bench_"
PAGE = ROOT / "docs" / "benchmarks.md"


def section(name: str) -> re.Pattern[str]:
    """The page from a benchmark's heading to its table, and then the table."""
    return re.compile(rf"(^#+ .* \(`{name}`\)\n(?:[^|#\n].*\n|\n)*)(?:\|.*\n)+", re.MULTILINE)


names = [
    module.name.removeprefix(PREFIX)
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith(PREFIX)
]
on_the_page = [name for name in names if section(name).search(PAGE.read_text())]
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument(
    "names",
    nargs="*",
    help=f"any of {', '.join(names)}; by default, those with a table in {PAGE.name}",
)
parser.add_argument("--data", type=Path, help="a folder with the larger tables; see the docs")
choice = parser.add_mutually_exclusive_group()
choice.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
choice.add_argument("--tiny", action="store_true", help="only see that they run, on small tables")
arguments = parser.parse_args()
if strangers := set(arguments.names) - set(names):
    parser.error(f"unknown benchmark {', '.join(strangers)}")

os.environ.update(QUIET, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
bench = Bench(arguments.data and arguments.data.resolve(), tiny=arguments.tiny)
for name in arguments.names or on_the_page:
    start, bench.rows = time.perf_counter(), []
    import_module(f"benchmarks.{PREFIX}{name}").run(bench)
    print(
        f"\n## {name}, which took {time.perf_counter() - start:.0f} s\n\n{bench.table()}",
        flush=True,
    )
    if arguments.write and bench.rows:
        PAGE.write_text(section(name).sub(lambda at: at[1] + bench.table(), PAGE.read_text()))
sys.exit(f"Answers differ: {', '.join(bench.disagreements)}" if bench.disagreements else 0)
