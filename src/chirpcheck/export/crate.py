"""One run as a Workflow Run RO-Crate (profile 0.5, on RO-Crate 1.1)."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from chirpcheck.artifacts.paths import CAMPAIGN, SUMMARY
from chirpcheck.artifacts.record import FileDigest
from chirpcheck.export.extract import extract_run
from chirpcheck.store.database.connection import STORE, Connection, Row, open_store, rows
from chirpcheck.store.database.files import CRATE_METADATA, SOURCE

WORKFLOW = f"{SOURCE}/main.nf"
WORKFLOW_PROFILE = "https://w3id.org/workflowhub/workflow-ro-crate/1.0"
PROFILES = {
    "https://w3id.org/ro/wfrun/process/0.5": ("Process Run Crate", "0.5"),
    "https://w3id.org/ro/wfrun/workflow/0.5": ("Workflow Run Crate", "0.5"),
    WORKFLOW_PROFILE: ("Workflow RO-Crate", "1.0"),
}
NEXTFLOW = "https://w3id.org/workflowhub/workflow-ro-crate#nextflow"
PARAMETERS = {str(CAMPAIGN): "campaign", SUMMARY: "summary", "report.html": "report", STORE: "store"}
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".parquet": "application/vnd.apache.parquet",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".yaml": "application/yaml",
} | dict.fromkeys((".config", ".nf", ".prior", ".py", ".sql", ".tex", ".txt"), "text/plain")


def write_crate(folder: Path, target: Path, licence: str) -> None:
    """The crate is a results folder too, so `verify` and `rerun` work on it."""
    extract_run(folder, target)
    with open_store(target) as store:
        [run] = rows(store, "FROM runs")
        files = [*rows(store, "FROM artifacts ORDER BY path"), FileDigest.of(target, Path(STORE)).model_dump()]
        paths = {file["path"] for file in files}
        tasks = list(_tasks(store, paths))
        graph = [
            *_frame(run, files, tasks, licence),
            *_workflow(store, run, paths),
            _run(run, files),
            *(_file(file) for file in files),
            *tasks,
        ]
    merged: dict[str, Row] = {}
    for entity in graph:
        merged[entity["@id"]] = entity | merged.get(entity["@id"], {})
    context = ["https://w3id.org/ro/crate/1.1/context", "https://w3id.org/ro/terms/workflow-run/context"]
    document = {"@context": context, "@graph": list(merged.values())}
    (target / CRATE_METADATA).write_text(json.dumps(document, indent=1), encoding="utf-8")


def _link(identifier: str) -> Row:
    return {"@id": identifier}


def _time(utc: datetime) -> str:
    return f"{utc.isoformat(timespec='seconds')}+00:00"


def _frame(run: Row, files: list[Row], tasks: list[Row], licence: str) -> Iterator[Row]:
    yield {
        "@id": CRATE_METADATA,
        "@type": "CreativeWork",
        "about": _link("./"),
        "conformsTo": [_link("https://w3id.org/ro/crate/1.1"), _link(WORKFLOW_PROFILE)],
    }
    yield {
        "@id": "./",
        "@type": "Dataset",
        "name": f"chirpcheck campaign {run['campaign']}",
        "description": "A gravitational-wave injection campaign: its inputs, source, posteriors and verdicts.",
        "datePublished": _time(run["recorded"]),
        "license": licence,
        "conformsTo": [_link(profile) for profile in PROFILES],
        "mainEntity": _link(WORKFLOW),
        "hasPart": [_link(quote(file["path"])) for file in files],
        "mentions": [_link("#run"), *(_link(task["@id"]) for task in tasks if task["@type"] == "CreateAction")],
    }
    for profile, (name, version) in PROFILES.items():
        yield {"@id": profile, "@type": "CreativeWork", "name": name, "version": version}


def _workflow(store: Connection, run: Row, paths: set[str]) -> Iterator[Row]:
    packages = rows(store, "FROM versions ORDER BY name")
    names = [name for path, name in PARAMETERS.items() if path in paths]
    yield {
        "@id": WORKFLOW,
        "@type": ["File", "SoftwareSourceCode", "ComputationalWorkflow"],
        "name": "chirpcheck",
        "version": run["commit"] or run["source_digest"],
        "programmingLanguage": _link(NEXTFLOW),
        "input": [_link("#campaign")],
        "output": [_link(f"#{name}") for name in names if name != "campaign"],
        "softwareRequirements": [_link(f"#package-{quote(package['name'])}") for package in packages],
    }
    yield {
        "@id": NEXTFLOW,
        "@type": "ComputerLanguage",
        "name": "Nextflow",
        "identifier": _link("https://www.nextflow.io/"),
        "url": _link("https://www.nextflow.io/"),
        "version": run["nextflow_version"],
    }
    for name in names:
        yield {"@id": f"#{name}", "@type": "FormalParameter", "name": name, "additionalType": "File"}
    for package in packages:
        name, version = package["name"], package["version"]
        yield {"@id": f"#package-{quote(name)}", "@type": "SoftwareApplication", "name": name, "version": version}
    if run["container_engine"]:
        digest = {"sha256": run["image_sha256"]} if run["image_sha256"] else {}
        kind = "SIFImage" if run["container_engine"] in ("apptainer", "singularity") else "DockerImage"
        kind_link = _link(f"https://w3id.org/ro/terms/workflow-run#{kind}")
        yield {"@id": "#image", "@type": "ContainerImage", "additionalType": kind_link, "name": run["image"]} | digest


def _run(run: Row, files: list[Row]) -> Row:
    paths = [file["path"] for file in files if not file["path"].startswith(f"{SOURCE}/")]
    given = {path for path in paths if path == str(CAMPAIGN) or path.startswith("inputs/files/")}
    return {
        "@id": "#run",
        "@type": "CreateAction",
        "name": f"Run {run['run']} of {run['campaign']}",
        "description": run["command"],
        "instrument": _link(WORKFLOW),
        "startTime": _time(run["started"]),
        "endTime": _time(run["recorded"]),
        "actionStatus": "http://schema.org/CompletedActionStatus",
        "object": [_link(quote(path)) for path in sorted(given)],
        "result": [_link(quote(path)) for path in paths if path not in given],
    } | ({"containerImage": _link("#image")} if run["container_engine"] else {})


def _file(file: Row) -> Row:
    path = Path(file["path"])
    parameter = {"exampleOfWork": _link(f"#{PARAMETERS[file['path']]}")} if file["path"] in PARAMETERS else {}
    return {
        "@id": quote(file["path"]),
        "@type": "File",
        "name": path.name,
        "contentSize": str(file["bytes"]),
        "sha256": file["sha256"],
        "encodingFormat": MEDIA_TYPES.get(path.suffix, "application/octet-stream"),
    } | parameter


def _tasks(store: Connection, paths: set[str]) -> Iterator[Row]:
    used: dict[tuple[str, str], list[Row]] = defaultdict(list)
    query = "SELECT DISTINCT task_id, direction, path FROM job_files SEMI JOIN artifacts USING (path, sha256)"
    for task_id, direction, path in store.execute(f"{query} ORDER BY ALL").fetchall():
        if path in paths:
            used[task_id, direction].append(_link(quote(path)))
    tasks = rows(store, "FROM tasks WHERE stage <> 'record' ORDER BY started")
    for stage in dict.fromkeys(task["stage"] for task in tasks):
        yield {"@id": f"#stage-{stage}", "@type": "SoftwareApplication", "name": f"chirpcheck {stage.upper()}"}
    for task in tasks:
        yield {
            "@id": f"#task-{task['task_id']}",
            "@type": "CreateAction",
            "name": f"{task['stage'].upper()}, attempt {task['attempt']}",
            "description": task["command"],
            "instrument": _link(f"#stage-{task['stage']}"),
            "startTime": _time(task["started"]),
            "endTime": _time(task["finished"]),
            "object": used[task["task_id"], "input"],
            "result": used[task["task_id"], "output"],
        }
