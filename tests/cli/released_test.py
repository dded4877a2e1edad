"""A log and a suppression file that the released commit 39cb3cf wrote still work.

Never edit them. That commit's clsan wrote both in /tmp/project, which held released/faults.c and examples/example.h:

    cc -g faults.c -lOpenCL -o faults
    clsan --mode=deep --json=findings.jsonl --write-suppressions=known.supp \\
        sh -c './faults; CLSAN_OPTIONS=$CLSAN_OPTIONS:mode=fast ./faults'
"""

import json
from collections import Counter
from xml.etree import ElementTree

import pytest
from commands import BUILD, CLSAN, SOURCE, records, run

LOG = SOURCE / "tests/cli/released/findings.jsonl"
RULES = SOURCE / "tests/cli/released/known.supp"
FAULTS = BUILD / "tests/cli/faults"

# The two processes share the last two. A twin and a red zone tell of the overflow differently.
KINDS = Counter({"oob-write": 2, "data-race": 1, "transfer-bounds": 1, "leak": 1})
MESSAGES = {finding["message"] for finding in records(LOG, "finding")}
NOTES = [note["message"] for note in records(LOG, "note")]
SUMMARY = "clsan: 4 errors, 1 warning; 5 of 10 launches instrumented in 2 processes"


def report(folder, output_format):
    result = run(folder, CLSAN, "report", f"--format={output_format}", "--error-exitcode=9", LOG, status=9)
    assert result.stderr == ""
    return result.stdout


def missing_from(text, parts):
    assert parts
    return [part for part in parts if part not in text]


def test_the_log_as_text(tmp_path):
    text = report(tmp_path, "text")
    assert {kind: text.count(f"[{kind}]") for kind in KINDS} == KINDS
    assert missing_from(text, [*MESSAGES, *NOTES]) == []
    for finding in records(LOG, "finding"):
        stacks = [stack["label"] for stack in finding["stacks"]]
        assert missing_from(text, [finding["hint"], *finding.get("details", []), *stacks]) == []
    assert missing_from(text, ["cells[get_global_id(0)] = 1;", "faults.c:30", "Seen 3 times in 1 process."]) == []
    assert text.splitlines()[-1] == SUMMARY


def test_the_log_as_sarif(tmp_path):
    (only,) = json.loads(report(tmp_path, "sarif"))["runs"]
    assert Counter(result["ruleId"] for result in only["results"]) == KINDS
    assert missing_from("\n".join(result["message"]["text"] for result in only["results"]), MESSAGES) == []
    notes = only["invocations"][0]["toolExecutionNotifications"]
    assert missing_from("\n".join(note["message"]["text"] for note in notes), NOTES) == []


def test_the_log_as_junit(tmp_path):
    *findings, summary = ElementTree.fromstring(report(tmp_path, "junit"))[0]
    assert Counter(case.get("classname").removeprefix("clsan.") for case in findings) == KINDS
    assert [case.find("failure") is not None for case in findings].count(True) == 4
    assert missing_from("\n".join(text for case in findings for text in case.itertext()), MESSAGES) == []
    assert missing_from(summary.find("system-out").text, [*NOTES, SUMMARY]) == []


@pytest.mark.parametrize(("mode", "count"), [("fast", 3), ("precise", 3), ("deep", 4)])
def test_the_rules_suppress_the_same_faults(tmp_path, mode, count):
    run(tmp_path, CLSAN, f"--mode={mode}", "--json=all", FAULTS, status=66)
    assert len(records(tmp_path / "all", "finding")) == count

    run(tmp_path, CLSAN, f"--mode={mode}", "--json=rest", f"--suppressions={RULES}", FAULTS)
    assert records(tmp_path / "rest", "finding") == []
    assert [summary["suppressed"] for summary in records(tmp_path / "rest", "summary")] == [count]
