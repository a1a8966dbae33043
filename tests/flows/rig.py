"""Studies, processes and a Prefect server for the tests of the flows. Nothing here is a mock."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx
import psutil

import evenhand
from evenhand.host import as_csv
from evenhand.testing import sample_table
from evenhand_flows.history.runs import History
from evenhand_flows.home import Home
from tests.support import make_study, run

PATIENCE = 600
HTTP = httpx.Client(timeout=PATIENCE, trust_env=False, limits=httpx.Limits(keepalive_expiry=0))
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
PLUGIN = Path(__file__).with_name("desk_model.py")


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return value


def table(rows=600, seed=0):
    frame = sample_table(rows, seed).dropna()
    return frame.assign(offer=frame.education.map({"degree": "yes", "school": "no"}))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def listening(processes):
    """The addresses on which these processes listen."""
    sockets = (c for p in processes if not is_gone(p) for c in p.net_connections("inet"))
    return {c.laddr.ip for c in sockets if c.status == psutil.CONN_LISTEN}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def heed_the_terminal():
    """A background job ignores Ctrl-C, and `nohup` a hang-up. So would their children."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Process:
    """A command in the background, with its output in a file."""

    def __init__(self, command, cwd, env, logs):
        self._log = logs / f"{uuid4().hex}.log"
        with self._log.open("w") as log:
            self._popen = subprocess.Popen(
                list(map(str, command)),
                cwd=cwd,
                env=os.environ | env,
                stdout=log,
                stderr=log,
                preexec_fn=heed_the_terminal,
            )
        self._known = {psutil.Process(self._popen.pid)}

    @property
    def output(self):
        return self._log.read_text()

    def family(self):
        """The process, and every descendant that it has been seen with."""
        for process in list(self._known):
            with suppress(psutil.NoSuchProcess):
                self._known.update(process.children(recursive=True))
        return self._known

    def until(self, condition, what):
        def met():
            ended = self._popen.poll() is not None
            value = condition()
            assert value or not ended, f"it ended before {what}:\n{self.output}"
            return value

        return until(met, what)

    def says(self, pattern):
        return self.until(lambda: re.search(pattern, self.output), repr(pattern))

    def ends(self, code=0):
        assert self._popen.wait(PATIENCE) == code, self.output
        return self.output

    def freeze(self):
        self._popen.send_signal(signal.SIGSTOP)

    def signal(self, number):
        """Signal this process alone, and see that all its descendants end by themselves."""
        family = self.family()
        self._popen.send_signal(number)
        self._popen.wait(PATIENCE)
        until(lambda: all(map(is_gone, family)), "its descendants to end")

    def clear(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._popen.wait()


class Study:
    """A small study whose model is its own plugin."""

    def __init__(self, place, env, name="study", **params):
        self.folder, self.desk, self.env = place / name, place / "desk", env
        self._processes = []
        self.desk.mkdir(exist_ok=True)
        data = {
            "outcome": {"column": "hired", "favorable": "yes"},
            "protected": {"group": {"reference": "a"}},
            "features": ["hours"],
        }
        decisions = {"own": self.decision(), "live": {"column": "offer", "favorable": "yes"}}
        (self.folder / "plugins").mkdir(parents=True)
        shutil.copy(PLUGIN, self.folder / "plugins")
        make_study(self.folder, table(), {"data": data, "decisions": decisions} | params)

    def decision(self, label="plain"):
        return {"model": {"use": "desk", "desk": str(self.desk), "label": label}}

    def run(self, *command, code=0):
        return run(*command, cwd=self.folder, code=code, env=self.env)

    def start(self, *command, cwd=None, **env):
        self._processes.append(Process(command, cwd or self.folder, self.env | env, self.desk))
        return self._processes[-1]

    def held(self, *command):
        """Start a command, and wait until it is in the middle of fitting."""
        before = len(self.fits())
        (self.desk / "hold").touch()
        process = self.start(*command)
        process.until(lambda: len(self.fits()) > before, "a fit")
        return process

    def release(self):
        (self.desk / "hold").unlink()

    def fits(self, label="*"):
        """The process id of each fit that has begun, oldest first."""
        marks = sorted(self.desk.glob(f"fit {label} *"), key=lambda mark: mark.stat().st_mtime_ns)
        return [int(mark.name.split()[2]) for mark in marks]

    @property
    def params(self):
        return evenhand.read_params(self.folder / "params.yaml")

    @property
    def history(self):
        return History(Home(self.folder))

    def recorded(self):
        """Each recorded run's measures.csv."""
        history = self.history
        return history.measures(history.runs)

    def expected(self, frame, params):
        """The measures.csv of these inputs, worked out with neither DVC nor Prefect."""
        params = json.loads(json.dumps(params).replace(str(self.desk), str(self.desk / "aside")))
        (self.desk / "aside").mkdir(exist_ok=True)
        return as_csv(evenhand.audit(frame, params, self.folder / "plugins").measures)

    def clear(self):
        for process in self._processes:
            process.clear()


class Server:
    """The Prefect server that an `evenhand serve` has started."""

    def __init__(self, process):
        self.process = process
        self.address = process.says(r"Prefect: (\S+)\n")[1]
        self.password_file = Path(process.says(r"Password: in (.+)\n")[1])
        self.password = self.password_file.read_text().strip()
        self.env = {
            "PREFECT_API_URL": f"{self.address}/api",
            "PREFECT_API_AUTH_STRING": self.password,
        }

    def ask(self, path, body=None, method="POST", **headers):
        """Ask again while the database is busy, as Prefect's own client does."""
        url, auth = f"{self.address}/api/{path}", tuple(self.password.split(":"))

        def answered():
            answer = HTTP.request(method, url, json=body, headers=headers, auth=auth)
            return answer if answer.status_code != 503 else None

        return until(answered, path)

    def get(self, path):
        return self.ask(path, method="GET").raise_for_status().json()

    def find(self, kind, **filters):
        return self.ask(f"{kind}/filter", filters).raise_for_status().json()

    def flow_runs(self, study):
        named = {"name": {"like_": study.folder.name}}
        return self.find("flow_runs", flow_runs=named, sort="START_TIME_ASC")

    def of_run(self, kind, flow_run):
        return self.find(kind, flow_runs={"id": {"any_": [flow_run]}})

    def artifacts(self, flow_run):
        found = self.find("artifacts", artifacts={"flow_run_id": {"any_": [flow_run]}})
        found = [artifact for artifact in found if artifact["type"]]
        keyed = {a["key"].partition("-")[2] if a["key"] else a["type"]: a for a in found}
        assert len(keyed) == len(found), "an artifact is there twice"
        return keyed

    def page(self, path, signed_in=True):
        auth = tuple(self.password.split(":")) if signed_in else None
        return httpx.get(self.address + path, auth=auth, trust_env=False, timeout=PATIENCE)

    def events(self, name, study):
        resource = {"id": [f"evenhand.study.{study.folder.name}"]}
        return self.find("events", filter={"event": {"name": [name]}, "resource": resource})[
            "events"
        ]

    def trigger(self, deployment, name=None, **parameters):
        chosen = self.get(f"deployments/name/{deployment}")["id"]
        body = {"parameters": parameters} | ({"name": name} if name else {})
        return self.ask(f"deployments/{chosen}/create_flow_run", body)

    def set_state(self, flow_run, kind, **state):
        """As the UI's buttons do."""
        body = {"state": {"type": kind, **state}, "force": kind == "SCHEDULED"}
        self.ask(f"flow_runs/{flow_run}/set_state", body).raise_for_status()

    def unfinished_tasks(self, flow_run):
        return [
            t["name"] for t in self.of_run("task_runs", flow_run) if t["state_type"] not in FINAL
        ]

    def final_state(self, flow_run):
        def ended():
            state = self.get(f"flow_runs/{flow_run}")["state"]
            return state if state["type"] in FINAL else None

        return until(ended, "the flow run to end")
