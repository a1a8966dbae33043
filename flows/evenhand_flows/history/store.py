"""The files of recorded runs, by MD5, laid out as a DVC cache is.

`dvc gc` deletes from DVC's cache what the working copy no longer uses, so runs have a store of
their own. It holds hard links where it can, which take no more space.
"""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from evenhand import StudyError
from evenhand_flows.stages.inputs import digest, files_in


@dataclass(frozen=True)
class ObjectStore:
    folder: Path

    @property
    def objects(self) -> Path:
        return self.folder / "files" / "md5"

    def path(self, name: str) -> Path:
        return self.objects / name[:2] / name[2:]

    def has(self, name: str) -> bool:
        """Whether the object is stored, and matches its hash."""
        return self.path(name).is_file() and digest(self.path(name)) == name.removesuffix(".dir")

    def add(self, name: str, file: Path, cache: "ObjectStore") -> None:
        """Take an object from the cache or, failing that, from the file."""
        if self.has(name):
            return
        draft = self.folder / "files" / "draft"
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        if cache.has(name):
            link(cache.path(name), draft)
        else:
            shutil.copyfile(file, draft)
        if digest(draft) != name.removesuffix(".dir"):
            draft.unlink()
            raise StudyError(f"{file.name} changed while the study was running. Run it again")
        draft.chmod(0o444)
        draft.replace(self.path(name))

    def keep_only(self, names: Collection[str]) -> None:
        for file in files_in(self.folder):
            if file.parent.name + file.name not in names:
                file.unlink()


def link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # another file system
        shutil.copyfile(source, target)
