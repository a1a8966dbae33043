"""Each cell's result or error, saved as soon as it is known, so that a sweep can resume."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evenhand import StudyError
from evenhand.host import code_fingerprint, contents, parse_study, sha256, unknown, write_atomically
from evenhand_flows.grid.plan import SweepCell
from evenhand_flows.history.restore import new_study
from evenhand_flows.home import PARAMS, SETUP, Home
from evenhand_flows.overrides import as_yaml


@dataclass(frozen=True)
class CellStore:
    home: Home

    def write(self, cell: SweepCell, result: dict[str, Any] | None = None, error: str = "") -> None:
        entry = {"cell": asdict(cell), "result": result, "error": error}
        write_atomically(self._file(cell.id), json.dumps(entry))

    def read(self, cell_id: str) -> dict[str, Any]:
        file = self._file(cell_id)
        return json.loads(file.read_bytes()) if file.is_file() else {}

    def is_finished(self, cell: SweepCell) -> bool:
        return bool(self.read(cell.id).get("result"))

    def export(self, cell_id: str, folder: Path) -> None:
        """Write a cell as a study of its own, in which `dvc repro` gives the cell's numbers."""
        home = self.home
        known = sorted(file.stem for file in home.scratch("cells").glob("*.json"))
        if cell_id not in known:
            raise StudyError(unknown("cell", cell_id, known))
        cell = SweepCell(**self.read(cell_id)["cell"])
        study = parse_study(cell.params, home.registry)
        table = home.data_file(study)
        files = {name: home.folder / name for name in SETUP if (home.folder / name).is_file()}
        files |= {str(home.name_of(table) / f.relative_to(table)): f for f in contents(table)}
        with new_study(folder) as draft:
            for name, file in (files | home.plugin_files()).items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, draft / name)
            data = {**cell.params["data"], "path": home.name_of(table)}
            write_atomically(draft / PARAMS, as_yaml(cell.params | {"data": data}))
            if (sha256(draft / data["path"]), code_fingerprint(study)) != (
                cell.data_sha256,
                cell.code,
            ):
                raise StudyError(f"the data or the code has changed since {cell_id}. Sweep again")

    def _file(self, cell_id: str) -> Path:
        return self.home.scratch("cells", f"{cell_id}.json")
