"""The flags that describe a table, for `audit` and `init`. Each stands for a key of params.yaml."""

import re
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

from evenhand.cli.stage_flags import by_column, by_last_stage
from evenhand.model.errors import StudyError, listing

SUBJECT = "decision"
FLAGS = {
    "at_least": "--at-least",
    "column": "--decision",
    "controls": "--control",
    "favorable": "--decision",
    "labels": "--label",
    "date_order": "--date-order",
    "min_group": "--min-group",
    "intersections": "--no-intersections",
}
"""The keys whose flag has another name."""
PLAIN_KEYS = (
    "id",
    "count",
    "weight",
    "min_group",
    "comparator",
    "decimal",
    "date_order",
    "encoding",
    "sheet",
)
"""The keys of `data` that take their flag's value as it is."""
ABOUT = {
    "purpose": "opens the report: what is decided, and what any codes stand for",
    "date": "the date of the audit",
    "auditor": "who made it",
    "period": "the time that the data covers",
    "source": "where the data comes from",
    "tool": "the name of the tool",
    "in_use_since": "when the tool was first used",
}


def add_table_flags(parser: ArgumentParser) -> None:
    roles = parser.add_argument_group("what the columns mean")
    _repeated(roles, "--protected", "COL[=REFERENCE]", "compare its groups; repeat for several")
    _repeated(roles, "--cuts", "COL=N,N", "cut a protected number or date into groups")
    _repeated(roles, "--probabilities", "NAME=GROUP:COL,...", "groups known only as probabilities")
    _repeated(roles, "--keep", "COL=VALUE", "this label, such as Unknown, stays a group")
    decision = roles.add_mutually_exclusive_group()
    _repeated(decision, "--decision", "COL=VALUE", "a decision and its favourable value(s)")
    decision.add_argument("--score", metavar="COL", help="a score; favourable above the median")
    decision.add_argument("--amount", metavar="COL", help="a decided amount, such as a price")
    decision.add_argument("--probability", metavar="COL", help="each person's recorded chance")
    _repeated(decision, "--stage", "COL=VALUE", "a stage and what passes it; repeat, in order")
    decision.add_argument("--stages", metavar="COL=A,B,C", help="how far each person got, in order")
    roles.add_argument("--top", metavar="N", type=float, help="the best count or share by --score")
    roles.add_argument("--threshold", metavar="N", type=float, help="favourable from this score")
    _repeated(roles, "--outcome", "COL[=VALUE]", "what really happened; COL alone is an amount")
    roles.add_argument("--at-least", metavar="N", type=float, help="favourable from this outcome")
    _repeated(roles, "--better", "[COL=]WAY", "higher or lower: for a score or an amount")
    _repeated(roles, "--by", "COL[=PERIOD]", "also measure within each value, or each month, say")
    _repeated(roles, "--control", "COL", "an accepted reason for a gap: also compare like people")
    roles.add_argument("--log", action="store_true", help="give an amount's gaps in percent")
    roles.add_argument("--id", metavar="COL", help="which person a row is about")
    roles.add_argument("--count", metavar="COL", help="how many people a row stands for")
    roles.add_argument("--weight", metavar="COL", help="survey weights")
    _repeated(roles, "--categorical", "COL", "its numbers are codes")
    _repeated(roles, "--where", "COL=VALUE", "keep only the rows with this value, or in FROM..TO")
    roles.add_argument("--no-intersections", action="store_true", help="each column alone")
    roles.add_argument("--min-group", metavar="N", type=int, help="withhold smaller groups; 5")
    roles.add_argument("--comparator", choices=["highest"], help="even if that group is very small")
    cells = parser.add_argument_group("how the file is written")
    _repeated(cells, "--label", "COL=OLD:NEW,...", "rename values; OLD|OLD:NEW merges them")
    cells.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="for 01/02/26")
    _repeated(cells, "--missing", "COL=VALUE", "this value means blank")
    _repeated(cells, "--fill", "COL=VALUE", "a blank means this value")
    cells.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    cells.add_argument("--encoding", metavar="NAME", help="such as cp1252; the default is utf-8")
    cells.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    header = cells.add_mutually_exclusive_group()
    header.add_argument("--header", metavar="A,B,...", help="names, for a file with no header")
    header.add_argument("--no-header", action="store_true", help="name the columns 1, 2, 3...")
    about = parser.add_argument_group("for the report, and a summary to publish")
    for key, meaning in ABOUT.items():
        about.add_argument(f"--{key.replace('_', '-')}", metavar="TEXT", help=meaning)


