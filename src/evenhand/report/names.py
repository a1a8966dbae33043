"""Groups and segments as a sentence names them. A label such as `2` or `yes` cannot stand alone."""

import re
from collections.abc import Sequence

AND = " & "
FLAGS = {"yes": "marked", "true": "marked", "no": "not marked", "false": "not marked"}


def named(group: str, attribute: str, qualified: bool = False) -> str:
    """`Female`, `people marked veteran`, or `people coded 3 in race`. `qualified` names the column
    even for a label that could stand alone: `people whose race is Other`."""
    parts = _parts(group, attribute)
    if not (qualified or is_coded(group, attribute)):
        return f"“{group}”" if ", " in group else group
    clauses = sorted((_clause(*part) for part in parts), key=lambda c: c.startswith("whose"))
    return f"people {' and '.join(clauses)}"


def is_coded(group: str, attribute: str) -> bool:
    """Whether the label needs its column beside it."""
    return not all(
        _holds(label, column) or (re.fullmatch(r"\D{3,}", label) and not _is_bare(label))
        for label, column in _parts(group, attribute)
    )


def labelled(group: str, attribute: str) -> str:
    """For a table's row or a bar: `veteran: yes`."""
    parts = _parts(group, attribute)
    return AND.join(f"{column}: {label}" if _is_bare(label) else label for label, column in parts)


def segment_named(segment: str, nouns: Sequence[str]) -> str:
    """`department A`, but `Store 8`."""
    parts = _parts(segment, AND.join(nouns))
    return AND.join(label if _holds(label, noun) else f"{noun} {label}" for label, noun in parts)


def _parts(group: str, attribute: str) -> list[tuple[str, str]]:
    """Each label with its column. Labels that hold an ampersand of their own stay together."""
    labels, columns = group.split(AND), attribute.split(AND)
    whole = [(group, attribute)]
    return list(zip(labels, columns, strict=True)) if len(labels) == len(columns) else whole


def _holds(label: str, column: str) -> bool:
    """Whether the label names its own column, as `Store 8` does."""
    words = label.lower().split()
    return len(words) > 1 and column.lower() in words


def _is_bare(label: str) -> bool:
    return label.isdigit() or label.lower() in FLAGS


def _clause(label: str, column: str) -> str:
    if flag := FLAGS.get(label.lower()):
        return f"{flag} {column}"
    return f"coded {label} in {column}" if label.isdigit() else f"whose {column} is {label}"
