"""Score new people with a decision or system of the study in this folder.

The output has the input's rows and cells as they were, with `probability`, the exact chance of
the favourable result, and `selected`, a draw from it.

examples:
  evenhand apply reject-option applicants.csv --out decisions.csv
  evenhand apply ad_slot/jobs visitors.parquet --out shown.parquet --seed 2
"""

import hashlib
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evenhand.model.errors import StudyError
from evenhand.runtime.process import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="SUBJECT", help="a decision or system in params.yaml")
    parser.add_argument("file", metavar="FILE", type=Path, help="the new people, one a row")
    parser.add_argument("--out", required=True, type=Path, help="a .csv or .parquet file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace any file at --out")
    parser.add_argument("--seed", type=int, help="for the draw; by default, the study's")
    parser.add_argument(
        "--plain",
        action="store_true",
        help="FILE is an ordinary table, unlike the study's: ignore its header, encoding and sheet",
    )


def run(arguments: Namespace) -> int:
    from evenhand.pipeline.layout import PARAMS, WORK
    from evenhand.pipeline.saved import load_policy
    from evenhand.runtime.files import sha256, write_atomically
    from evenhand.study.loading import parse_study, read_params
    from evenhand.tables.reading import Source, read_table
    from evenhand.tables.writing import csv_bytes, parquet_bytes, with_columns

    out: Path = arguments.out
    data = parse_study(read_params(PARAMS)).data
    if (suffix := out.suffix.lower()) not in (".csv", ".parquet"):
        raise StudyError(f"{out} should end in .csv or .parquet", "--out")
    if out.resolve() in (arguments.file.resolve(), Path(data.path or "").resolve()):
        raise StudyError(f"{out} is an input. Name another file", "--out")
    if out.is_dir():
        raise StudyError(f"{out} is a folder. Name a file", "--out")
    receipt = WORK / "applied" / hashlib.sha256(bytes(out.resolve())).hexdigest()
    is_own = out.is_file() and receipt.is_file() and receipt.read_text() == sha256(out)
    if os.path.lexists(out) and not (is_own or arguments.overwrite):
        raise StudyError(
            f"{out} exists, and is not as this command left it. "
            "Name another file, or add --overwrite",
            "--out",
        )
    if (arguments.seed or 0) < 0:
        raise StudyError(f"it should be 0 or more, not {arguments.seed}", "--seed")
    policy = load_policy(arguments.subject)
    if arguments.plain:
        layout = ("header", "encoding", "sheet")
        data = data.model_copy(update={key: type(data).model_fields[key].default for key in layout})
    table = read_table(arguments.file, data)
    for note in (Source.of(table) or Source()).notes:
        print(printable(note))
    decided = policy.apply(table, arguments.seed)
    whole = with_columns(arguments.file, table, decided)
    write_atomically(out, csv_bytes(whole) if suffix == ".csv" else parquet_bytes(whole))
    write_atomically(receipt, sha256(out))
    blank = int(decided["probability"].isna().sum())
    undecided = f"; {blank:,} have a blank record and no decision" if blank else ""
    print(f"{decided['selected'].sum():,} of {len(table):,} selected{undecided}. Wrote {out}")
    return 0
