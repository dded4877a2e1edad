"""What the pytest files share."""

import json
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["CLSAN_BUILD"])
CLSAN = BUILD / "bin/clsan"
RUN_KERNEL = BUILD / "tests/cli/run_kernel"

FAULTY = "kernel void fill(global float* cells) {\n  cells[get_global_id(0)] = 1;\n}\n"
CORRECT = "kernel void fill(global float* cells) {\n  if (get_global_id(0) < 4) cells[get_global_id(0)] = 1;\n}\n"


def run(folder, *command, status=0, env=None, stdin="", timeout=600):
    """Run the command in the folder and check its status. Its output must be UTF-8."""
    inherited = {k: v for k, v in os.environ.items() if k not in ("CLSAN_OPTIONS", "CLSAN_SESSION", "OPENCL_LAYERS")}
    environment = inherited | {"XDG_CACHE_HOME": BUILD / "tests/cache"} | (env or {})
    result = subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def records(log, of_type):
    return [record for record in map(json.loads, log.read_bytes().splitlines()) if record["type"] == of_type]


def finding(pid=1, **fields):
    record = {"type": "finding", "kind": "oob-write", "severity": "error", "message": "It missed.", "kernel": "fill"}
    return json.dumps({"schema": 1, "pid": pid} | record | fields) + "\n"


def summary(pid=1, **fields):
    return json.dumps({"schema": 1, "type": "summary", "pid": pid, "launches": 1} | fields) + "\n"


def stack(label, *calls, folder="/project"):
    """A stack of a log, from calls such as "main app.c:7", innermost first. A library's files begin with "lib/"."""
    frames = []
    for call in calls:
        function, position = call.rsplit(" ", 1)
        file, line = position.split(":")
        frames.append({"function": function, "file": os.path.join(folder, file), "line": int(line)})
        if file.startswith("lib/"):
            frames[-1]["library"] = True
    return {"label": label, "frames": frames}
