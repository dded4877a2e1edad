#!/usr/bin/env python3
"""Runs clang-tidy on each file, unless it has passed before with the same inputs.

The inputs are the file, every header that it includes, its compile commands, the .clang-tidy files above any of them,
the tool's version and this script. A pass leaves an empty file, named by their hash, in the cache.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

# Version 22 skips the system headers, which takes a quarter of the time.
TIDY = "clang-tidy-22"
SCAN_DEPS = "clang-scan-deps-22"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clsan-tidy"
KEPT_UNUSED_SECONDS = 30 * 24 * 3600


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def content_hash(file: str) -> str:
    try:
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    except OSError:
        return "unreadable"


@cache
def configurations_above(folder: str) -> list[str]:
    """Headers are reached through links, so this looks above both the link and its target."""
    folders = {each for start in (Path(folder), Path(folder).resolve()) for each in (start, *start.parents)}
    return [str(each / ".clang-tidy") for each in folders if (each / ".clang-tidy").exists()]


class Inputs:
    """What clang-tidy's verdict on each source of a build tree depends on."""

    def __init__(self, build: Path, jobs: int) -> None:
        database = build / "compile_commands.json"
        self.tool = [output_of(TIDY, "--version"), content_hash(__file__)]
        self.commands: dict[Path, list[object]] = defaultdict(list)
        for command in json.loads(database.read_bytes()):
            self.commands[Path(command["file"]).resolve()].append(command)

        # The answer has no commands for a unit that does not preprocess.
        scan = output_of(SCAN_DEPS, "-compilation-database", database, "-format=experimental-full", "-j", str(jobs))
        self.files_read: dict[Path, list[list[str]]] = defaultdict(list)
        for unit in json.loads(scan)["translation-units"]:
            for command in unit["commands"][:1]:
                self.files_read[Path(command["input-file"]).resolve()].append(command["file-deps"])

    def key(self, source: Path) -> str | None:
        """Return the hash of the inputs as they are now, or None if they are not all known."""
        commands, files_read = self.commands[source.resolve()], self.files_read[source.resolve()]
        if not commands or len(files_read) != len(commands):
            return None
        files = {file for of_command in files_read for file in of_command}
        files |= {each for file in files for each in configurations_above(os.path.dirname(file))}
        contents = {file: content_hash(file) for file in sorted(files)}
        return hashlib.sha256(json.dumps([self.tool, commands, contents]).encode()).hexdigest()


def check(source: Path, build: Path, inputs: Inputs) -> str:
    key = inputs.key(source)
    if key and (CACHE / key).exists():
        remember(key)
        return "unchanged"
    result = subprocess.run([TIDY, "-p", build, "--quiet", source], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        print(f"{source}:\n{result.stdout}{result.stderr}", flush=True)
        return "failed"
    # After an edit during the run, it is not known which text passed.
    if key and key == inputs.key(source):
        remember(key)
    return "passed"


def remember(key: str) -> None:
    with suppress(OSError):
        CACHE.mkdir(parents=True, exist_ok=True)
        (CACHE / key).touch()


def forget_unused() -> None:
    with suppress(OSError):
        for entry in CACHE.iterdir():
            if entry.stat().st_mtime < time.time() - KEPT_UNUSED_SECONDS:
                entry.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    inputs = Inputs(arguments.build, arguments.jobs)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(lambda source: check(source, arguments.build, inputs), arguments.sources))
    forget_unused()
    print(", ".join(f"{outcomes.count(word)} {word}" for word in ("unchanged", "passed", "failed")))
    return int("failed" in outcomes)


if __name__ == "__main__":
    sys.exit(main())
