"""A study's own plugin, which a test can watch, hold up and break through a folder: its desk."""

import os
import signal
import time
from pathlib import Path
from uuid import uuid4

from evenhand import InputFile, Model, hookimpl


class Desk(Model):
    """Favours long hours, above a cut that depends on the seed."""

    name = "desk"
    desk: str
    label: str = "plain"
    shift: InputFile | None = None

    def fit(self, features, outcome, weight, rng):
        desk = Path(self.desk)
        print(f"fitting {self.label} with {os.environ.get('EVENHAND_THREADS')} threads")
        (desk / f"fit {self.label} {os.getpid()} {uuid4().hex}").touch()
        while (desk / "hold").exists() or (desk / f"hold {self.label}").exists():
            time.sleep(0.1)
        if (desk / f"raise {self.label}").exists():
            raise ArithmeticError("the desk is broken")
        if (desk / f"die {self.label}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        cut = features["hours"].median() + rng.normal(0, 2)
        cut += float(self.shift.path.read_text()) if self.shift else 0
        return lambda frame: (frame["hours"] > cut).to_numpy(float)


@hookimpl
def evenhand_models():
    return [Desk]
