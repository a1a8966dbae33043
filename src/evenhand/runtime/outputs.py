"""Write a folder of results, and replace or delete only what Evenhand wrote there before.

`provenance.json` lists the hash of each of the other files, by which a later run knows its own.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from evenhand.model.errors import StudyError, listing
from evenhand.runtime.files import as_json, sha256, write_atomically

PROVENANCE = "provenance.json"
WORKBOOK, SUMMARY_PAGE = "plots/tables.xlsx", "plots/summary.html"
"""In a folder that every release's dvc.yaml lists, so that DVC restores them with the rest."""
ALWAYS_WRITTEN = ("report.html", "measures.csv", "summary.txt", "metrics.json", "gates.json")
FOLDERS = ("graphs", "plots")
FINDER = ".DS_Store"
FORMAT_1_PLOTS = ("plots/tradeoff.json", "plots/gaps.json", "plots/effects.json")
FORMAT_1_GRAPHS = ("graphs.json", "disagreements.json", "*.dot", "*.gml", "*.dagitty")


def with_provenance(
    files: Mapping[str, str | bytes], provenance: Mapping[str, object]
) -> dict[str, bytes]:
    """The files as bytes, and last of all the `provenance.json` that lists them."""
    encoded = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in encoded.items()}
    return encoded | {PROVENANCE: as_json({**provenance, "files": hashes}).encode()}


def write_results(folder: Path, files: Mapping[str, bytes], overwrite: bool = False) -> None:
    """Write all of the files, or refuse before writing any. Earlier results are deleted."""
    earlier = listed_files(folder)
    taken = [
        name
        for name, content in files.items()
        if os.path.lexists(folder / name)
        and not _has(folder / name, earlier.get(name), hashlib.sha256(content).hexdigest())
    ]
    if taken and not overwrite:
        raise StudyError(
            f"{folder} already has {listing(taken)}, which Evenhand did not write, or which "
            "someone has edited since. Name another folder, or move them away"
        )
    for name in earlier.keys() - files.keys():
        if _has(folder / name, earlier[name]):
            (folder / name).unlink()
    for name, content in files.items():
        write_atomically(folder / name, content)


def foreign_files(folder: Path) -> list[str]:
    """The files that Evenhand did not write as they are, among those that DVC deletes to rerun."""
    earlier = listed_files(folder)
    files = [folder / name for name in (*ALWAYS_WRITTEN, PROVENANCE)]
    files += sorted(file for name in FOLDERS for file in (folder / name).rglob("*"))
    names = (f.relative_to(folder).as_posix() for f in files if f.is_file() and f.name != FINDER)
    return [name for name in names if not _has(folder / name, earlier.get(name))]


def places(folder: Path) -> str:
    """Where the files that people open are, a line for each."""
    names = {"Workbook": WORKBOOK, "Summary": SUMMARY_PAGE, "Report": "report.html"}
    written = listed_files(folder)
    return "\n".join(f"{what}: {folder / name}" for what, name in names.items() if name in written)


def listed_files(folder: Path) -> dict[str, str]:
    """The hash of each file of the results in a folder, as it was written. There may be none."""
    try:
        provenance = json.loads((folder / PROVENANCE).read_bytes())
        provenance["versions"]["evenhand"]
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    listed = provenance.get("files") or _format_1_files(folder)
    inside = {n: h for n, h in listed.items() if not Path(n).anchor and ".." not in Path(n).parts}
    return inside | {PROVENANCE: sha256(folder / PROVENANCE)}


def _format_1_files(folder: Path) -> dict[str, str]:
    """That format listed none, so they are known by their names."""
    patterns = (*ALWAYS_WRITTEN, *FORMAT_1_PLOTS, *(f"graphs/{name}" for name in FORMAT_1_GRAPHS))
    files = (file for pattern in patterns for file in folder.glob(pattern) if file.is_file())
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}


def _has(file: Path, *hashes: str | None) -> bool:
    return file.is_file() and sha256(file) in hashes
