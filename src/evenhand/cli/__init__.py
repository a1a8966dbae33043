"""The `evenhand` command. A subcommand's module is imported only when it is chosen."""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from evenhand.model.errors import StudyError
from evenhand.plugins.hooks import Command
from evenhand.runtime.process import (
    BAD_INPUT,
    GATE_FAILED,
    INTERRUPTED,
    ONE_THREAD,
    QUIET,
    printable,
)

COMMANDS = (
    Command("audit", "audit one table, with no study", "evenhand.cli.audit"),
    Command("init", "start a study, from your table or an example", "evenhand.cli.init"),
    Command("apply", "score new people with a study's decision or system", "evenhand.cli.apply"),
    Command("thresholds", "print a decision as thresholds by group", "evenhand.cli.thresholds"),
    Command("cases", "list the people behind a finding", "evenhand.cli.cases"),
    Command("plugins", "list the plugins and their options", "evenhand.cli.plugins"),
    Command("schema", "print the JSON Schema of params.yaml", "evenhand.cli.schema"),
    Command("stage", "run one stage; dvc.yaml calls this", "evenhand.cli.stage"),
)
EPILOG = f"""examples:
  evenhand audit hires.csv --decision hired=yes --protected sex --out audit
  evenhand init study --example adult && cd study && dvc repro

exit codes: 0 done, {BAD_INPUT} bad input, {GATE_FAILED} a gate did not pass"""


def start() -> int:
    """`main` as a process. Imports make many lasting objects, which the collector would go over
    again and again, and once more at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    os.environ.update(QUIET | ONE_THREAD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _parser(words[0] if words else "").parse_args(words or ["--help"])
    _show_progress()
    try:
        return int(arguments.run(arguments))
    except (StudyError, OSError) as error:
        if os.environ.get("EVENHAND_DEBUG"):
            raise
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _parser(chosen: str) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "evenhand",
        description="Audit decisions about people.",
        epilog=EPILOG,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=_version(chosen))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    commands = list(COMMANDS)
    if chosen not in (command.name for command in commands):
        from evenhand.plugins.registry import Registry

        commands += Registry().commands()
    for command in commands:
        subparser = subparsers.add_parser(
            command.name, help=command.summary, formatter_class=layout
        )
        if command.name == chosen:
            module = import_module(command.module)
            subparser.description = module.__doc__
            subparser.set_defaults(run=module.run)
            module.configure(subparser)
    return parser


def _version(chosen: str) -> str:
    if chosen != "--version":
        return ""
    from importlib.metadata import version

    return f"evenhand {version('evenhand')}"


def _show_progress() -> None:
    """A long step is announced on a terminal. A log gets only warnings."""
    log = logging.getLogger("evenhand")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
