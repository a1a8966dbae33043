"""Pickles that begin with a stamp of what made them, so that a stale one is never unpickled."""

import pickle
from pathlib import Path
from typing import Any

import cloudpickle

from evenhand.runtime.files import write_atomically


def write_stamped(path: Path, stamp: str, value: object) -> None:
    write_atomically(path, f"{stamp}\n".encode() + cloudpickle.dumps(value))


def read_stamped(path: Path, stamp: str | None = None) -> Any:
    """The value, or None if a stamp is given and the file has another."""
    with path.open("rb") as file:
        found = file.readline()
        return pickle.load(file) if stamp is None or found == f"{stamp}\n".encode() else None
