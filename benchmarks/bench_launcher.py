"""The CPU time of the Adult study's stages: forked by the launcher, and as new processes."""

import os
import shutil
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.harness import Bench, Timing, timed, timed_command
from evenhand import read_params
from evenhand.host import ONE_THREAD
from evenhand_flows.stages.launcher import Launcher


def run(bench: Bench) -> None:
    with TemporaryDirectory() as scratch, patch.dict(os.environ, ONE_THREAD):
        study = Path(scratch, "study")
        timed_command(["evenhand", "init", study, "--example", "adult"], Path(scratch))
        decide = [f"decide -- {name}" for name in read_params(study / "params.yaml")["decisions"]]
        stages = ("resolve", "prepare", "discover", *decide, "compose", "measure", "report")
        commands = [f"evenhand stage {stage}" for stage in stages]

        def forked() -> None:
            with closing(Launcher()) as launcher:
                for command in commands:
                    assert launcher.run(command, study, {}, lambda _: None) == 0
                time.sleep(0.5)  # a stage's time is counted once the forker has reaped it

        def started() -> None:
            for command in commands:
                timed_command(command.split(), study)

        def cpu(work) -> Timing:
            shutil.rmtree(study / ".evenhand", ignore_errors=True)
            before, peak, after = os.times(), timed(work).peak_mb, os.times()
            seconds = sum(after[2:4]) - sum(before[2:4])  # of the children: user and system
            return Timing(seconds, peak, (study / "results" / "measures.csv").read_bytes())

        cpu(forked)  # compiles the kernels, for both sides
        ours, theirs = cpu(forked), cpu(started)
        agree = ours.value == theirs.value
        bench.compare("Forked stages, CPU", ours, "new processes", theirs, target=1.2, agree=agree)
