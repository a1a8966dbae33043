"""Score new people with a decision or system of the study in this folder.

The output has the input's rows in order, with `probability`, the exact chance of the favourable
result, and `selected`, a seeded draw from it.

examples:
  evenhand apply reject-option applicants.csv --out decisions.csv
  evenhand apply ad_slot/jobs visitors.parquet --out shown.parquet --seed 2
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from evenhand.model.errors import StudyError, listing
from evenhand.runtime.process import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="SUBJECT", help="a decision or system in params.yaml")
    parser.add_argument("file", metavar="FILE", type=Path, help="the new people, one a row")
    parser.add_argument("--out", required=True, type=Path, help="a .csv or .parquet file to write")
    parser.add_argument("--seed", type=int, help="for the draw; by default, the study's")
    parser.add_argument(
        "--plain",
        action="store_true",
        help="FILE is an ordinary table, unlike the study's: ignore its header, encoding and sheet",
    )


def run(arguments: Namespace) -> int:
    from evenhand.pipeline.layout import PARAMS
    from evenhand.pipeline.saved import load_policy
    from evenhand.results.export import as_csv
    from evenhand.runtime.files import write_atomically
    from evenhand.study.loading import parse_study, read_params
    from evenhand.tables.reading import Source, read_table

    out: Path = arguments.out
    data = parse_study(read_params(PARAMS)).data
    if (suffix := out.suffix.lower()) not in (".csv", ".parquet"):
        raise StudyError(f"{out} should end in .csv or .parquet", "--out")
    if out.resolve() in (arguments.file.resolve(), Path(data.path or "").resolve()):
        raise StudyError(f"{out} is an input. Name another file", "--out")
    if out.is_dir():
        raise StudyError(f"{out} is a folder. Name a file", "--out")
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
    table = table.rename(columns={name: f"{name} (input)" for name in decided}).join(decided)
    if suffix == ".parquet" and table.columns.has_duplicates:
        repeated = listing(table.columns[table.columns.duplicated()].unique())
        raise StudyError(f"Parquet cannot hold two columns named {repeated}. Write a .csv", "--out")
    write_atomically(out, as_csv(table) if suffix == ".csv" else table.to_parquet(index=False))
    blank = int(decided["probability"].isna().sum())
    undecided = f"; {blank:,} have a blank record and no decision" if blank else ""
    print(f"{decided['selected'].sum():,} of {len(table):,} selected{undecided}. Wrote {out}")
    return 0
