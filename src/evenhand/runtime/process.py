"""What every Evenhand process shares: exit codes, environment and safe terminal output."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from unicodedata import category

BAD_INPUT = 2
GATE_FAILED = 3
INTERRUPTED = 130

QUIET = {
    "DVC_NO_ANALYTICS": "1",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""Sums must not depend on the number of cores; `in_parallel` uses the others."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many lasting objects, which the garbage collector would keep going over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def printable(text: str) -> str:
    """Spell out the control characters in users' text, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if _is_writing(c) else repr(c)[1:-1] for c in text)


def _is_writing(character: str) -> bool:
    """Every kind of space is part of how names are written, and so are joiners and soft hyphens."""
    return (
        character.isprintable() or category(character) == "Zs" or character in "\n\xad\u200c\u200d"
    )
