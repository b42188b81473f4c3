"""Stands in for the scheduler and the kubelet of kubernetes.sh, which would change this machine's cgroups and sysctls.

It runs each pod's command in the image, with nothing of the machine but the pod's volumes, and reports its state.
Once, when a recovery has finished, it deletes the running RECOVER pod, as a pre-emption would.
"""

import json
import os
import signal
import ssl
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import Request, urlopen

folder, token, apptainer, image = sys.argv[1:]


def call(method, path="", body=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"}
    request = Request(f"https://127.0.0.1:6443/api/v1/namespaces/default/pods{path}", body, headers, method=method)
    with urlopen(request, context=ssl.create_default_context(cafile=f"{folder}/apiserver.crt")) as answer:
        return json.load(answer)


def report(name, phase, state):
    container = {"name": name, "state": state, "image": "", "imageID": "", "ready": False, "restartCount": 0}
    call(
        "PATCH", f"/{name}/status", json.dumps({"status": {"phase": phase, "containerStatuses": [container]}}).encode()
    )


def start(container):
    binds = [word for mount in container["volumeMounts"] for word in ("--bind", mount["mountPath"])]
    command = [apptainer, "exec", "--userns", "--containall", "--env", "PATH=/opt/env/bin", *binds, image]
    return subprocess.Popen([*command, *container["args"]], env={"PATH": str(Path(apptainer).parent)}, process_group=0)


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def serve():
    started, has_deleted = {}, False
    while True:
        for pod in call("GET")["items"]:
            name, [container] = pod["metadata"]["name"], pod["spec"]["containers"]
            kept = Path(container["volumeMounts"][0]["mountPath"]).glob("work/kept-*/*.zip")
            if name not in started:
                started[name] = start(container)
                report(name, "Running", {"running": {"startedAt": now()}})
            elif pod["status"]["phase"] != "Running":
                continue
            elif (status := started[name].poll()) is not None:
                ending = {"exitCode": status, "startedAt": now(), "finishedAt": now()}
                report(name, "Failed" if status else "Succeeded", {"terminated": ending})
            elif not has_deleted and any(kept):
                has_deleted = True
                os.killpg(started[name].pid, signal.SIGKILL)
                call("DELETE", f"/{name}")
        time.sleep(0.2)


while not Path(folder, "ready").exists():
    try:
        call("GET")
        Path(folder, "ready").touch()
    except OSError:
        time.sleep(1)
serve()
