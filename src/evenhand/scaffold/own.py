"""Write a commented `params.yaml` for the user's own table."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.decisions.decide import decide
from evenhand.model import limits
from evenhand.model.errors import listing
from evenhand.people.counting import read_study_table
from evenhand.people.prepare import Prepared, prepare
from evenhand.scaffold.folder import Draft
from evenhand.scaffold.repository import Repository
from evenhand.scaffold.survey import SurveyedColumn, declared_blanks, survey
from evenhand.study.counting import only_counts
from evenhand.study.loading import parse_study
from evenhand.study.study import Study
from evenhand.tables.columns import check_columns
from evenhand.tables.reading import is_too_long, read_header, read_table
from evenhand.tables.tally import Tally

MODELS = """\
baseline: {model: {use: logistic}}
# adjusted: {model: {use: logistic}, mitigation: {use: reject-option}}"""
CAUSAL = """\
# To learn where a gap comes from, say in what order the columns arise. The table cannot tell, so
# nothing is guessed: move each feature from the last tier to its place, then uncomment.
# causal:
#   tiers:  # earliest first; the outcome comes last by itself
#     - {protected}  # with whatever they cannot have caused, such as age
#     - {features}
#   explaining: {controls}  # accepted reasons for a gap; every other later column is a proxy
"""
GATES = """\
# A gate makes `dvc repro` fail unless the measure's whole interval is within bounds.
# gates:
#   four_fifths: {{subject: {subject}, measure: impact_ratio, min: 0.8}}
"""


def own_study(
    path: Path, params: Mapping[str, Any], folder: Path = Path()
) -> tuple[Draft, list[str]]:
    """A study that is known to run, and what the user should be told about the table."""
    study = parse_study(params)
    check_columns(read_header(path, study.data), study.named_columns())
    too_long = is_too_long(path, study.data)
    table = read_study_table(path, study) if too_long else read_table(path, study.data)
    counted = only_counts(study) and bool(too_long or study.decisions or study.data.count)
    prepared = prepare(table, study, study.columns, counted=counted)
    for name in study.decisions:
        decide(prepared, study, name)
    columns = [] if isinstance(table, Tally) else survey(table, study)
    features = [column.name for column in columns if column.usable]
    name = re.sub(r"[^\w.-]+", "_", path.resolve().name if path.is_dir() else path.name)
    repository = Repository.around(folder)
    data_path = repository.path_to(path) if repository.keeps(path) else f"data/{name.lstrip('.-')}"
    decisions = dict(params.get("decisions", {}))
    fitted = {name: own["model"] for name, own in decisions.items() if "model" in own}
    for name, model in fitted.items():
        decisions[name] = decisions[name] | {
            "model": model | {"path": repository.path_to(model["path"])}
        }

    fits = prepared.intake.people <= limits.PEOPLE.most
    can_learn = fits and bool(features) and _has_both_outcomes(prepared, study)
    trains = can_learn and not study.decisions
    given = [f"  {name}: {flow(d)}" for name, d in decisions.items()]
    models = [
        f"  {line}" if trains else f"  # {line.removeprefix('# ')}"
        for line in (MODELS.splitlines() if can_learn else ())
    ]
    lines = [
        "# What this study measures. Edit it, then run `dvc repro`.",
        f"seed: {study.seed}\n",
        *([f"about: {flow(params['about'])}\n"] if "about" in params else ()),
        *_data(data_path, params["data"], prepared, columns),
        "\n# A model or a mitigation is measured on the held-out people; a record, on everyone.",
        "decisions:" if given or trains else "decisions: {}",
        *given,
        *models,
        *([f"systems: {flow(params['systems'])}"] if study.systems else []),
        "",
        CAUSAL.format(
            protected=flow([c for c in study.data.protected if c not in study.data.probable]),
            features=flow(features),
            controls=flow(list(study.data.controls)),
        ),
        GATES.format(subject="baseline" if trains else study.subjects[-1]),
    ]
    notes = [
        f"{c.name!r} is not among the features: {c.fault or c.about}."
        for c in columns
        if not c.usable
    ]
    notes += [
        f"{c.name!r} has {listing(c.missing)} among its numbers. To keep it as a feature, "
        "`data.missing` reads that as blank."
        for c in columns
        if c.usable and c.missing
    ]
    if whole := [column.name for column in columns if column.may_hold_codes]:
        notes.append(
            f"Read as quantities: {listing(whole)}. List any that are codes in `data.categorical`."
        )
    return Draft("\n".join(lines), data_path, path, tuple(fitted)), [*prepared.intake.notes, *notes]


def _has_both_outcomes(prepared: Prepared, study: Study) -> bool:
    if not study.data.outcome or study.data.outcome.scale == "amount":
        return False
    return bool(np.isin([0, 1], prepared.people.labels[~prepared.held_out]).all())


def _data(
    path: str, given: Mapping[str, Any], prepared: Prepared, columns: list[SurveyedColumn]
) -> Iterator[str]:
    yield from ("data:", f"  path: {flow(path)}")
    for key, value in given.items():
        if key not in ("protected", "categorical", "missing"):
            yield f"  {key}: {flow(value)}"
    if missing := declared_blanks(given, columns):
        yield f"  missing: {flow(missing)}  # values that mean blank"
    yield "  protected:  # every other group is compared with the reference"
    for name, rule in given["protected"].items():
        groups = prepared.people.groups.get(name) or prepared.people.probabilities[name]
        chosen = {**rule, "reference": groups.labels[groups.reference]}
        yield f"    {flow(name)}: {flow(chosen)}  # {len(groups.labels)} groups"
    yield "  # What models see. Take out whatever is known only after the outcome."
    yield "  features:" if any(column.usable for column in columns) else "  features: []"
    for column in columns:
        about = column.about if column.usable else f"left out: {column.about}"
        yield f"    {'' if column.usable else '# '}- {flow(column.name)}  # {about}"
    codes = dict.fromkeys(
        [*given.get("categorical", ()), *(c.name for c in columns if c.holds_codes)]
    )
    yield f"  categorical: {flow(list(codes))}  # columns whose numbers are codes, not quantities"
    if "holdout" not in given:
        yield "  holdout: 0.3  # the share of people that models do not train on"


def flow(value: object) -> str:
    """A value as one line of YAML. Text is quoted unless it is plainly a word."""
    match value:
        case dict():
            return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}"
        case list():
            return f"[{', '.join(map(flow, value))}]"
        case str() if _is_plain(value):
            return value
        case float() if value.is_integer():
            return str(int(value))
    # JSON would escape a rare letter as two surrogates, which YAML does not join again.
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in text)


def _is_plain(text: str) -> bool:
    special = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
    return bool(re.fullmatch(r"[A-Za-z][\w./-]*", text)) and text.lower() not in special
