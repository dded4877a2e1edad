"""The keys file, function and line of suppressions, on a real program with debug information."""

import pytest
from commands import BUILD, CLSAN, FAULTY, RUN_KERNEL, records, run, write

# Its kernel fill overflows at line 2 of the source. launch() enqueues it at faults.c:20, called from main at line 30.
# A transfer fails at line 32, and a buffer leaks that example_buffer() made for line 28.
FAULTS = BUILD / "tests/cli/faults"
KINDS = {"oob-write", "transfer-bounds", "leak"}

HELPER = "void put(global float* to, size_t at) {\n  to[at] = 1;\n  to[at + 1] = 2;\n}\n"
CALLER = "kernel void fill(global float* cells) {\n  put(cells, get_global_id(0));\n  cells[9] = 3;\n}\n"
RACE = """void store(global float* to) { *to = 1; }
float load(global float* from) { return *from; }
kernel void fill(global float* cells) {
  if (get_global_id(0) == 0) store(cells);
  if (get_global_id(0) == 1) cells[1] = load(cells);
}
"""


def reported(folder, rules, *command):
    write(folder / "rules", rules)
    run(folder, CLSAN, "--suppressions=rules", "--json=log", "--error-exitcode=0", *command)
    return records(folder / "log", "finding")


@pytest.mark.parametrize(
    ("rules", "suppressed"),
    [
        ("function=launch", {"oob-write"}),
        ("file=faults.c line=32", {"transfer-bounds"}),
        ("FILE = released/*.c Function=main LINE=28-30", {"oob-write", "leak"}),
        ("file=example.h", {"leak"}),
        ("kernel=fill line=2", {"oob-write"}),
        ("line=30\nfunction=launch line=30\nfile=eased/faults.c\nfunction=aunch\nfile=<source> line=3-40", set()),
    ],
)
def test_a_rule_names_a_place_in_the_kernel_or_one_frame_of_the_guilty_call(tmp_path, rules, suppressed):
    assert KINDS - {finding["kind"] for finding in reported(tmp_path, rules, FAULTS)} == suppressed


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        ("file=put.h line=2", [("put.h", 3), ("<source>", 4)]),
        ("file=lib/put.h", [("<source>", 4)]),
        ("file=<source>", [("put.h", 2), ("put.h", 3)]),
        ("function=fill", []),
        ("function=put", [("<source>", 4)]),
        ("function=put line=3-4", [("put.h", 2), ("<source>", 4)]),
    ],
)
def test_faults_of_one_kernel_and_argument_are_judged_apart(tmp_path, rules, left):
    write(tmp_path / "lib/put.h", HELPER)
    write(tmp_path / "k.cl", f'#include "{tmp_path}/lib/put.h"\n{CALLER}')
    findings = reported(tmp_path, rules, RUN_KERNEL, "k.cl")
    assert sorted((finding["file"].split("/")[-1], finding["line"]) for finding in findings) == sorted(left)


@pytest.mark.parametrize(
    ("rules", "is_reported"),
    [
        ("function=store", False),
        ("function=load", False),
        ("function=store line=1", False),
        ("function=load line=2", False),
        ("function=store line=2\nfunction=load line=1", True),
    ],
)
def test_either_access_of_a_race_may_be_named(tmp_path, rules, is_reported):
    write(tmp_path / "k.cl", RACE)
    findings = reported(tmp_path, rules, "--mode=deep", RUN_KERNEL, "k.cl")
    assert [{each["function"], each["other_function"]} for each in findings] == [{"store", "load"}] * is_reported


def test_a_line_directive_names_the_source(tmp_path):
    write(tmp_path / "k.cl", '#line 1 "fill.cl"\n' + FAULTY)
    assert reported(tmp_path, "file=fill.cl line=2", RUN_KERNEL, "k.cl") == []


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        *((f"line={value}", "is no line") for value in ("0", "x", "3x", "-3", "3-", "9-3", "1*", "99999999999")),
        ("file=main.c:12", "file=main.c line=12"),
        ("func=main", "file, function and line"),
    ],
)
def test_a_bad_rule_is_named_with_its_line(tmp_path, rule, cause):
    write(tmp_path / "rules", "\ufeffline=1\r\n\r\n" + rule)
    message = run(tmp_path, CLSAN, "--suppressions=rules", "true", status=2).stderr
    assert "rules:3: " in message
    assert cause in message
