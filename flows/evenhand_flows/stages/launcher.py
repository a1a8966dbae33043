"""Start stages quickly, and never let one outlive its run.

A stage that DVC starts pays for its imports, and lives on if DVC is killed. Here one process
(`forker.py`) imports the heavy libraries once, and forks for each stage.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from evenhand.host import ONE_THREAD, QUIET
from evenhand_flows.errors import RunError


class Launcher:
    _ahead: ClassVar[list["Launcher"]] = []

    def __init__(self) -> None:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        self._environment = os.environ | QUIET | ONE_THREAD | {"PATH": path}
        self._lifelines: list[socket.socket] = []
        self._mutex = threading.Lock()
        self._closed = False
        self._start()

    @classmethod
    def start_ahead(cls) -> None:
        """Let the forker do its imports while this process imports Prefect."""
        cls._ahead.append(cls())

    @classmethod
    def take(cls) -> "Launcher":
        return cls._ahead.pop() if cls._ahead else cls()

    def run(
        self, command: str, folder: Path, variables: Mapping[str, str], say: Callable[[str], object]
    ) -> int:
        """Run a command, pass on each line that it prints, and give its exit code."""
        lifeline, far_end = socket.socketpair()
        reading, writing = os.pipe()
        with lifeline, os.fdopen(reading, errors="replace") as output:
            with self._mutex, far_end, os.fdopen(writing, "w"):
                self._refuse_if_closed()
                if self._forker.poll() is not None:
                    self._start()
                self._lifelines.append(lifeline)
                socket.send_fds(self._requests, [b"."], [far_end.fileno(), writing])
            request = {"command": command, "folder": str(folder), "variables": variables}
            lifeline.sendall(json.dumps(request).encode() + b"\n")
            for line in output:
                say(line.rstrip("\n"))
            code = lifeline.recv(16)
        self._refuse_if_closed()
        return int(code or -signal.SIGKILL)

    def close(self) -> None:
        """End every stage that is still running."""
        with self._mutex:
            self._closed = True
            for lifeline in self._lifelines:
                with suppress(OSError):
                    lifeline.shutdown(socket.SHUT_RDWR)
            self._requests.close()
            self._forker.kill()
            self._forker.wait()

    def _start(self) -> None:
        self._requests, far_end = socket.socketpair()
        with far_end:
            self._forker = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.forker"],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=self._environment,
                start_new_session=True,
            )

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise RunError("the run was stopped")
