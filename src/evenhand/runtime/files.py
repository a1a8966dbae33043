"""Write files so that a reader, or a killed process, never leaves half of one."""

import hashlib
import json
import os
import pickle
from pathlib import Path
from typing import Any


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def write_json(path: Path, value: object) -> None:
    write_atomically(path, as_json(value))


def read_pickle(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def contents(path: Path) -> list[Path]:
    """A file itself, or the files under a folder that are neither hidden nor compiled."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    shown = (p for p in sorted(path.iterdir()) if p.name[0] != "." and p.name != "__pycache__")
    return [file for entry in shown for file in contents(entry)]


def sha256(path: Path) -> str:
    """Of a file; or, of a folder, of its files' names and hashes."""
    if path.is_dir():
        listed = "".join(f"{sha256(f)}  {f.relative_to(path).as_posix()}\n" for f in contents(path))
        return hashlib.sha256(os.fsencode(listed)).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
