"""Time Evenhand and a rival in one run, check that they agree, and print the ratio."""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import numpy as np
import pandas as pd
import psutil

ROOT = Path(__file__).parent.parent
ADULT = ROOT / "data" / "adult.csv.gz"
ACS = "acs_income_2018.parquet"
ACS_ROWS = 1_664_500


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float
    """The most memory held beyond what was held at the start, child processes included."""
    value: Any = None


def timed(work: Callable[[], Any], repeat: int = 1) -> Timing:
    """The best wall time of some runs."""
    runs = [_once(work) for _ in range(repeat)]
    return Timing(min(r.seconds for r in runs), max(r.peak_mb for r in runs), runs[-1].value)


def cpu_timed(work: Callable[[], Any]) -> Timing:
    """The CPU time of one run, child processes included. A busy machine moves it little."""
    before, timing, after = os.times(), _once(work), os.times()
    return replace(timing, seconds=sum(after[:4]) - sum(before[:4]))


def timed_command(command: Sequence[object], cwd: Path, repeat: int = 1) -> Timing:
    def work() -> str:
        done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    return timed(work, repeat)


@dataclass
class Bench:
    """What a benchmark's `run(bench)` is given."""

    data: Path | None
    """A folder with the tables that the project does not ship."""
    disagreements: list[str] = field(default_factory=list)

    def file(self, name: str) -> Path | None:
        """A file of the data folder, or None after saying that its benchmarks are skipped."""
        if self.data and (self.data / name).exists():
            return self.data / name
        print(f"skipped: pass --data FOLDER, with {name} in it")
        return None

    def show(self, work: str, ours: Timing) -> None:
        print(f"{work}: {_cost(ours)}")

    def compare(
        self,
        work: str,
        ours: Timing,
        rival: str,
        theirs: Timing,
        *,
        target: float,
        agree: bool | None,
    ) -> None:
        """`target` is how many times faster to be. `agree` is None with no answer to compare."""
        ratio = theirs.seconds / ours.seconds
        verdict = (
            f"{ratio:,.3g} times, target {target:,g}: {'met' if ratio >= target else 'MISSED'}"
        )
        answers = {True: "; answers agree", False: "; ANSWERS DIFFER", None: ""}[agree]
        print(f"{work}: {_cost(ours)}; {rival}: {_cost(theirs)}; {verdict}{answers}")
        if agree is False:
            self.disagreements.append(work)


def cached(name: str, write: Callable[[Path], None]) -> Path:
    """A made-up file or folder. It is kept in the system's temporary folder for the next run."""
    path = Path(gettempdir(), "evenhand-benchmarks", name)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as draft:
            write(Path(draft, name))
            Path(draft, name).rename(path)
    return path


def full_acs(path: Path, rows: int = ACS_ROWS) -> pd.DataFrame:
    """ACSIncome resampled, with age and hours jittered so that no duplicate flatters a timing."""
    rng = np.random.default_rng(0)
    acs = pd.read_parquet(path, columns=["SEX", "AGEP", "SCHL", "MAR", "COW", "WKHP", "PINCP"])
    acs = acs.take(rng.integers(len(acs), size=rows)).reset_index(drop=True)
    return acs.assign(**{c: acs[c] + rng.uniform(-0.5, 0.5, rows) for c in ("AGEP", "WKHP")})


def _cost(timing: Timing) -> str:
    return f"{timing.seconds:.3g} s, {timing.peak_mb:,.0f} MB"


def _once(work: Callable[[], Any]) -> Timing:
    finished, samples = threading.Event(), [_memory()]

    def watch() -> None:
        while not finished.wait(0.2):
            samples.append(_memory())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        start = time.perf_counter()
        value = work()
        seconds = time.perf_counter() - start
    finally:
        finished.set()
        watcher.join()
    return Timing(seconds, (max(*samples, _memory()) - samples[0]) / 2**20, value)


def _memory() -> int:
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total
