"""Time Evenhand against its rivals. Run it on a quiet machine, from the project's root."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import benchmarks
from benchmarks.harness import Bench
from evenhand.runtime.process import QUIET

PREFIX = "bench_"

names = [
    module.name.removeprefix(PREFIX)
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith(PREFIX)
]
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; by default, all")
parser.add_argument("--data", type=Path, help="a folder with the larger tables; see the docs")
arguments = parser.parse_args()
if strangers := set(arguments.names) - set(names):
    parser.error(f"unknown benchmark {', '.join(strangers)}")

os.environ.update(QUIET, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
bench = Bench(arguments.data and arguments.data.resolve())
for name in arguments.names or names:
    print(f"\n## {name}")
    import_module(f"benchmarks.{PREFIX}{name}").run(bench)
sys.exit(f"Answers differ: {', '.join(bench.disagreements)}" if bench.disagreements else 0)
