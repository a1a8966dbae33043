"""Audit the decisions in one table: rates and impact ratios for each group and intersection.

It needs no study, git, model or true outcome.

examples:
  evenhand audit hires.csv --decision hired=yes --protected sex --protected race --out audit
  evenhand audit loans.xlsx --score rating --threshold 620 --protected age --cuts age=25,60
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from evenhand.cli.table_flags import add_table_flags, flag_of, table_params
from evenhand.model.errors import StudyError, naming_flags
from evenhand.runtime.outputs import places
from evenhand.runtime.process import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, Parquet or a workbook")
    parser.add_argument("--out", type=Path, metavar="DIR", default="audit", help="default: audit")
    parser.add_argument(
        "--scan",
        nargs="*",
        metavar="COL",
        help="search these columns, or all that suit, for the worst-treated subgroup",
    )
    add_table_flags(parser)


def run(arguments: Namespace) -> int:
    params = table_params(arguments)
    if arguments.out.exists() and not arguments.out.is_dir():
        raise StudyError(f"{arguments.out} is a file, not a folder", "--out")

    from evenhand.api.audit import audit
    from evenhand.runtime.files import sha256
    from evenhand.study.loading import parse_study
    from evenhand.tables.columns import check_columns
    from evenhand.tables.reading import read_header, read_table

    path = arguments.file
    params["data"]["path"] = path.name
    with naming_flags(flag_of):
        study = parse_study(params)
        header = read_header(path, study.data)
        check_columns(header, study.named_columns())
        if arguments.scan is not None:
            check_columns(header, (("--scan", column) for column in arguments.scan))
            study = parse_study(_with_scan(params, path, arguments.scan))
        table = read_table(path, study.data, study.columns)
        results = audit(table, study)
    results = replace(results, data_hash=sha256(path))
    results.save(arguments.out)
    print(printable(str(results)))
    print(printable(places(arguments.out)))
    return 0


def _with_scan(params: dict[str, Any], path: Path, columns: list[str]) -> dict[str, Any]:
    """The scan searches the protected columns and the features."""
    from evenhand.scaffold.survey import declared_blanks, survey
    from evenhand.study.loading import parse_study
    from evenhand.tables.reading import read_table

    study = parse_study(params)
    codes, found = list(study.data.categorical), []
    if not columns:
        found = survey(read_table(path, study.data), study)
        columns = [column.name for column in found if column.usable]
        codes += [column.name for column in found if column.holds_codes]
    data = params["data"] | {"features": columns, "categorical": list(dict.fromkeys(codes))}
    data["missing"] = declared_blanks(data, found)
    return params | {"data": data, "checks": {"scan": {"use": "subgroup-scan"}}}