def _repeated(group: Any, flag: str, metavar: str, meaning: str) -> None:
    group.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)


def table_params(arguments: Namespace) -> dict[str, Any]:
    """The flags, as a mapping shaped like `params.yaml`."""
    if not arguments.protected and not arguments.probabilities:
        raise StudyError("say whose groups to compare, with --protected COL")
    outcome, decision = _outcome(arguments), _decision(arguments)
    funnel = _funnel(arguments)
    if not (outcome or decision or funnel):
        raise StudyError("say what to measure, with --decision COL=VALUE, --score or --outcome")
    _add_directions(arguments.better, outcome, decision)
    protected, labels = _protected(arguments), _labels(arguments.label)
    for column in protected.keys() & labels.keys():
        protected[column]["labels"] = labels.pop(column)
    if arguments.log and not outcome:
        raise StudyError("it goes with --outcome COL, an amount", "--log")
    data: dict[str, Any] = {
        "outcome": outcome | ({"log": True} if arguments.log else {}),
        "protected": protected,
        "by": [_segment(word) for word in arguments.by],
        "labels": labels,
        "controls": arguments.control,
        "categorical": arguments.categorical,
        "where": {c: _condition(v) for c, v in _pairs("--where", arguments.where).items()},
        "missing": _pairs("--missing", arguments.missing),
        "fill": {c: _only("--fill", v) for c, v in _pairs("--fill", arguments.fill).items()},
        "header": arguments.header and [name.strip() for name in arguments.header.split(",")],
    }
    # A value that is not listed has no place in the order, so its rows are left out, with a note.
    data["where"] = {**_last_stages(arguments), **data["where"]}
    data |= {key: vars(arguments)[key] for key in PLAIN_KEYS}
    data = {key: value for key, value in data.items() if value or value == 0}
    data |= {key: False for key in ("header", "intersections") if vars(arguments)[f"no_{key}"]}
    about = {key: vars(arguments)[key] for key in ABOUT if vars(arguments)[key]}
    params = {"data": data, "decisions": {SUBJECT: decision} if decision else {}}
    return params | funnel | ({"about": about} if about else {})


def _funnel(arguments: Namespace) -> dict[str, Any]:
    for column, reached in _last_stages(arguments).items():
        return by_last_stage(column, reached)
    return by_column(_pairs("--stage", arguments.stage)) if arguments.stage else {}


def _last_stages(arguments: Namespace) -> dict[str, list[str]]:
    given = _pairs("--stages", [arguments.stages] if arguments.stages else [])
    return {c: [value.strip() for value in own[0].split(",")] for c, own in given.items()}


def _pairs(flag: str, words: list[str], bare: bool = False) -> dict[str, list[str]]:
    """The values given for each column, from words like COL=VALUE or, if `bare`, COL."""
    values: dict[str, list[str]] = {}
    for word in words:
        column, equals, value = word.partition("=")
        if not column or not (value or (bare and not equals)):
            raise StudyError(
                f"write COL=VALUE, not {word!r}. Put it in quotes if it has > or <", flag
            )
        values.setdefault(column, []).extend(filter(None, [value]))
    return values


def _only(flag: str, given: list[str]) -> str:
    if len(set(given)) > 1:
        raise StudyError(f"give one, not both {given[0]!r} and {given[-1]!r}", flag)
    return given[0]


def _labelled(flag: str, words: list[str], bare: bool = False) -> dict[str, Any]:
    if not (pairs := _pairs(flag, words, bare)):
        return {}
    values = pairs[column := _only(flag, list(pairs))]
    return {"column": column} | (
        {"favorable": values if values[1:] else values[0]} if values else {}
    )


def _outcome(arguments: Namespace) -> dict[str, Any]:
    outcome = _labelled("--outcome", arguments.outcome, bare=True)
    if arguments.at_least is None:
        return outcome
    if set(outcome) != {"column"}:
        raise StudyError("--at-least goes with --outcome COL, with no =VALUE")
    return outcome | {"at_least": arguments.at_least}


def _decision(arguments: Namespace) -> dict[str, Any]:
    keys = {
        key: vars(arguments)[key] for key in ("score", "threshold", "top", "probability", "amount")
    }
    for key in ("threshold", "top"):
        if keys[key] is not None and not arguments.score:
            raise StudyError(f"--{key} goes with --score")
    given = {key: value for key, value in keys.items() if value is not None}
    return given or _labelled("--decision", arguments.decision)


