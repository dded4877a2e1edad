"""`clsan report --baseline` shows and fails on only what is new."""

import random
import re

import pytest
from commands import BUILD, CLSAN, FAULTY, RUN_KERNEL, SOURCE, finding, records, run, stack, summary, write
from report_formats import fingerprint, junit, places, sarif

RELEASED = SOURCE / "tests/cli/released/findings.jsonl"
IN_KERNEL = {"arg_name": "cells", "arg_index": 0, "line": 2, "column": 3, "source_line": "  cells[i] = cells[j];"}
ON_HOST = {
    "kind": "transfer-bounds",
    "kernel": None,
    "message": "clEnqueueReadBuffer reads 20 bytes.",
    "stacks": [stack("called at", "fetch(int) app.c:5", "main app.c:9")],
}
DEEP = [f"layer{depth} lib/deep.h:1" for depth in range(9)]
IN_LIBRARY = ON_HOST | {"stacks": [stack("called at", *DEEP, "main app.c:9")]}


def counts(result):
    """The numbers of new, known and gone findings."""
    return tuple(map(int, re.search(r"baseline: (\d+) new, (\d+) known, (\d+) gone", result.stdout).groups()))


def compare(folder, old, new, *flags, status=0):
    write(folder / "old log", old)
    write(folder / "log", new + summary())
    return run(folder, CLSAN, "report", "--baseline=old log", *flags, "log", status=status)


def test_a_real_fault_that_moved_is_known_and_a_second_in_its_kernel_is_new(tmp_path):
    write(tmp_path / "k.cl", FAULTY)
    run(tmp_path, CLSAN, "--json=old", RUN_KERNEL, "k.cl", status=66)
    write(tmp_path / "k.cl", "\n\n" + FAULTY.replace("{\n", "{\n  cells[get_global_id(0) + 1] = 2;\n  "))
    run(tmp_path, CLSAN, "--json=log", RUN_KERNEL, "k.cl", status=66)

    result = run(tmp_path, CLSAN, "report", "--baseline=old", "log", status=66)
    assert counts(result) == (1, 1, 0)
    assert re.findall(r"<source>:(\d+)", result.stdout) == ["4"]
    assert "clsan: 1 error, 0 warnings" in result.stdout

    only = sarif(tmp_path, "--baseline=old", status=66)
    assert places(only) == [("k.cl", 4)]
    assert (only["results"][0]["baselineState"], only["properties"]["baseline"]) == ("new", {"known": 1, "gone": 0})
    suite = junit(tmp_path, "--baseline=old", status=66)
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "1 new, 1 known, 0 gone" in suite.find("testcase/system-out").text


@pytest.mark.parametrize(("mode", "known"), [("deep", 4), ("precise", 3), ("fast", 3)])
def test_a_released_log_is_a_baseline_for_todays_run_in_another_folder(tmp_path, mode, known):
    run(tmp_path, CLSAN, f"--mode={mode}", "--json=log", BUILD / "tests/cli/faults", status=66)
    assert len(records(tmp_path / "log", "finding")) == known
    assert counts(run(tmp_path, CLSAN, "report", f"--baseline={RELEASED}", "log")) == (0, known, 5 - known)


@pytest.mark.parametrize(
    ("fault", "change"),
    [
        (IN_KERNEL, {"line": 90, "pid": 7, "launch": 3, "count": 9, "offset": 64, "message": "Other words."}),
        (IN_KERNEL, {"column": 2, "source_line": "\tcells[ i ]=cells[j];  // Known.\r"}),
        (IN_KERNEL, {"arg_index": 1, "function": "fill", "stacks": [stack("buffer created at", "other b.c:1")]}),
        (IN_KERNEL | {"scope": "test_a"}, {"scope": "test_b"}),
        (IN_KERNEL, {"program_stack": stack("program created at", "build app.c:3")}),
        (ON_HOST, {"program_stack": stack("program created at", "build app.c:3")}),
        (ON_HOST, {"message": "clEnqueueReadBuffer reads 1 byte."}),
        (IN_LIBRARY, {"stacks": [stack("called at", "renamed lib/new.h:1", "main app.c:9", "runner lib/run.h:1")]}),
        (ON_HOST, {"stacks": [stack("called at", "fetch(long) [clone .cold] app.c:50", "main app.c:1", folder="/b")]}),
    ],
)
def test_these_changes_leave_a_finding_known(tmp_path, fault, change):
    result = compare(tmp_path, finding(**fault), finding(**fault | change))
    assert counts(result) == (0, 1, 0)
    assert "error:" not in result.stdout


