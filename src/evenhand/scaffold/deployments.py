"""A new study's `prefect.yaml`."""

import re
import secrets
from pathlib import Path

TEMPLATE_NAME = "evenhand-adult"


def deployments(folder: Path) -> str:
    """Their names are the study's alone, since a server keeps one deployment of each name."""
    words = re.findall(r"[a-z0-9]+", folder.resolve().name.lower()) or ["study"]
    template = Path(__file__).with_name("prefect.yaml").read_text(encoding="utf-8")
    return template.replace(TEMPLATE_NAME, "-".join([*words, secrets.token_hex(3)]))
