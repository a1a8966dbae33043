"""Audit the decisions in one table: rates and impact ratios for each group and intersection.

It needs no study, git, model or true outcome.

examples:
  evenhand audit hires.csv --decision hired=yes --protected sex --protected race --out audit
  evenhand audit loans.xlsx --score rating --threshold 620 --protected age --cuts age=25,60
  evenhand audit scored.csv --decision approved=1 --protected sex --gate impact_ratio=0.8
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from evenhand.cli.table_flags import add_table_flags, flag_of, table_params
from evenhand.model.errors import StudyError, naming_flags
from evenhand.runtime.files import sha256
from evenhand.runtime.outputs import listed_files, places, write_results
from evenhand.runtime.process import GATE_FAILED, printable
from evenhand.runtime.threads import in_background


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, Parquet or a workbook")
    parser.add_argument("--out", type=Path, metavar="DIR", default="audit", help="default: audit")
    parser.add_argument(
        "--scan",
        nargs="*",
        metavar="COL",
        help="search these columns, or all that suit, for the worst-treated subgroup",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace other files in DIR too")
    parser.add_argument(
        "--gate",
        action="append",
        default=[],
        metavar="MEASURE=MIN..MAX",
        help=f"exit with {GATE_FAILED} unless it is shown to be in bounds; one number is a minimum",
    )
    parser.add_argument(
        "--allow-inconclusive", action="store_true", help="pass a gate that the data leave open"
    )
    add_table_flags(parser)


def run(arguments: Namespace) -> int:
    params = table_params(arguments)
    final_result = ["outcome", *params["decisions"], *params.get("systems", ())][-1]
    params["gates"] = dict(_gates(arguments, final_result))
    if arguments.out.exists() and not arguments.out.is_dir():
        raise StudyError(f"{arguments.out} is a file, not a folder", "--out")

    path = arguments.file
    params["data"]["path"] = path.name
    file_hash = in_background(sha256, path)  # while the libraries load

    from evenhand.people.counting import read_study_table
    from evenhand.study.loading import parse_study

    with naming_flags(flag_of):
        study = parse_study(params)
        if arguments.scan is not None:
            study = parse_study(_with_scan(params, path, arguments.scan))
        with ThreadPoolExecutor(1) as pool:  # the rest of them load while the table is read
            pool.map(import_module, ["evenhand.api.audit", "evenhand.report.page"])
            table = read_study_table(path, study)
        from evenhand.api.audit import run_study

        results = run_study(table, study, file_hash)
    files = results.files()
    written = (arguments.out / name for name in {*files, *listed_files(arguments.out)})
    if any(file.exists() and file.samefile(path) for file in written):
        raise StudyError(f"the results would replace {path}. Name another folder", "--out")
    write_results(arguments.out, files, arguments.overwrite)
    print(printable(str(results)))
    print(printable(places(arguments.out)))
    return 0 if results.passed else GATE_FAILED


def _gates(arguments: Namespace, subject: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if arguments.allow_inconclusive and not arguments.gate:
        raise StudyError("--allow-inconclusive goes with --gate")
    for number, word in enumerate(arguments.gate, 1):
        measure, _, bounds = word.rpartition("=")
        if not measure:
            raise StudyError(f"write it as impact_ratio=0.8, not {word!r}", "--gate")
        low, _, high = bounds.partition("..")
        gate = {"subject": subject, "measure": measure, "min": low or None, "max": high or None}
        yield f"limit-{number}", gate | {"allow_inconclusive": arguments.allow_inconclusive}


def _with_scan(params: dict[str, Any], path: Path, columns: list[str]) -> dict[str, Any]:
    """The scan searches the protected columns and the features, which take in the controls."""
    from evenhand.scaffold.survey import declared_blanks, survey
    from evenhand.study.loading import parse_study
    from evenhand.tables.columns import check_columns
    from evenhand.tables.reading import read_header, read_table

    study = parse_study(params)
    named = [*study.named_columns(), *(("--scan", column) for column in columns)]
    check_columns(read_header(path, study.data), named)
    codes, found = list(study.data.categorical), []
    if not columns:
        found = survey(read_table(path, study.data), study)
        columns = [column.name for column in found if column.usable]
        codes += [column.name for column in found if column.holds_codes]
    features = list(dict.fromkeys([*study.data.controls, *columns]))
    data = params["data"] | {"features": features, "categorical": list(dict.fromkeys(codes))}
    data["missing"] = declared_blanks(data, found)
    return params | {"data": data, "checks": {"scan": {"use": "subgroup-scan"}}}