@pytest.mark.parametrize(
    ("fault", "change"),
    [
        (IN_KERNEL, {"kind": "oob-read"}),
        (IN_KERNEL, {"kernel": "blur"}),
        (IN_KERNEL, {"arg_name": "rows"}),
        (IN_KERNEL, {"offset": -4}),
        (IN_KERNEL, {"column": 14}),
        (IN_KERNEL, {"source_line": "  cells[i + 1] = cells[j];"}),
        (IN_KERNEL, {"other_line": 3, "other_source_line": "x = cells[0];"}),
        (ON_HOST, {"message": "clEnqueueWriteBuffer writes 20 bytes."}),
        (ON_HOST, {"stacks": [stack("called at", "fetch(int) app.c:5", "other app.c:9")]}),
        (ON_HOST, {"stacks": [stack("called at", "fetch(int) tool.c:5", "main tool.c:9")]}),
        (IN_LIBRARY, {"stacks": [stack("called at", *DEEP, "other app.c:9")]}),
        (ON_HOST, {"stacks": [stack("queue created at", "fetch(int) app.c:5", "main app.c:9")]}),
    ],
)
def test_a_mended_fault_does_not_excuse_another(tmp_path, fault, change):
    assert counts(compare(tmp_path, finding(**fault), finding(**fault | change), status=66)) == (1, 0, 1)


def test_a_log_that_marks_no_frames_as_a_librarys_is_still_a_baseline(tmp_path):
    today = finding(**IN_LIBRARY)
    assert counts(compare(tmp_path, today.replace(', "library": true', ""), today)) == (0, 1, 0)


def test_a_fault_is_the_same_wherever_its_program_was_created(tmp_path):
    def in_test(scope, creator):
        return finding(**IN_KERNEL, scope=scope, program_stack=stack("program created at", f"{creator} t.c:1"))

    assert counts(compare(tmp_path, in_test("test_a", "first"), in_test("test_a", "second"))) == (0, 1, 0)

    prints = []
    for creator in ("first", "second"):
        write(tmp_path / "log", in_test("test_a", creator))
        prints.append(fingerprint(sarif(tmp_path)["results"][0]))
    assert prints[0] == prints[1]


def test_a_copy_of_a_faulty_line_is_new_and_if_both_moved_the_report_admits_its_doubt(tmp_path):
    old = finding(**IN_KERNEL)
    result = compare(tmp_path, old, finding(**IN_KERNEL | {"line": 1}) + old, status=66)
    assert counts(result) == (1, 1, 0)
    assert "<source>:1:" in result.stdout
    assert "may be the new one" not in result.stdout

    moved = finding(**IN_KERNEL | {"line": 11}) + finding(**IN_KERNEL | {"line": 12})
    result = compare(tmp_path, old, moved, status=66)
    assert counts(result) == (1, 1, 0)
    assert "may be the new one" in result.stdout


