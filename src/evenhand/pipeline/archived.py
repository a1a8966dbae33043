"""Results read from the files in `results/` alone, which every later version must open."""

import json
from functools import cached_property
from html import escape
from io import BytesIO
from pathlib import Path
from typing import NoReturn

import pandas as pd

from evenhand.api.results import Results
from evenhand.model.errors import StudyError
from evenhand.pipeline.layout import RESULTS
from evenhand.plugins.registry import Registry
from evenhand.results.export import COLUMNS, NUMBERS, from_text_cell
from evenhand.results.gates import Verdict
from evenhand.runtime.outputs import ALWAYS_WRITTEN, PROVENANCE, listed_files
from evenhand.study.loading import parse_sections
from evenhand.study.study import Study


class ArchivedResults(Results):
    """The results as they were written. Nothing is judged or worded again."""

    _folder: Path
    _files: dict[str, bytes]

    def __init__(self, folder: Path) -> None:
        place = folder / RESULTS
        if missing := [place / name for name in ALWAYS_WRITTEN if not (place / name).is_file()]:
            raise StudyError(f"{missing[0]} is missing. Run `dvc repro` in {folder.resolve()}")
        paths = (place / name for name in (*ALWAYS_WRITTEN, *listed_files(place), PROVENANCE))
        files = {p.relative_to(place).as_posix(): p.read_bytes() for p in paths if p.is_file()}
        provenance = json.loads(files["provenance.json"])
        vars(self).update(
            _folder=folder.resolve(),
            _files=files,
            provenance=provenance,
            data_hash=provenance["data_sha256"],
            gates=tuple(Verdict(**verdict) for verdict in json.loads(files["gates.json"])),
            measures=_read_measures(files["measures.csv"]),
        )

    @cached_property
    def study(self) -> Study:
        return parse_sections(self.provenance["parameters"], Registry(self._folder / "plugins"))

    @property
    def measured(self) -> NoReturn:
        raise StudyError(
            "only the files of these results can be read, since another version made them or "
            f".evenhand is gone. Run `dvc repro` in {self._folder}"
        )

    def report(self) -> str:
        return self._files["report.html"].decode()

    def files(self) -> dict[str, bytes]:
        return self._files

    def __repr__(self) -> str:
        return self._files["summary.txt"].decode().removesuffix("\n")

    def _repr_html_(self) -> str:
        page = escape(self.report())
        return f'<iframe srcdoc="{page}" sandbox width="100%" height="720"></iframe>'


def _read_measures(table: bytes) -> pd.DataFrame:
    """Undo `as_csv`. A column that the file's version did not have is blank."""
    frame = pd.read_csv(BytesIO(table), dtype=str, na_filter=False)
    frame = frame.reindex(columns=COLUMNS, fill_value="").map(from_text_cell)
    frame[NUMBERS] = frame[NUMBERS].map(lambda cell: float(cell or "nan"))
    return frame
