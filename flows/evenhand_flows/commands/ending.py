"""The exit codes of the flows' own failures."""

import sys
from collections.abc import Callable

from evenhand import StudyError
from evenhand.host import BAD_INPUT, GATE_FAILED, printable
from evenhand_flows.errors import GateError, PrivateError, RunError

FAILED = 1


def exit_code(work: Callable[[], object]) -> int:
    try:
        work()
    except PrivateError as error:  # the terminal is the user's own
        bad_input = isinstance(error, StudyError)
        message = error.reason if bad_input else f"{error}\n{error.reason}"
        print(f"error: {printable(message)}", file=sys.stderr)
        return BAD_INPUT if bad_input else FAILED
    except RunError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return GATE_FAILED if isinstance(error, GateError) else FAILED
    return 0
