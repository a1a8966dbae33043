"""`evenhand serve` and a work pool, with a real server, schedule and browser."""

import json
import shutil
import signal
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from evenhand import read_params
from evenhand.scaffold.deployments import deployments
from tests.flows.rig import PATIENCE, Server, listening, table, until

pytestmark = pytest.mark.xdist_group("flows")

RUN = "evenhand-isolated-run"
MARKUP = "<b>b</b> | [link](/x) *star*"


@contextmanager
def signed_in(server):
    """A page of the UI, in a browser that can reach nothing else."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(base_url=server.address)
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        page.route(lambda url: not url.startswith(f"{server.address}/"), lambda r: r.abort())
        page.goto("/")
        page.fill("input[type=password]", server.password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/dashboard*")
        yield page
        browser.close()


@pytest.fixture
def inbox(server):
    """What a webhook on this machine receives when a gate fails, by the manual's automation."""
    received = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        kind = {"block_type_id": {"any_": [server.get("block_types/slug/custom-webhook")["id"]]}}
        (schema,) = server.find("block_schemas", block_schemas=kind)
        url = f"http://127.0.0.1:{webhook.server_port}/"
        block = {
            "name": "inbox",
            "block_type_id": schema["block_type_id"],
            "block_schema_id": schema["id"],
            "data": {"name": "inbox", "url": url, "json_data": {"text": "{{body}}"}},
        }
        action = {
            "type": "send-notification",
            "block_document_id": server.ask("block_documents/", block)
            .raise_for_status()
            .json()["id"],
            "body": "{{ event.resource.name }}: {{ event.payload.gates }}",
        }
        trigger = {"type": "event", "posture": "Reactive", "expect": ["evenhand.gate.failed"]}
        alert = {"name": "alert", "trigger": trigger, "actions": [action]}
        automation = server.ask("automations/", alert).raise_for_status().json()["id"]
        yield received
        server.ask(f"automations/{automation}", method="DELETE")
        webhook.shutdown()


def test_a_request_without_the_password_or_from_another_origin_is_refused(server):
    url, elsewhere = f"{server.address}/api/flows/filter", "http://elsewhere.invalid"
    for auth in (None, ("evenhand", "guess")):
        assert httpx.post(url, auth=auth, trust_env=False, timeout=PATIENCE).status_code == 401
    assert server.ask("flows/filter", origin=server.address).status_code == 200
    for headers in ({"origin": elsewhere}, {"origin": "null"}, {"host": "elsewhere.invalid"}):
        for method in ("POST", "OPTIONS"):
            answer = server.ask("flows/filter", method=method, **headers)
            assert answer.status_code == 403 and "access-control-allow-origin" not in answer.headers
    events = f"{server.address.replace('http', 'ws')}/api/events/out"
    options = {"subprotocols": ["prefect"], "proxy": None, "open_timeout": PATIENCE}
    with connect(events, origin=server.address, **options) as own:
        assert own.response.status_code == 101
    with pytest.raises(InvalidStatus), connect(events, origin=elsewhere, **options):
        pass
    assert listening(server.process.family()) == {"127.0.0.1"}
    assert server.password_file.stat().st_mode & 0o077 == 0 and len(server.password) > 30
    assert server.password not in server.process.output
    assert server.get("admin/settings")["server"]["analytics_enabled"] is False


def test_overrides_are_typed_and_never_reach_a_shell(server):
    study = server.study
    assert server.trigger(f"{RUN}/served", overrides={"seed": "many"}).status_code == 409
    name = f"x; touch {study.desk / 'ran'}"
    injected = json.dumps({name: {"column": "offer", "favorable": "yes"}})
    refused = server.trigger(f"{RUN}/served", overrides={"other": [f"decisions={injected}"]})
    state = server.final_state(refused.json()["id"])
    assert state["type"] == "FAILED" and f"decisions.{name}" in state["message"]
    assert not (study.desk / "ran").exists() and not study.recorded()


