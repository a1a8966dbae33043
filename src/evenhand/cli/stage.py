"""Run one stage of the study in this folder. `dvc repro` does this for you, in the right order."""

from argparse import ArgumentParser, Namespace

from evenhand.runtime.process import GATE_FAILED

STAGES = ("resolve", "prepare", "discover", "decide", "compose", "measure", "report", "gate")


def configure(parser: ArgumentParser) -> None:
    stages = parser.add_subparsers(dest="stage", required=True)
    parsers = {stage: stages.add_parser(stage) for stage in STAGES}
    parsers["decide"].add_argument("decision")


def run(arguments: Namespace) -> int:
    from evenhand.pipeline import resolve, stages

    match arguments.stage:
        case "resolve":
            resolve.resolve()
        case "decide":
            stages.decide(arguments.decision)
        case "gate":
            return 0 if stages.gate() else GATE_FAILED
        case stage:
            getattr(stages, stage)()
    return 0
