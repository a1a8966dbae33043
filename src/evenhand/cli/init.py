"""Start a study in a folder, with git and DVC set up: an example, or one of your own table.

examples:
  evenhand init study --example adult
  evenhand init study --data loans.csv --outcome repaid=yes --protected sex=Male
  evenhand init audit --data loans.csv --outcome repaid=1 --protected sex \\
    --model model.joblib --holdout split=test
"""

import shlex
import shutil
import sysconfig
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from evenhand.cli.table_flags import add_table_flags, flag_of, split_of, table_params
from evenhand.model.errors import StudyError, naming_flags
from evenhand.runtime.process import printable
from evenhand.scaffold.example import example, example_names
from evenhand.scaffold.folder import create_study


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the study goes")
    parser.add_argument("--example", metavar="NAME", help=f"one of {', '.join(example_names())}")
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FILE",
        help="your table; it is copied unless it is in a repository",
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="your fitted model, from joblib")
    parser.add_argument(
        "--model-favorable", metavar="CLASS", help="the model's class that is good for a person"
    )
    parser.add_argument(
        "--holdout",
        action="append",
        metavar="COL=VALUE",
        help="your test rows: a value, or FROM..TO",
    )
    parser.add_argument(
        "--unseen", action="store_true", help="the model has seen none of the table"
    )
    add_table_flags(parser)


def run(arguments: Namespace) -> int:
    notes: list[str] = []
    if arguments.example:
        _refuse_table_flags(arguments)
        draft = example(arguments.example, arguments.data)
    elif arguments.data:
        from evenhand.scaffold.own import own_study

        with naming_flags(_flag_of):
            draft, notes = own_study(arguments.data, _own_params(arguments), arguments.folder)
    else:
        raise StudyError(f"give --data FILE, or --example with one of {', '.join(example_names())}")
    notes += create_study(arguments.folder, draft)
    lines = [
        *notes,
        f"Started a study. Its settings are in {arguments.folder / 'params.yaml'}. Next:",
        *(f"  {step}" for step in _next_steps(arguments.folder)),
        "The report will be results/report.html.",
    ]
    if not arguments.example:
        lines.append("To learn where a gap comes from, fill in `causal.tiers` in params.yaml.")
    print(printable("\n".join(lines)))
    return 0


def _own_params(arguments: Namespace) -> dict[str, Any]:
    from evenhand.scaffold.own_model import with_model

    params = table_params(arguments)
    if arguments.holdout:
        params["data"]["holdout"] = split_of(arguments.holdout)
    if arguments.model and not (arguments.holdout or arguments.unseen):
        raise StudyError("say which rows it was not trained on: --holdout or --unseen", "--model")
    if arguments.model:
        return with_model(params, arguments.model, arguments.unseen, arguments.model_favorable)
    if arguments.unseen or arguments.model_favorable:
        raise StudyError("--unseen and --model-favorable go with --model")
    return params


def _flag_of(key: str) -> str | None:
    from evenhand.scaffold.own_model import NAME

    if key.split(".")[:2] == ["decisions", NAME]:
        return "--model-favorable" if key.endswith(".model.favorable") else "--model"
    return flag_of(key)


def _refuse_table_flags(arguments: Namespace) -> None:
    configure(flags := ArgumentParser())
    for name, default in vars(flags.parse_args(["."])).items():
        if name not in ("folder", "example", "data") and vars(arguments)[name] != default:
            flag = name.replace("_", "-")
            raise StudyError(f"--{flag} does not go with --example. Edit its params.yaml instead")


def _next_steps(folder: Path) -> list[str]:
    """The stages call `evenhand`, so this installation's commands must come first on PATH."""
    steps = [] if folder.samefile(".") else [f"cd {shlex.quote(str(folder))}"]
    scripts = Path(sysconfig.get_path("scripts"))
    found = [shutil.which(command) for command in ("evenhand", "dvc")]
    if not all(path and Path(path).resolve().parent == scripts.resolve() for path in found):
        activate = scripts / "activate"
        export = f'export PATH={shlex.quote(str(scripts))}:"$PATH"'
        steps.insert(0, f"source {shlex.quote(str(activate))}" if activate.exists() else export)
    return [*steps, "dvc repro"]
