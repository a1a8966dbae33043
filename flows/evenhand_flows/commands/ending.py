"""The exit codes of the flows' own failures."""

import sys
from collections.abc import Callable

from evenhand.host import GATE_FAILED, printable
from evenhand_flows.errors import GateError, RunError

FAILED = 1


def exit_code(work: Callable[[], object]) -> int:
    try:
        work()
    except RunError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return GATE_FAILED if isinstance(error, GateError) else FAILED
    return 0
