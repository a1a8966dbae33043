"""Print a decision of the study in this folder as a JSON table of thresholds by group.

A service with no Python can then apply it. A decision that is more than that is refused.

example:
  evenhand thresholds reject-option > thresholds.json
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="DECISION", help="a decision in params.yaml")


def run(arguments: Namespace) -> int:
    from evenhand.pipeline.saved import load_policy
    from evenhand.runtime.files import as_json

    print(as_json(load_policy(arguments.subject).thresholds()), end="")
    return 0
