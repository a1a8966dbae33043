"""`evenhand run` against `dvc repro`, and a sweep on two workers against one, on Adult."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.bench_study import example, shipped_study
from benchmarks.harness import Bench, Timing, timed_command

SEEDS = 24


def run(bench: Bench) -> None:
    theirs = shipped_study()
    with TemporaryDirectory() as scratch, server(Path(scratch)):
        copies = count()

        def cold(*command: object, result: str) -> Timing:
            """Time a command in a new study, and keep one file that it wrote."""
            study = example(Path(scratch, f"study-{next(copies)}"), "adult")
            timing = timed_command(command, study)
            return Timing(timing.seconds, timing.peak_mb, (study / "results" / result).read_bytes())

        ours = cold("evenhand", "run", result="measures.csv")
        agree = ours.value == theirs.value
        bench.compare("A cold `evenhand run`", ours, "`dvc repro`", theirs, target=1, agree=agree)

        seeds = 2 if bench.tiny else SEEDS
        sweep = ("evenhand", "sweep", "--seeds", seeds, "--workers")
        two, one = (cold(*sweep, n, result="sweeps/latest/measures.csv") for n in (2, 1))
        work = f"A sweep of {seeds} seeds on two workers"
        bench.compare(work, two, "one worker", one, target=1.7, agree=two.value == one.value)


@contextmanager
def server(scratch: Path) -> Iterator[None]:
    """Run `evenhand serve`, and point every command at its server."""
    study, home = example(scratch / "served", "berkeley"), scratch / "prefect"
    variables = {"PREFECT_HOME": str(home), "PREFECT_API_URL": ""}
    command = ["evenhand", "serve", "--port", "0"]
    with subprocess.Popen(
        command,
        cwd=study,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as serve:
        try:
            found = (re.match(r"Prefect: (\S+)", line) for line in serve.stdout or ())
            variables["PREFECT_API_URL"] = f"{next(filter(None, found))[1]}/api"
            variables["PREFECT_API_AUTH_STRING"] = (home / "evenhand/password").read_text().strip()
            with patch.dict(os.environ, variables):
                yield
        finally:
            serve.terminate()