@pytest.mark.parametrize("seed", range(5))
def test_of_many_callers_of_one_faulty_kernel_just_the_added_ones_are_new(tmp_path, seed):
    dice = random.Random(seed)

    def log(tests):
        shift = dice.randrange(100)
        stacks = [[stack("buffer created at", f"test_{test} t.c:{test + shift + 1}")] for test in tests]
        return "".join(finding(**IN_KERNEL | {"line": 2 + shift}, stacks=one) for one in stacks)

    tests = dice.sample(range(20), 20)
    added = tests[: dice.randrange(1, 10)]
    result = compare(tmp_path, log(tests[len(added) :]), log(sorted(tests)), status=66)
    assert list(map(int, re.findall(r"test_(\d+)", result.stdout))) == sorted(added)


@pytest.mark.parametrize("old_scope", [{}, {"scope": "a"}])
def test_one_more_scope_with_an_old_fault_is_known_but_a_new_fault_in_it_is_not(tmp_path, old_scope):
    old = finding(**IN_KERNEL | old_scope)
    new = finding(**IN_KERNEL, scope="a") + finding(**IN_KERNEL, scope="b")
    assert counts(compare(tmp_path, old, new)) == (0, 2, 0)
    result = compare(tmp_path, old, new + finding(**IN_KERNEL | {"line": 9}, scope="b"), status=66)
    assert counts(result) == (1, 2, 0)
    assert "<source>:9:" in result.stdout


def test_a_baseline_changes_neither_the_place_nor_the_fingerprint_of_a_new_finding(tmp_path):
    old, new = (finding(stacks=[stack("called at", "run cl.h:1", f"main a.c:{line}")]) for line in (5, 6))
    compare(tmp_path, old, old + new, status=66)
    only = sarif(tmp_path, "--baseline=old log", status=66)
    assert places(only) == [("file:///project/a.c", 6)]
    assert fingerprint(only["results"][0]) == fingerprint(sarif(tmp_path)["results"][1])


def test_the_status_follows_only_the_new_findings(tmp_path):
    warning = finding(severity="warning")
    compare(tmp_path, "", finding(), status=66)
    compare(tmp_path, "", finding(), "--error-exitcode=9", status=9)
    compare(tmp_path, "", finding(), "--error-exitcode=0")
    compare(tmp_path, "", warning)
    compare(tmp_path, "", warning, "--strict", status=66)
    compare(tmp_path, warning, warning, "--strict")
    compare(tmp_path, warning, finding(), status=66)


def test_several_baselines_are_merged_as_logs_are(tmp_path):
    write(tmp_path / "second", finding(2) + finding(2, kernel="blur") + finding(2, kernel="sum"))
    result = compare(tmp_path, finding(), finding() + finding(kernel="blur"), "--baseline", "second")
    assert counts(result) == (0, 2, 1)


def test_a_baseline_may_be_saved_in_other_ways(tmp_path):
    result = compare(tmp_path, "\ufeff" + ("\n" + finding() + " \n" + summary()).replace("\n", "\r\n"), finding())
    assert (counts(result), result.stderr) == ((0, 1, 0), "")


@pytest.mark.parametrize(
    ("old", "message"),
    [
        (finding() + "\n<<<<<<< HEAD\n" + summary(), "old log:3: it is not JSON at byte 1; skipped 1 damaged line"),
        (summary() + finding(line="seven"), "old log:2: the field 'line' has the wrong type"),
        ("\nkind=leak\n", "old log:2: it is not JSON at byte 1; expected a log from 'clsan --json'"),
        (finding().encode("utf-16"), "cannot read the baseline 'old log': it is in UTF-16"),
    ],
)
def test_a_bad_baseline_is_named_with_its_line(tmp_path, old, message):
    assert message in compare(tmp_path, old, finding(), status=2).stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--baseline=absent", RELEASED], "cannot read the baseline 'absent': No such file"),
        (["--baseline=", RELEASED, RELEASED], "needs a value"),
        (["--baseline=-", "-"], "standard input cannot be both"),
    ],
)
def test_a_bad_command_line_is_refused(tmp_path, words, cause):
    assert cause in run(tmp_path, CLSAN, "report", *words, status=2).stderr
