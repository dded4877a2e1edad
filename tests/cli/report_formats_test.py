"""What `clsan report` writes for CI services. CLSAN_SARIF_SCHEMA names a schema to validate all SARIF against."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from commands import CLSAN, FAULTY, RUN_KERNEL, finding, run, summary, write

STORE = FAULTY.splitlines()[1]


def sarif(folder, *flags):
    document = json.loads(run(folder, CLSAN, "report", "--format=sarif", *flags, "log").stdout)
    if schema := os.environ.get("CLSAN_SARIF_SCHEMA"):
        jsonschema.validate(document, json.loads(Path(schema).read_bytes()), format_checker=jsonschema.FormatChecker())
    assert document["version"] == "2.1.0"
    (only,) = document["runs"]
    assert {result["ruleId"] for result in only["results"]} == {rule["id"] for rule in only["tool"]["driver"]["rules"]}
    return only


def junit(folder, *flags):
    return ElementTree.fromstring(run(folder, CLSAN, "report", "--format=junit", *flags, "log").stdout)[0]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def only_place(folder, *flags):
    (result,) = sarif(folder, *flags)["results"]
    return place(result["locations"][0])


@pytest.mark.parametrize(("mode", "line"), [("precise", 3), ("fast", 2)])
def test_sarif_points_at_the_file_that_the_source_came_from(tmp_path, mode, line):
    write(tmp_path / "prelude.cl", "#define A 1\n" * 5)
    text = ("// Fills.\n" + FAULTY).replace("\n", "\r\n")
    write(tmp_path / "src/my kernels/fill.cl", text)
    write(tmp_path / "build/fill.cl", text)
    write(tmp_path / "build/CMakeCache.txt", "")
    write(tmp_path / "decoy.cl", "\n" * 6 + FAULTY.replace("fill", "refill"))
    run(tmp_path, CLSAN, f"--mode={mode}", "--json=log", RUN_KERNEL, "prelude.cl", "build/fill.cl", status=66)
    assert only_place(tmp_path) == ("src/my%20kernels/fill.cl", line)
    assert only_place(tmp_path, "--source-root=src") == ("my%20kernels/fill.cl", line)


def test_sarif_points_at_an_included_file(tmp_path):
    write(tmp_path / "lib/fill.h", FAULTY)
    write(tmp_path / "k.cl", f'#include "{tmp_path}/lib/fill.h"\n')
    run(tmp_path, CLSAN, "--json=log", RUN_KERNEL, "k.cl", status=66)
    assert only_place(tmp_path) == ("lib/fill.h", 2)


@pytest.mark.parametrize("files", [[FAULTY.replace("fill", "other")], [FAULTY + "// a", FAULTY + "// b"]])
def test_without_one_fitting_file_sarif_points_at_the_projects_call(tmp_path, files):
    for index, text in enumerate(files):
        write(tmp_path / f"{index}.cl", text)
    frames = [{"file": "/usr/include/wrapper.h", "line": 1}, {"file": str(write(tmp_path / "main.c", "")), "line": 7}]
    write(tmp_path / "log", finding(file="<source>", line=2, source_line=STORE, stacks=[{"frames": frames}]))
    assert only_place(tmp_path) == ("main.c", 7)


def test_with_no_place_at_all_sarif_points_at_the_log(tmp_path):
    write(tmp_path / "log", summary(2) + finding())
    assert only_place(tmp_path) == ("log", 2)


def test_the_second_access_of_a_race_is_a_related_location(tmp_path):
    read = "  /* é */ x = cells[0];"
    write(tmp_path / "k.cl", FAULTY.replace("}", read + "\n}"))
    second = {"file": "<source>", "line": 13, "column": 16, "length": 8, "source_line": read, "work_item": [4, 5, 6]}
    others = {"other_" + key: value for key, value in second.items()}
    write(tmp_path / "log", finding(kind="data-race", file="<source>", line=12, source_line=STORE, **others))

    (related,) = sarif(tmp_path)["results"][0]["relatedLocations"]
    assert place(related) == ("k.cl", 3)
    assert related["physicalLocation"]["region"] == {"startLine": 3, "startColumn": 15, "endColumn": 23}
    assert "(4,5,6)" in related["message"]["text"]
    text = run(tmp_path, CLSAN, "report", "--source-root=.", "log").stdout
    assert "k.cl:3:16" in text
    assert "(4,5,6)" in text


def test_a_clean_run_has_no_results_and_one_passing_test(tmp_path):
    write(tmp_path / "log", '{"schema":1,"type":"note","pid":1,"message":"No twin."}\n' * 2 + summary())
    only = sarif(tmp_path)
    assert only["results"] == []
    assert [note["message"]["text"] for note in only["invocations"][0]["toolExecutionNotifications"]] == ["No twin."]
    assert [junit(tmp_path).get(key) for key in ("tests", "failures", "skipped")] == ["1", "0", "0"]


def test_junit_fails_errors_and_under_strict_warnings(tmp_path):
    write(tmp_path / "log", finding(line=1) + finding(line=2) + finding(kind="leak", severity="warning"))
    suite = junit(tmp_path)
    assert (suite.get("tests"), suite.get("failures")) == ("4", "2")
    assert len({case.get("name") for case in suite}) == 4
    assert suite.find("testcase/failure").get("message") == "It missed."
    assert junit(tmp_path, "--strict").get("failures") == "3"


def test_odd_bytes_in_source_and_paths_leave_every_format_intact(tmp_path):
    name = os.fsdecode(b"a\x1b[2J\xff<&\n.cl")
    write(tmp_path / name, FAULTY.encode().replace(b"1;", b"1; // \x1b[2J \x01 \xff \xef\xbf\xbf ]]> <&"))
    live = run(tmp_path, CLSAN, "--json=log", RUN_KERNEL, name, status=66).stderr
    assert only_place(tmp_path) == ("a%1B%5B2J%FF%3C%26%0A.cl", 2)
    for text in (live, run(tmp_path, CLSAN, "report", "--source-root=.", "log").stdout):
        assert r"\x1b[2J \x01" in text
        assert "\x1b" not in text
    assert "]]> <&" in junit(tmp_path).find("testcase/failure").text


def test_control_characters_in_any_field_are_spelled_out(tmp_path):
    odd = "\x1b\0\x9b\ufffe"
    stack = {"label": odd, "frames": [{"function": odd, "file": odd, "line": 1, "module": odd}]}
    fields = dict.fromkeys(["kind", "message", "hint", "kernel", "arg_name", "file", "other_file"], odd)
    write(tmp_path / "log", finding(stacks=[stack, stack], **fields))
    assert not set("\x1b\0\x9b") & set(run(tmp_path, CLSAN, "report", "log").stdout)
    assert sarif(tmp_path)["results"][0]["ruleId"].startswith(r"\x1b\x00")
    assert junit(tmp_path).get("failures") == "1"
