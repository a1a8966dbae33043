"""Pickles that end with a stamp of what made them, so that a stale one is never unpickled."""

from pathlib import Path
from typing import Any

import cloudpickle

from evenhand.runtime.files import read_pickle, write_atomically

LENGTH = 80


def write_stamped(path: Path, stamp: str, value: object) -> None:
    """Save any value, including the closures that plugins return."""
    write_atomically(path, cloudpickle.dumps(value) + stamp.encode())


def read_stamp(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - LENGTH))
        return file.read().decode("latin-1")


def read_stamped(path: Path, stamp: str) -> Any:
    """The value, or None if the file has another stamp."""
    return read_pickle(path) if read_stamp(path) == stamp else None
