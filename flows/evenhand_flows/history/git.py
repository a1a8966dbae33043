"""The git commands that recording needs. Nothing here moves a branch or touches the index."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from evenhand import StudyError

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Evenhand"), ("EMAIL", "evenhand@localhost"))
}


class Git:
    """The repository that holds a study. Paths are relative to the study's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self.prefix = self.text("rev-parse", "--show-prefix")
        except StudyError as error:
            raise StudyError(f"runs are recorded in git, which needs `git init`. {error}") from None
        self.directory = folder / self.text("rev-parse", "--git-common-dir")

    def __call__(self, *words: str, given: bytes = b"", index: Path | None = None) -> bytes:
        variables = os.environ | IDENTITY | ({"GIT_INDEX_FILE": str(index)} if index else {})
        done = subprocess.run(
            ["git", *words], cwd=self._folder, input=given, env=variables, capture_output=True
        )
        if done.returncode:
            raise StudyError(f"git {words[0]}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def text(self, *words: str, given: bytes = b"", index: Path | None = None) -> str:
        return os.fsdecode(self(*words, given=given, index=index)).removesuffix("\n")

    def listed(self, *words: str, index: Path | None = None) -> set[str]:
        return set(self.text("ls-files", "-z", *words, index=index).split("\0")) - {""}

    def blob(self, name: str, file: Path) -> str:
        """Store a file as `git add` would, so that a filter such as LFS or encryption applies."""
        return self.text("hash-object", "-w", f"--path={name}", str(file))

    def plain_blobs(self, files: Mapping[str, Path]) -> dict[str, str]:
        paths = map(str, files.values())
        return dict(zip(files, self.text("hash-object", "-w", "--", *paths).split(), strict=True))

    def commit(self, blobs: Mapping[str, str], replacing: Iterable[str], message: str) -> str:
        """Commit these files on top of HEAD, after emptying the folders in `replacing`."""
        head = self.text("rev-list", "-n1", "--ignore-missing", "HEAD", "--")
        with TemporaryDirectory() as scratch:
            index = Path(scratch, "index")
            self("read-tree", head or "--empty", index=index)
            gone = dict.fromkeys(self.listed("--", *replacing, index=index), "")
            entries = "".join(
                f"{f'100644 {blob}' if blob else f'0 {head}'}\t{self.prefix}{name}\0"
                for name, blob in (gone | dict(blobs)).items()
            )
            self("update-index", "-z", "--index-info", given=os.fsencode(entries), index=index)
            tree = self.text("write-tree", index=index)
        parent = ["-p", head] if head else []
        return self.text("commit-tree", "--no-gpg-sign", *parent, tree, given=message.encode())

    def read(self, revisions: Iterable[str], name: str) -> list[bytes | None]:
        """One file as each revision has it, through one process."""
        asked = [f"{revision}:{self.prefix}{name}\n" for revision in revisions]
        answer, start = self("cat-file", "--batch", given=os.fsencode("".join(asked))), 0
        found: list[bytes | None] = []
        for _ in asked:
            end = answer.index(b"\n", start) + 1
            if (last := answer[start:end].split()[-1]).isdigit():
                found.append(answer[end : end + int(last)])
                end += int(last) + 1
            else:
                found.append(None)
            start = end
        return found
