"""Runs features.cc under clsan. scripts/test-sycl provides DPC++ and Intel's runtime for CPUs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("features.cc")


def marks_by_case():
    """For each case, its marks as (mode, kind, line)."""
    cases = {}
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if start := re.match(r"bool (\w+)\(sycl::queue&", line):
            marks = cases[start[1]] = []
        if mark := re.search(r"//> (deep: )?(.*)", line):
            marks += [("deep" if mark[1] else "precise", kind, number) for kind in mark[2].split()]
    return cases


CASES = marks_by_case()


@pytest.fixture(scope="module", params=["-O2 -g", "-O2", "-O0 -g"])
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("sycl") / "features"
    options = request.param.split()
    subprocess.run(["icpx", "-fsycl", "-fsycl-device-code-split=per_kernel", *options, SOURCE, "-o", path], check=True)
    return path, "-g" in options


def run(path, mode, over, case, folder):
    log = folder / "log.jsonl"
    command = [os.environ["CLSAN"], f"--mode={mode}", f"--json={log}", path, str(over), case]
    status = subprocess.run(command, check=False).returncode
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert records[-1]["launches_instrumented"] > 0
    # Without optimisation, a twin may have too much private memory for the largest groups.
    assert all("smaller work-groups" in record["message"] for record in records if record.get("gap") == "no-twin")
    return status, [record for record in records if record["type"] == "finding"]


@pytest.mark.parametrize("mode", ["precise", "deep"])
@pytest.mark.parametrize("case", CASES)
def test_the_correct_form_is_silent_and_gives_its_result(program, case, mode, tmp_path):
    assert run(program[0], mode, 0, case, tmp_path) == (0, [])


@pytest.mark.parametrize("case", CASES)
def test_each_fault_is_found_on_its_line(program, case, tmp_path):
    path, has_lines = program
    _, findings = run(path, CASES[case][0][0], 1, case, tmp_path)
    found = {(finding["kind"], finding.get("file"), finding.get("line")) for finding in findings}
    assert found == {(kind, str(SOURCE), line) if has_lines else (kind, None, None) for _, kind, line in CASES[case]}