def test_a_schedule_fires_on_changed_data_and_the_artifacts_show_it(new_study, server, inbox):
    edges = [["group", "education"], ["education", "hours"], ["hours", "hired"]]
    study = new_study(
        "scheduled",
        server,
        causal={
            "tiers": [["group"], ["education"], ["hours"]],
            "explaining": ["hours"],
            "discovery": {"use": "expert", "edges": edges},
            "estimator": {"use": "regression"},
        },
        similarities={"merit": {"use": "weighted", "weights": {"hours": 0.02}}},
        systems={"either": {"any_of": ["own", "live"], "similarity": "merit"}},
        gates={"floor": {"subject": "live", "measure": "disparate_impact", "min": 0.3}},
    )
    old = table(3000).replace({"group": {"b": MARKUP}})
    old.to_csv(study.folder / "data.csv", index=False)
    study.run("evenhand", "run")
    new = old.assign(offer=old.offer.mask((old.group == MARKUP) & (old.age > 25), "no"))
    new.to_csv(study.folder / "data.csv", index=False)

    serve = study.start("evenhand", "serve", "--interval", "10")
    serve.says(f"Serving {RUN}/scheduled, which runs every 10 s")
    deployment = server.get(f"deployments/name/{RUN}/scheduled")["id"]
    serve.until(lambda: len(study.fits()) == 2, "the scheduled run")
    server.ask(f"deployments/{deployment}/pause_deployment").raise_for_status()
    flow_run = serve.until(lambda: study.history.runs[1:], "its record")[0].flow_run
    state = server.final_state(flow_run)
    serve.signal(signal.SIGTERM)
    assert server.get(f"flow_runs/{flow_run}")["auto_scheduled"]
    assert state["type"] == "FAILED" and "these gates did not pass: floor" in state["message"]
    found = json.loads(server.artifacts(flow_run)["gates"]["data"])[0]["found"]
    assert f"disparate_impact of live ≥ 0.3; {found}" in state["message"] and "[0.0" in found
    assert study.recorded()[1] == study.expected(new, study.params)

    artifacts = server.artifacts(flow_run)
    data = {key: artifact["data"] for key, artifact in artifacts.items()}
    assert [gate["status"] for gate in json.loads(data["gates"])] == ["fail"]
    assert {row["subject"] for row in json.loads(data["comparison"])} >= {"own", "live", "either"}
    assert "either" in data["composition"]
    for picture, word in (("graph", b"education"), ("effects", b"either")):
        assert word in server.page(data[picture]).content
    run = study.history.runs[1]
    assert run.tag in data["version"] and study.history.report(run).name in data["version"]

    report = data["report"].partition("(")[2].removesuffix(")")
    assert server.page(report).content == study.history.report(run).read_bytes()
    for path in (report, data["graph"]):
        assert server.page(path, signed_in=False).status_code == 401
    assert server.page(report.rpartition("/")[0] + "/%2E%2E/id").status_code == 404
    (note,) = until(lambda: inbox, "the notification")
    assert note["text"].startswith("scheduled: {'floor': 'fail: disparate_impact of live ≥ 0.3")
    (alarm,) = until(lambda: server.events("evenhand.measures.moved", study), "the event")
    assert alarm["payload"]["measures"][0]["measure"] == "disparate_impact"
    assert {row["subject"] for row in alarm["payload"]["measures"]} == {"live"}

    with signed_in(server) as page:
        page.goto(f"/v2/artifacts/artifact/{artifacts['changes']['id']}")
        expect(page.get_by_test_id("markdown-display")).to_contain_text("What changed: the data.")
        moved = page.get_by_role("row").filter(has_text=f"livegroup = {MARKUP}disparate_impact")
        expect(moved).to_contain_text("moved")
        assert moved.locator("b, a, em").count() == 0
        expect(page.get_by_role("row").nth(1)).to_contain_text("disparate_impact")
        for picture in ("graph", "effects"):
            page.goto(f"/v2/artifacts/artifact/{artifacts[picture]['id']}")
            image = page.get_by_alt_text("artifact-image")
            expect(image).to_have_js_property("complete", True)
            assert 0.75 < image.evaluate("image => image.width / image.naturalWidth") < 1.5
            expect(page.locator("a[href^='data:']")).to_have_count(0)
        page.goto(f"/v2/artifacts/artifact/{artifacts['report']['id']}")
        page.get_by_role("link", name="Open the report").click()
        expect(page.locator("body")).to_contain_text("floor")
        assert page.url == server.address + report


def test_a_study_in_a_folder_of_the_same_name_gets_its_own_deployments(new_study, server):
    first = server.get(f"deployments/name/{RUN}/served")
    twin = new_study("served", server)
    serve = twin.start("evenhand", "serve", "--cron", "0 2 1 1 *")
    name = serve.says(rf"Serving {RUN}/(served-\w+), which runs at '0 2 1 1 \*' UTC")[1]
    serve.until(lambda: server.get(f"deployments/name/{RUN}/{name}")["last_polled"], "its poll")
    serve.signal(signal.SIGTERM)
    now = server.get(f"deployments/name/{RUN}/served")
    assert server.get(f"deployments/name/{RUN}/{name}")["id"] != first["id"] == now["id"]
    assert not now["schedules"] and not now["paused"]
    assert server.get(f"deployments/name/{RUN}/{name}")["paused"]

    # The next start resumes what stopping paused, and leaves what the user paused.
    again = twin.start("evenhand", "serve", "--cron", "0 2 1 1 *")
    again.says("Ctrl-C")
    own = server.get(f"deployments/name/{RUN}/{name}")
    assert not own["paused"]
    server.ask(f"deployments/{own['id']}/pause_deployment").raise_for_status()
    again.signal(signal.SIGINT)
    again = twin.start("evenhand", "serve", "--cron", "0 3 1 1 *")
    again.says(f"Serving {RUN}/{name}, which is paused")
    assert server.get(f"deployments/{own['id']}")["paused"]
    assert not server.get(f"deployments/name/evenhand-sweep/{name}")["paused"]
    again.signal(signal.SIGTERM)
    refusal = twin.run("evenhand", "serve", "--name", "served", code=2)
    assert "another study is served as 'served'" in refusal


