"""Time Evenhand and a rival in one run, check that they agree, and tabulate the ratio."""

import os
import subprocess
import sys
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
TINY = 4000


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
    tiny: bool = False
    disagreements: list[str] = field(default_factory=list)
    rows: list[dict[str, str]] = field(default_factory=list)
    """The table of the benchmark in hand."""

    def size(self, rows: int) -> int:
        return min(rows, TINY) if self.tiny else rows

    def adult(self) -> pd.DataFrame:
        return pd.read_csv(ADULT, nrows=TINY if self.tiny else None)

    def file(self, name: str) -> Path | None:
        """A file of the data folder, or None after saying that its benchmarks are skipped."""
        if self.data and (self.data / name).exists():
            return self.data / name
        print(f"skipped: pass --data FOLDER, with {name} in it")
        return None

    def add(self, row: dict[str, str]) -> None:
        self.rows.append(row)
        print(*filter(None, row.values()), sep="; ", file=sys.stderr)

    def table(self) -> str:
        """The rows in Markdown, without the columns that are empty."""
        heads = [*{head: 0 for row in self.rows for head, cell in row.items() if cell}]
        heads.sort(key=[head for row in self.rows for head in row].index)
        rule = ["---" if head in ("Work", "Against", heads[0]) else "--:" for head in heads]
        lines = [heads, rule, *([row.get(head, "") for head in heads] for row in self.rows)]
        return "".join(f"| {' | '.join(cells)} |\n" for cells in lines if heads)

    def show(self, work: str, ours: Timing) -> None:
        self.add(_cells(work, ours))

    def within(self, work: str, ours: Timing, *, seconds: float, agree: bool | None = None) -> None:
        """For a target that is a time, and no ratio."""
        target = duration(seconds) + ": missed" * (ours.seconds > seconds)
        self._judged(_cells(work, ours) | {"Target": target}, agree)

    def under(self, work: str, ours: Timing, *, megabytes: float, agree: bool) -> None:
        """For a target that is an amount of memory."""
        target = f"{megabytes:,} MB" + ": missed" * (ours.peak_mb > megabytes)
        self._judged(_cells(work, ours) | {"Target": target}, agree)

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
        cells = {
            "Against": f"{rival}, {duration(theirs.seconds)}",
            "Ratio": _figure(ratio),
            "Target": _figure(target) + ": missed" * (ratio < target),
        }
        self._judged(_cells(work, ours) | cells, agree)

    def _judged(self, row: dict[str, str], agree: bool | None) -> None:
        self.add(row | {"Answers": "" if agree is None else "agree" if agree else "DIFFER"})
        if agree is not None and not agree:
            self.disagreements.append(row["Work"])


def duration(seconds: float) -> str:
    return f"{_figure(1000 * seconds)} ms" if seconds < 0.1 else f"{_figure(seconds)} s"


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


def _cells(work: str, ours: Timing) -> dict[str, str]:
    """Memory under 100 MB is mostly the noise of a process that has done other work."""
    memory = f"{ours.peak_mb:,.0f} MB" if ours.peak_mb >= 100 else ""
    blanks = dict.fromkeys(["Against", "Ratio", "Target", "Answers"], "")
    return {"Work": work.strip(), "Evenhand": duration(ours.seconds), "Memory": memory} | blanks


def _figure(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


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
