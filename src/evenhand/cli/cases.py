"""List the people behind a finding, worst first. The file names individuals: keep it safe.

Each member of a compared group gets a row: their result, what like people in the reference got,
the difference, and the nearest such people. --pairs lists an individual check's worst pairs.

examples:
  evenhand cases outcome --out underpaid.csv                 # in a study's folder
  evenhand cases decision --audit audit --data loans.csv --out files.csv
  evenhand cases any-lender --pairs --out pairs.csv
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.model.errors import StudyError
from evenhand.runtime.process import printable

if TYPE_CHECKING:
    from evenhand.study.study import Study


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="SUBJECT", help="outcome, or a decision or system")
    parser.add_argument("--out", required=True, type=Path, help="a .csv file to write")
    parser.add_argument("--attribute", metavar="COL", help="by default, every protected column")
    parser.add_argument("--group", metavar="LABEL", help="by default, all but the reference")
    parser.add_argument("--pairs", action="store_true", help="the individual check's worst pairs")
    parser.add_argument("--audit", type=Path, metavar="DIR", help="what `evenhand audit` wrote")
    parser.add_argument("--data", type=Path, metavar="FILE", help="the table of that audit")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def run(arguments: Namespace) -> int:
    from evenhand.api.cases import Cases
    from evenhand.people.prepare import prepare
    from evenhand.results.export import as_csv
    from evenhand.runtime.files import write_atomically
    from evenhand.tables.reading import read_table

    study, path, results = _audit(arguments) if arguments.audit or arguments.data else _study()
    out: Path = arguments.out
    if out.exists() and out.samefile(path):
        raise StudyError(f"{out} is an input. Name another file", "--out")
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise StudyError(f"{out} should be a file that ends in .csv", "--out")
    if results.resolve() in out.resolve().parents and results.resolve() != Path.cwd():
        raise StudyError(f"{results} is shared, and names nobody. Write outside it", "--out")
    if out.exists() and not arguments.overwrite:
        raise StudyError(f"{out} exists. Name another file, or add --overwrite", "--out")

    table = read_table(path, study.data, study.columns)
    cases = Cases(prepare(table, study, study.columns), study, arguments.subject)
    as_pairs = arguments.pairs or (cases.similarity and not (study.data.controls or study.causal))
    found = cases.pairs() if as_pairs else cases.members(arguments.attribute, arguments.group)
    write_atomically(out, as_csv(found))
    for line in (*cases.notes, f"Wrote {len(found):,} {'pairs' if as_pairs else 'rows'} to {out}."):
        print(printable(line))
    print("It names individuals: keep it out of git and of shared folders.")
    return 0


def _study() -> tuple[Study, Path, Path]:
    """The study in this folder, its table, and the folder of its results."""
    from evenhand.pipeline.layout import PARAMS, RESULTS
    from evenhand.pipeline.resolve import data_path
    from evenhand.study.loading import parse_study, read_params

    if not PARAMS.exists():
        raise StudyError("run this in a study's folder, or give --audit DIR and --data FILE")
    study = parse_study(read_params(PARAMS))
    return study, data_path(study), RESULTS


def _audit(arguments: Namespace) -> tuple[Study, Path, Path]:
    from evenhand.runtime.files import sha256
    from evenhand.runtime.outputs import PROVENANCE, listed_files
    from evenhand.study.loading import parse_study

    folder, path = arguments.audit, arguments.data
    if not folder or not path:
        raise StudyError("--audit and --data go together")
    if not listed_files(folder):
        raise StudyError(f"{folder} does not hold an audit's results", "--audit")
    provenance = json.loads((folder / PROVENANCE).read_bytes())
    if sha256(path) != provenance["data_sha256"]:
        raise StudyError(f"{path} is not the table that was audited, or has changed", "--data")
    return parse_study(provenance["parameters"]), path, folder