def test_killing_serve_ends_its_runs_and_the_next_serve_carries_on(new_study, tmp_path):
    gates = {"few": {"subject": "live", "measure": "selection_rate", "max": 0.01}}
    study, name = new_study("restarted"), f"{RUN}/restarted"
    study.env["PREFECT_HOME"] = str(tmp_path / "prefect")
    serve = ("evenhand", "serve", "--interval", "86400", "--port")
    own = Server(study.start(*serve, "0"))
    assert "temporary" not in study.run("evenhand", "run")  # it finds this server by itself
    before = study.recorded()

    # In the UI: a schedule that is on, and one that is off. And a day and a half goes by.
    deployment = own.get(f"deployments/name/{name}")
    path, (daily,) = f"deployments/{deployment['id']}/schedules", deployment["schedules"]
    added = [{"schedule": {"cron": f"0 {hour} 1 1 *"}, "active": hour == 2} for hour in (2, 3)]
    own.ask(path, added).raise_for_status()
    anchor = datetime.now(UTC) - timedelta(hours=36)
    timing = daily["schedule"] | {"anchor_date": anchor.isoformat()}
    own.ask(f"{path}/{daily['id']}", {"schedule": timing}, "PATCH").raise_for_status()

    def schedules():
        return {json.dumps([s["schedule"], s["active"]]) for s in own.get(path)}

    planned = schedules()
    (study.desk / "hold").touch()
    other = ["decisions.live.favorable=no", f"gates={json.dumps(gates)}"]
    overrides = {"seed": 5, "holdout": 0.4, "other": other}
    killed = own.trigger(name, "board-meeting", overrides=overrides).json()["id"]
    own.process.until(lambda: len(study.fits()) == 2, "a fit")
    assert study.fits()[1] in [process.pid for process in own.process.family()]
    until(lambda: "decide@own" in own.unfinished_tasks(killed), "its task")
    unborn = own.trigger(name).json()["id"]
    until(lambda: own.get(f"flow_runs/{unborn}")["state_type"] != "SCHEDULED", "its submission")
    own.process.freeze()
    own.set_state(killed, "CANCELLING")
    own.process.signal(signal.SIGKILL)
    study.release()
    assert study.recorded() == before

    own = Server(study.start(*serve, own.address.rpartition(":")[2]))
    states = [own.get(f"flow_runs/{run}")["state_type"] for run in (killed, unborn)]
    assert states == ["CANCELLED", "CRASHED"] and not own.unfinished_tasks(killed)
    assert schedules() == planned and len(planned) == 3
    said = own.process.says(r"which runs (.+) \(switched off in the UI: at '0 3 1 1 \*' UTC\)")
    assert set(said[1].split(" and ")) == {"every 86400 s", "at '0 2 1 1 *' UTC"}
    missed = own.process.until(lambda: study.history.runs[1:], "the run that was missed")[0]
    due = f"{anchor + timedelta(days=1):%Y-%m-%d %H:%M:%S}"
    assert own.get(f"flow_runs/{missed.flow_run}")["name"] == f"restarted {due} UTC"

    earlier = {
        "key": "restarted-what-if-gates",
        "type": "table",
        "data": "[]",
        "flow_run_id": killed,
    }
    own.ask("artifacts/", earlier).raise_for_status()
    own.set_state(killed, "SCHEDULED", name="AwaitingRetry")
    assert "these gates did not pass: few" in own.final_state(killed)["message"]
    params = study.params | {"seed": 5}
    params["data"]["holdout"], params["decisions"]["live"]["favorable"] = 0.4, "no"
    assert study.recorded() == [*before, *before, study.expected(table(), params)]
    assert own.get(f"flow_runs/{killed}")["name"] == "board-meeting"
    artifacts = own.artifacts(killed)
    assert "few" in artifacts["what-if-gates"]["data"]
    assert all(key.startswith("what-if-") for key in artifacts)
    until(lambda: own.events("evenhand.what-if.gate.failed", study), "the what-if's event")
    assert not own.events("evenhand.gate.failed", study)
    own.process.signal(signal.SIGINT)
    assert "Traceback" not in own.process.output


def test_prefect_yaml_deploys_to_a_work_pool(new_study, server, tmp_path):
    study = new_study("pooled", server, decisions={})
    (study.folder / "prefect.yaml").write_text(deployments(study.folder))
    name = read_params(study.folder / "prefect.yaml")["deployments"][0]["name"]
    assert name.startswith("pooled-") and name not in deployments(tmp_path / "other" / "pooled")
    start = ("prefect", "worker", "start", "--pool", "evenhand", "--type", "process")
    worker = study.start(*start, "--install-policy", "never", cwd=tmp_path)
    worker.until(lambda: server.ask("work_pools/evenhand", method="GET").is_success, "the pool")
    study.run("prefect", "--no-prompt", "deploy", "--all")
    state = server.final_state(server.trigger(f"{RUN}/{name}").json()["id"])
    assert state["type"] == "COMPLETED", worker.output
    assert study.recorded()[0] == study.expected(table(), study.params)
