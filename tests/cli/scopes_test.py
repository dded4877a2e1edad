"""A suite that uses clsan.h, from its compilation to its JUnit report."""

import re
from xml.etree import ElementTree

import pytest
from commands import BUILD, CLSAN, SOURCE, finding, records, run, summary, write

SUITE = BUILD / "examples/squares_test"
FAILING = {"Squares.RoundedUp", "Squares.OneTooMany"}
TESTS = FAILING | {"Squares.NeedNoDevice", "Squares.Exact", "Squares.KnownToOverflow"}
COMPILERS = [("cc", "-std=c89"), ("c++", "-x", "c++", "-std=c++20", "-O2", "-Wold-style-cast")]

# It makes no call to OpenCL, so the header has to load the layer itself.
PROGRAM = r"""
#include <clsan.h>
#include <stdio.h>
int main(void) {
  int active = clsan_is_active(), attached = clsan_is_attached(), scope = clsan_begin_scope("a") == 1;
  int ended = clsan_end_scope(), marked = clsan_mark_live(&active, 0, CLSAN_TO_END);
  printf("%d %d %d %d %d %d", active, attached, scope, ended, marked, clsan_count(CLSAN_ANY) > 0);
  return 0;
}
"""


def junit_cases(folder):
    suite = ElementTree.fromstring(run(folder, CLSAN, "report", "--format=junit", "log").stdout)[0]
    return {case.get("name"): case for case in suite}


def failed(cases):
    return {name for name, case in cases.items() if case.find("failure") is not None}


def compiled(folder, *compiler):
    write(folder / "main.c", PROGRAM)
    run(folder, *compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{SOURCE}/include", "main.c", "-o", "main")
    return folder / "main"


def test_without_clsan_the_suite_passes(tmp_path):
    assert "[  PASSED  ] 5 tests" in run(tmp_path, SUITE).stdout


@pytest.mark.parametrize("mode", ["fast", "precise"])
def test_the_listener_fails_just_the_faulty_tests_and_junit_agrees(tmp_path, mode):
    run(tmp_path, CLSAN, f"--mode={mode}", "--json=log", SUITE, "--gtest_output=xml:own.xml", status=1)
    own = ElementTree.parse(tmp_path / "own.xml").iter("testcase")
    own = {"Squares." + case.get("name"): case for case in own}
    assert failed(own) == FAILING
    assert "at byte 4000 of squares (argument 0), which has 4000 bytes" in own["Squares.RoundedUp"][0].text

    assert {record["scope"] for record in records(tmp_path / "log", "scope")} == TESTS
    cases = junit_cases(tmp_path)
    assert set(cases) == TESTS | {"summary"}
    assert failed(cases) == FAILING
    assert "in scope Squares.OneTooMany" in cases["Squares.OneTooMany"].find("failure").text


def test_the_manual_shows_the_listener_that_is_tested():
    listener = (SOURCE / "examples/gtest/clsan_listener.h").read_text()
    assert listener[listener.index("class ") :] in (SOURCE / "docs/calls.md").read_text()


def test_equal_findings_merge_only_within_a_scope(tmp_path):
    one_process = finding(scope="a") + finding(scope="b") + finding(scope="b", kernel="other") + finding() + summary()
    write(tmp_path / "log", one_process + finding(2, scope="a") + summary(2))
    text = run(tmp_path, CLSAN, "report", "log").stdout
    assert "4 errors" in text
    assert text.count("Seen 2 times in 2 processes") == 1
    cases = junit_cases(tmp_path)
    assert failed(cases) == {"a", "b", "out-of-bounds write in kernel fill"}
    assert cases["b"].find("failure").text.count("clsan: error") == 2


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_header_draws_no_warning_on_another_system(tmp_path, compiler):
    assert run(tmp_path, compiled(tmp_path, *compiler, "-U__linux__")).stdout == "0 0 0 0 0 0"


def test_the_layer_has_just_the_calls_of_the_header(tmp_path):
    declared = re.findall(r"^CLSAN_DETAIL_CALL\(\w+, (\w+)", (SOURCE / "include/clsan.h").read_text(), re.MULTILINE)
    symbols = run(tmp_path, "nm", "--dynamic", "--defined-only", BUILD / "lib/libclsan.so").stdout
    assert "clsan_wait" in declared
    assert sorted(re.findall(r" (clsan_\w+)", symbols)) == sorted(declared)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_header_needs_no_library_and_works_before_opencl_starts(tmp_path, compiler):
    program = compiled(tmp_path, *compiler)
    assert run(tmp_path, program).stdout == "0 0 0 0 0 0"
    if "-fsanitize" not in (BUILD / "CMakeCache.txt").read_text():
        layers = f"/missing/libother.so::{BUILD}/lib/libclsan.so"
        assert run(tmp_path, program, env={"OPENCL_LAYERS": layers}).stdout == "1 0 1 1 0 0"


def test_a_call_that_the_layer_lacks_does_nothing(tmp_path):
    write(tmp_path / "old.c", "int clsan_is_active(void) { return 1; }")
    run(tmp_path, "cc", "-shared", "-fPIC", "old.c", "-o", "libclsan.so")
    program = compiled(tmp_path, "cc")
    assert run(tmp_path, program, env={"OPENCL_LAYERS": tmp_path / "libclsan.so"}).stdout == "1 0 0 0 0 0"
    assert run(tmp_path, program, env={"OPENCL_LAYERS": "/missing/libclsan.so"}).stdout == "0 0 0 0 0 0"
