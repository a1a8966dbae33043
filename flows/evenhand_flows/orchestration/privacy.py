"""Keep out of Prefect's database the errors that may quote the table."""

import re

from prefect.runtime import flow_run

from evenhand_flows.home import Home
from evenhand_flows.orchestration.connection import page_address


def set_aside(home: Home, name: str, reason: str) -> str:
    """Save the reason in the study, and give a sentence that says where it is."""
    file = home.pages / f"{flow_run.id}-{re.sub(r'[^a-zA-Z0-9]', '-', name)}.txt"
    file.touch(0o600)
    file.write_text(f"{reason}\n", encoding="utf-8", errors="backslashreplace")
    address = page_address(home, file)
    served = f", and at {address} on this server" if address else ""
    return f"The reason may quote the table, so it is kept in {file}{served}"
