"""The flows, and the server that they report to. Nothing outside this package imports Prefect."""

import logging
import os

from evenhand import StudyError
from evenhand.host import QUIET
from evenhand_flows.errors import RunError

os.environ.update(QUIET)  # before any module of this package imports Prefect


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], StudyError | RunError):
        record.exc_info = None
    return True


for _name in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_without_traceback)
