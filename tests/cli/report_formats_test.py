"""What `clsan report` writes for CI services."""

import json
import os
import re
import shutil

import pytest
from commands import CLSAN, FAULTY, RUN_KERNEL, SOURCE, finding, run, stack, summary, write
from report_formats import fingerprint, flows, junit, place, places, sarif, sarif_validator, validate_junit

STORE = FAULTY.splitlines()[1]


def only_place(folder, *flags):
    (only,) = places(sarif(folder, *flags))
    return only


def called(*calls, label="called at"):
    return stack(label, *calls, folder="")


def test_the_schemas_refuse_what_is_malformed():
    driver = {"name": "clsan"}
    assert sarif_validator().is_valid({"version": "2.1.0", "runs": [{"tool": {"driver": driver}}]})
    assert not sarif_validator().is_valid({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": [{}]}]})
    validate_junit('<testsuites><testsuite name="clsan"><testcase/></testsuite></testsuites>', status=3)


def test_a_real_log_gives_valid_sarif_and_junit(tmp_path):
    shutil.copy(SOURCE / "tests/cli/released/findings.jsonl", tmp_path / "log")
    assert [line for _, line in places(sarif(tmp_path))] == [30, 31, 32, 30, 28]
    assert junit(tmp_path, "--strict").get("failures") == "5"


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

    (result,) = sarif(tmp_path)["results"]
    assert [[place(step) for step in flow] for flow in flows(result)] == [[("k.cl", 2), ("k.cl", 3)]]
    (related,) = result["relatedLocations"]
    assert f"[the other access]({related['id']})" in result["message"]["text"]
    assert place(related) == ("k.cl", 3)
    assert related["physicalLocation"]["region"] == {"startLine": 3, "endLine": 3, "startColumn": 15, "endColumn": 23}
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
    strange = {"label": odd, "frames": [{"function": odd, "file": odd, "line": 1, "module": odd}]}
    fields = dict.fromkeys(["kind", "message", "hint", "kernel", "arg_name", "file", "other_file"], odd)
    write(tmp_path / "log", finding(stacks=[strange, strange], **fields))
    assert not set("\x1b\0\x9b") & set(run(tmp_path, CLSAN, "report", "log").stdout)
    assert sarif(tmp_path)["results"][0]["ruleId"].startswith(r"\x1b\x00")
    assert junit(tmp_path).get("failures") == "1"


def test_each_kind_has_its_own_description_and_help(tmp_path):
    kinds = re.findall(r'{Kind::\w+, "([a-z-]+)"', (SOURCE / "report/kinds.cpp").read_text())
    write(tmp_path / "log", "".join(finding(kind=kind) for kind in [*kinds, "of-a-later-release"]))
    rules = sarif(tmp_path)["tool"]["driver"]["rules"]
    assert len({rule["fullDescription"]["text"] for rule in rules}) == len(kinds) + 1 > 20


def test_braces_and_brackets_in_users_text_are_neither_placeholders_nor_links(tmp_path):
    stacks = [called("main::{lambda()#1}::operator()() const /a.c:1")]
    log = finding(line=1, source_line="if (i) { t[i](0); }", stacks=stacks) + finding(line=2, source_line="a[i] = 0;")
    write(tmp_path / "log", log + finding(type="note", message="{0}"))
    first, second = sarif(tmp_path)["results"]
    assert r"if (i) {{ t\[i\](0); }}" in first["message"]["text"]
    assert "a[i] = 0;" in second["message"]["text"]


def test_stacks_are_code_flows_and_the_guilty_one_leads_into_the_kernel(tmp_path):
    write(tmp_path / "k.cl", FAULTY)
    created = called("make /a.c:3", "main /a.c:10", label="buffer created at")
    enqueued = called("launch /a.c:6", "main /a.c:11", label="kernel enqueued at")
    enqueued["frames"].insert(0, {"module": "libstripped.so", "address": "0x10"})
    stacks = {"stacks": [created, enqueued], "program_stack": called("main /a.c:8", label="program created at")}
    write(tmp_path / "log", finding(file="<source>", line=2, source_line=STORE, **stacks))
    (result,) = sarif(tmp_path)["results"]
    assert [[place(step)[1] for step in flow] for flow in flows(result)] == [[11, 6, 2], [10, 3], [8]]


@pytest.mark.parametrize(
    ("stacks", "lines"),
    [
        ([["run cl.h:9", "blur a.c:20", "main a.c:50"]], [20]),
        ([["Queue::run() lib/cl.hpp:9", "main a.c:50"]], [50]),
        ([["run a.c:9", "blur a.c:20", "main a.c:50"], ["run a.c:9", "sum a.c:35", "main a.c:51"]], [20, 35]),
        ([["run a.c:8", "main a.c:50"], ["run a.c:9", "main a.c:51"]], [50, 51]),
        ([["call a.c:2", "run a.c:9", "main a.c:50"], ["call a.c:2", "run a.c:9", "main a.c:51"]], [50, 51]),
        ([["void run<int>() a.c:9", "main a.c:50"], ["void run<char>() a.c:9", "main a.c:51"]], [50, 51]),
        ([["blur a.c:20", "main a.c:50"], ["blur a.c:21", "main a.c:50"]], [20, 21]),
        ([["blur a.c:20", "test cl.h:5", "main a.c:50"], ["sum a.c:35", "test cl.h:5", "main a.c:51"]], [20, 35]),
        ([["run env/site-packages/lib.py:9", "main a.c:50"], ["run build/_deps/lib.h:9", "main a.c:51"]], [50, 51]),
    ],
)
def test_a_result_lands_on_the_line_that_tells_it_apart(tmp_path, stacks, lines):
    for name in ("cl.h", "a.c", "lib/cl.hpp", "env/site-packages/lib.py", "build/_deps/lib.h", "build/CMakeCache.txt"):
        write(tmp_path / name, "")
    write(tmp_path / "k.cl", FAULTY)
    created = called("main a.c:1", label="buffer created at")
    write(tmp_path / "log", "".join(finding(kind="arg-size", stacks=[called(*calls), created]) for calls in stacks))
    assert places(sarif(tmp_path)) == [("a.c", line) for line in lines]
    assert [int(case.get("line")) for case in junit(tmp_path)[: len(lines)]] == lines


def test_a_member_function_in_a_header_is_no_shared_helper(tmp_path):
    for name in ("grid.hpp", "a.c"):
        write(tmp_path / name, "")
    write(tmp_path / "log", finding(kind="arg-size", stacks=[called("Grid::step() grid.hpp:9", "main a.c:50")]))
    assert only_place(tmp_path) == ("grid.hpp", 9)


def test_fingerprints_outlast_moved_lines_other_folders_and_another_order(tmp_path):
    def fingerprints(shift, order):
        calls = [[stack("called at", f"main a.c:{line + shift}", folder=f"/{shift}")] for line in (5, 6)]
        log = [finding(kind="arg-size", message=str(index), stacks=stacks) for index, stacks in enumerate(calls)]
        log.append(finding(line=2 + shift, source_line=STORE, message=f"Byte {shift}."))
        write(tmp_path / "log", "".join(log[::order]))
        return [fingerprint(result) for result in sarif(tmp_path)["results"]][::order]

    assert fingerprints(0, 1) == fingerprints(40, -1)


def test_sarif_stays_within_githubs_limits_and_says_what_it_left_out(tmp_path):
    deep = [called(*["recurse /a.c:1"] * 100, label=f"launch {number} enqueued at") for number in range(20)]
    write(tmp_path / "log", finding(stacks=deep))
    assert flows(sarif(tmp_path)["results"][0])

    write(tmp_path / "log", "".join(finding(severity="warning", line=line + 1) for line in range(5000)) + finding())
    result = run(tmp_path, CLSAN, "report", "--format=sarif", "log")
    (only,) = json.loads(result.stdout)["runs"]
    assert (len(only["results"]), only["results"][0]["level"]) == (5000, "error")
    assert "5000 of 5001" in result.stderr
    assert "5000 of 5001" in only["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]