def _add_directions(words: list[str], outcome: dict[str, Any], decision: dict[str, Any]) -> None:
    """Set `better` on the score, or on the outcome that is an amount."""
    sections = {decision[key]: decision for key in ("score", "amount") if key in decision}
    sections |= {outcome["column"]: outcome} if set(outcome) == {"column"} else {}
    for word in words:
        column, _, way = word.rpartition("=")
        chosen = [section for name, section in sections.items() if column in ("", name)]
        if len(chosen) != 1:
            which = f"write COL={way}, with one of {listing(sections)}"
            raise StudyError(which if sections else "it goes with a score or an amount", "--better")
        chosen[0]["better"] = way


def _protected(arguments: Namespace) -> dict[str, Any]:
    protected: dict[str, Any] = {
        column: {"reference": _only("--protected", references)} if references else {}
        for column, references in _pairs("--protected", arguments.protected, bare=True).items()
    }
    for flag, words in (("--cuts", arguments.cuts), ("--keep", arguments.keep)):
        if others := [column for column in _pairs(flag, words) if column not in protected]:
            raise StudyError(f"{others[0]!r} is not among the --protected columns", flag)
    for column, labels in _pairs("--keep", arguments.keep).items():
        protected[column]["keep"] = labels
    for column, lists in _pairs("--cuts", arguments.cuts).items():
        try:
            protected[column]["cuts"] = [_quantity(cut) for cut in ",".join(lists).split(",")]
        except ValueError:
            raise StudyError(
                f"write {column}=25,60 or {column}=1980-01-01, not {column}={lists[0]}", "--cuts"
            ) from None
    for name, lists in _pairs("--probabilities", arguments.probabilities).items():
        pairs = [pair.partition(":") for pair in ",".join(lists).split(",")]
        if not all(map(all, pairs)):
            raise StudyError(f"write {name}=GROUP:COL,GROUP:COL", "--probabilities")
        columns = {group.strip(): column.strip() for group, _, column in pairs}
        protected.setdefault(name, {})["probabilities"] = columns
    return protected


def _quantity(word: str) -> float | str:
    """A number, or a date as params.yaml would have it."""
    word = word.strip()
    return word if re.fullmatch(r"\d{4}-\d\d-\d\d", word) else float(word)


def _condition(values: list[str]) -> list[str] | dict[str, float | str]:
    """Values, or one range, such as 10..20, 2026-01-01.. or ..5."""
    for value in values:
        with suppress(ValueError):
            ends = dict(zip(("from", "to"), value.split(".."), strict=True))
            if span := {key: _quantity(end) for key, end in ends.items() if end}:
                break
    else:
        return values
    _only("--where", values)
    return span


def split_of(words: list[str]) -> dict[str, Any]:
    """`data.holdout`, from words like split=test or applied=2026-07-01.."""
    pairs = _pairs("--holdout", words)
    rows = _condition(pairs[column := _only("--holdout", list(pairs))])
    return {"column": column, **({"test": rows} if isinstance(rows, list) else rows)}


def _segment(word: str) -> str | dict[str, str]:
    column, equals, every = word.partition("=")
    return {"column": column, "every": every} if equals else column


def _labels(words: list[str]) -> dict[str, dict[str, str]]:
    """By column, the new names, from words like race=3:Black,2|21:Asian or race=3=Black."""
    labels: dict[str, dict[str, str]] = {}
    for column, lists in _pairs("--label", words).items():
        for text in lists:
            mark = ":" if ":" in text else "="
            for pair in re.split(f",(?=[^,]*{mark})", text):
                olds, _, new = (part.strip() for part in pair.partition(mark))
                if not olds or not new or re.search(r",\s*\d{1,2}$", new):  # a code after a comma
                    raise StudyError(f"write {column}=1:Low,2|3:High, not {text!r}", "--label")
                for old in map(str.strip, olds.split("|")):
                    _only("--label", [labels.setdefault(column, {}).setdefault(old, new), new])
    return labels


def flag_of(key: str) -> str | None:
    """The flag that stands for a key. Someone who typed flags has no params.yaml."""
    match key.split("."):
        case ["data", "protected", *_, "cuts" | "keep" | "labels" | "probabilities" as name] | [
            "data",
            "outcome",
            "at_least" | "better" | "log" as name,
        ]:
            pass
        case ["decisions", stage, *_] if stage != SUBJECT:
            return f"the stage {stage}"
        case ["data", name, *_] | ["decisions", _, name]:
            pass
        case ["cuts" | "score" | "threshold" | "probability" | "at_least" | "better" as name]:
            pass
        case ["gates", *_]:
            name = "gate"
        case _:
            return None
    return FLAGS.get(name, f"--{name}")
