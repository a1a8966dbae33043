"""Record a finished run as a commit on top of the user's HEAD, under a tag of its own.

The tag is written last and in one step, so a run is either whole or not there.
"""

import hashlib
import json
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand import Results
from evenhand.host import code_fingerprint, sha256
from evenhand_flows.history.movement import refitted_subjects
from evenhand_flows.history.runs import MANIFEST, RECORDED, History, RecordedRun
from evenhand_flows.history.store import ObjectStore, link
from evenhand_flows.home import PARAMS, PLUGINS, RESULTS, Home, input_files
from evenhand_flows.overrides import Changes, describe, with_paths
from evenhand_flows.stages.inputs import digest

if TYPE_CHECKING:
    from evenhand_flows.stages.pipeline import Pipeline


def record(
    history: History, pipeline: "Pipeline", results: Results, changes: Changes, flow_run: str
) -> RecordedRun:
    pipeline.inputs.check_unchanged()
    pipeline.write_lock_file()
    setup, outputs = pipeline.setup_files(), pipeline.output_files()
    home = pipeline.home
    now = datetime.now(UTC)
    run = RecordedRun(
        id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        time=now,
        flow_run=flow_run,
        overrides=changes,
        failed_gates=[verdict.gate for verdict in results.gates if not verdict.passed],
        people=results.measured.intake.people,
        references=results.provenance["references"],
        data_sha256=results.data_hash,
        code=code_fingerprint(results.study, files=False),
        settings=settings_hash(home),
        named_files=sorted({sha256(file.path) for file in input_files(home.study())}),
        versions=results.provenance["versions"],
        inputs={name: digest(file) for name, file in setup.items()} | pipeline.inputs.digests,
        outputs={name: digest(file) for name, file in outputs.items()},
        listings=[name for stage in pipeline.stages.values() for name in stage.listings()],
        refitted=refitted_subjects(results.study),
        gated=[(gate.subject, gate.measure) for gate in results.study.gates.values()],
    )
    files = setup | outputs | pipeline.inputs.files()
    store, cache = history.store, ObjectStore(pipeline.dvc.cache)
    for name, md5 in (run.outputs | run.inputs).items():
        store.add(md5, files[name], cache)
    for md5 in run.listings:
        store.add(md5, cache.path(md5), cache)

    blobs = _blobs(history, run, {PARAMS, *setup})
    commit = history.git.commit(blobs, (PLUGINS, RECORDED), _message(run))
    history.git("update-ref", run.ref, commit, "")
    history.mend_refs()
    link(store.path(run.outputs[f"{RESULTS}/report.html"]), history.report(run))
    return run


def settings_hash(home: Home) -> str:
    params = with_paths(home.params(), home.paths_in_copy(home.study()))
    return hashlib.sha256(json.dumps(params).encode()).hexdigest()


def _blobs(history: History, run: RecordedRun, definition: set[str]) -> dict[str, str]:
    """Git gets the study's definition and results. It gets data only if it tracks it already."""
    git, store = history.git, history.store
    in_git = definition | git.listed() | git.listed("-o", "--exclude-standard", f"{PLUGINS}/*.py")
    blobs = git.plain_blobs(
        {
            f"{RECORDED}/{name}": store.path(md5)
            for name, md5 in run.outputs.items()
            if name.startswith(f"{RESULTS}/")
        }
    )
    texts = {MANIFEST: run.model_dump_json(indent=1)}
    for name, md5 in run.inputs.items():
        if name in in_git:
            blobs[name] = git.blob(name, store.path(md5))
        elif name not in run.outputs:  # a pointer, by which `dvc pull` and `dvc gc` know the file
            pointer = {"md5": md5, "hash": "md5", "path": Path(name).name}
            texts[f"{name}.dvc"] = json.dumps({"outs": [pointer]})
    for name, text in texts.items():
        blobs[name] = git.text("hash-object", "-w", "--stdin", given=f"{text}\n".encode())
    return blobs


def _message(run: RecordedRun) -> str:
    lines = [
        f"Record the run {run.id}\n",
        f"Data: {run.data_sha256}",
        f"Overrides: {describe(run.overrides) or 'none'}",
        f"Failed gates: {', '.join(run.failed_gates) or 'none'}",
    ]
    return "\n".join(lines) + "\n"
