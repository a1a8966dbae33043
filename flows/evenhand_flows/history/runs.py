"""Read the recorded runs of a study."""

from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from evenhand import StudyError
from evenhand.host import listing, unknown
from evenhand_flows.history.git import Git
from evenhand_flows.history.store import ObjectStore
from evenhand_flows.home import RESULTS, Home

TAGS = "refs/tags/evenhand"
KEPT = "refs/evenhand/runs"
"""A second name for each run, since `git fetch --prune-tags` deletes a tag that was not pushed."""
SHORTEST_NAME = 4
RECORDED = "recorded"
"""The folder of a run's commit that has its results. DVC refuses outputs that git tracks."""
MANIFEST = f"{RECORDED}/run.json"


class RecordedRun(BaseModel, frozen=True):
    id: str
    time: datetime
    flow_run: str
    overrides: dict[str, Any]
    failed_gates: list[str]
    people: int
    references: dict[str, str]
    data_sha256: str
    code: str
    """The fingerprint of Evenhand and of the plugins that the study uses."""
    versions: dict[str, str]
    settings: str = ""
    """A hash of the parameters, which is the same for the study and for a copy of it."""
    named_files: list[str] = []
    """The SHA-256 of each file that a plugin's option names, such as a fitted model."""
    inputs: dict[str, str]
    """The MD5 of each file, by its path in the study."""
    outputs: dict[str, str]
    listings: list[str]
    """DVC's objects that list the folders among the outputs."""
    refitted: list[str] = []
    """The subjects that each run fits anew."""
    gated: list[tuple[str, str]] = []
    """The subject and the measure of each gate."""

    @property
    def ref(self) -> str:
        return f"{TAGS}/{self.id}"

    @property
    def tag(self) -> str:
        return self.ref.removeprefix("refs/tags/")

    @property
    def objects(self) -> set[str]:
        return {*self.inputs.values(), *self.outputs.values(), *self.listings}


class History:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.git = Git(home.folder)
        self.store = ObjectStore(self.git.directory / "evenhand" / self.git.prefix / ".store")

    @cached_property
    def runs(self) -> list[RecordedRun]:
        """Oldest first. A repository may hold several studies, and these are this one's."""
        with suppress(StudyError):  # a repository that may only be read
            self.mend_refs()
        refs = self.git.text("for-each-ref", "--format=%(refname)", TAGS).split()
        manifests = zip(refs, self.git.read(refs, MANIFEST), strict=True)
        runs = ((ref, RecordedRun.model_validate_json(text)) for ref, text in manifests if text)
        return sorted((run for ref, run in runs if run.ref == ref), key=lambda run: run.time)

    def mend_refs(self) -> None:
        """Give each run both of its names, if it has only one."""
        listed = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", TAGS, KEPT)
        commits = dict(line.split() for line in listed.splitlines())
        wanted = {
            f"{other}{ref.removeprefix(own)}": commit
            for own, other in ((TAGS, KEPT), (KEPT, TAGS))
            for ref, commit in commits.items()
            if ref.startswith(f"{own}/")
        }
        if missing := [f"update {ref} {c}\n" for ref, c in wanted.items() if ref not in commits]:
            self.git("update-ref", "--stdin", given="".join(missing).encode())

    def find(self, name: str) -> RecordedRun:
        """By `latest`, `previous`, or the start or the end of an id."""
        if not self.runs:
            raise StudyError(
                "this study has no recorded run. Make one with `evenhand run`, "
                "or fetch them with `git fetch --tags`"
            )
        if name == "latest":
            return self.runs[-1]
        if name == "previous":
            return self.require_before(self.runs[-1])
        if len(name) < SHORTEST_NAME:
            raise StudyError(
                f"give at least {SHORTEST_NAME} characters of a run's id, not {name!r}"
            )
        found = [r for r in self.runs if r.id.startswith(name) or r.tag.endswith(name)]
        if len(found) > 1:
            raise StudyError(f"{name!r} could be any of {listing(run.id for run in found)}")
        if not found:
            ids = [run.id for run in reversed(self.runs)]
            raise StudyError(unknown("run", name, ["latest", "previous", *ids]))
        return found[0]

    def before(self, run: RecordedRun) -> RecordedRun | None:
        """The latest earlier run that has the same overrides, or none."""
        alike = (r for r in reversed(self.runs) if r.overrides in (run.overrides, {}))
        return next((other for other in alike if other.time < run.time), None)

    def require_before(self, run: RecordedRun) -> RecordedRun:
        if earlier := self.before(run):
            return earlier
        raise StudyError(f"there is no run before {run.id}")

    def measures(self, runs: Sequence[RecordedRun]) -> list[str]:
        """The text of each run's measures.csv."""
        tables = self.git.read((run.ref for run in runs), f"{RECORDED}/{RESULTS}/measures.csv")
        return [(table or b"").decode() for table in tables]

    def report(self, run: RecordedRun) -> Path:
        return self.home.pages / f"{run.id}.html"

    def push(self) -> int:
        """Send the DVC remote what it lacks of every run, which makes up for a push that failed."""
        with closing(self.home.dvc()) as dvc:
            if not dvc.has_remote:
                raise StudyError("there is no DVC remote. Set one with `dvc remote add -d`")
            stored = [name for name in self._objects() if self.store.path(name).is_file()]
            return dvc.push(self.store.objects, stored)

    def forget(self, run: RecordedRun) -> None:
        """Remove a run from this repository, with the stored files that no other run has."""
        names = f"delete {run.ref}\ndelete {KEPT}/{run.id}\n"
        self.git("update-ref", "--stdin", given=names.encode())
        self.runs.remove(run)
        for page in (self.report(run), *self.home.pages.glob(f"{run.flow_run}-*")):
            page.unlink(missing_ok=True)
        self.store.keep_only(self._objects())

    def _objects(self) -> set[str]:
        return {name for run in self.runs for name in run.objects}
