"""What a run says goes to Prefect's UI. A command also prints it, without Prefect's own chatter."""

import logging

from prefect.logging import get_run_logger

from evenhand.host import printable
from evenhand_flows.orchestration.prefect_internals import quieten_workers

OWN = "evenhand"


def say(message: str) -> None:
    get_run_logger().info("%s", printable(message), extra={OWN: True})


def print_plainly() -> None:
    console = logging.StreamHandler()
    console.addFilter(lambda record: hasattr(record, OWN))
    for name in ("prefect.flow_runs", "prefect.task_runs"):
        logger = logging.getLogger(name)
        logger.addHandler(console)
        logger.propagate = False
    quieten_workers()
