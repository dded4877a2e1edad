"""`pytest --clsan`."""

import xml.etree.ElementTree as ElementTree

import pytest
from commands import records, write

SUITE = """
import unittest
import clsan, pytest, rig

@pytest.mark.parametrize("work_items", [11, 10, 12, 9])
def test_fill(work_items): rig.fill_ten(work_items)

@pytest.fixture(scope="module")
def faulty_set_up(): rig.fill_ten(11)
def test_set_up(faulty_set_up): pass
def test_set_up_again(faulty_set_up): pass

@pytest.fixture
def faulty_tear_down():
    yield
    rig.fill_ten(11)
def test_tear_down(faulty_tear_down): pass

def test_failing_anyway():
    rig.fill_ten(11)
    assert "its own" == "reason"

def test_skipping_late():
    rig.fill_ten(11)
    pytest.skip()

class Case(unittest.TestCase):
    def test_unittest(self): rig.fill_ten(11)

@pytest.mark.parametrize("again", range(5))
def test_warning(again): rig.draw_warning()

@pytest.mark.clsan_expect("oob-write")
def test_unmet(): rig.fill_ten(10)

@pytest.mark.clsan_expect("oob-read")
def test_another_kind(): rig.fill_ten(11)

@pytest.mark.clsan_expect("oob-wirte")
def test_mistyped(): pass
"""

TOLERATED = """
import clsan, pytest, rig

@pytest.mark.clsan_expect("oob-write")
def test_expected(): rig.fill_ten(11)

@pytest.mark.clsan_expect("uninit-read", mode="deep")
def test_expected_in_another_mode(): pass

@pytest.mark.clsan_skip(reason="known")
def test_skipped(): rig.fill_ten(11)

@pytest.mark.xfail(strict=True)
def test_xfail(): rig.fill_ten(11)

def test_caught():
    with pytest.raises(clsan.FaultError), clsan.checked(): rig.fill_ten(11)
"""

PYTEST = ("-m", "pytest", "--strict-markers", "-Werror::pytest.PytestWarning", "-p", "no:cacheprovider")


@pytest.mark.parametrize("workers", [[], ["-n", "2", "--dist=loadfile"]])
def test_just_the_guilty_tests_fail_each_with_its_report(python, tmp_path, workers):
    write(tmp_path / "test_suite.py", SUITE)
    options = {"CLSAN_OPTIONS": "json=log"}
    result = python(*PYTEST, *workers, "--junitxml=out.xml", "--clsan", "test_suite.py", status=1, env=options)
    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    outcomes = {case.get("name"): each for case in cases for each in case}
    assert {name: (each.tag, "[oob-write]" in each.text) for name, each in outcomes.items()} == {
        "test_fill[11]": ("failure", True),
        "test_fill[12]": ("failure", True),
        "test_set_up": ("error", True),
        "test_tear_down": ("error", True),
        "test_failing_anyway": ("failure", True),
        "test_skipping_late": ("failure", True),
        "test_unittest": ("failure", True),
        "test_unmet": ("failure", False),
        "test_another_kind": ("failure", True),
        "test_mistyped": ("error", False),
    }
    assert "its own" in outcomes["test_failing_anyway"].text
    assert "the test caused no oob-write" in outcomes["test_unmet"].text
    assert "oob-wirte" in outcomes["test_mistyped"].text
    assert "test_suite.py::test_warning[2] and 2 more\nclsan: warning:" in result.stdout
    assert result.stdout.count("clsan: warning:") == 1
    assert "Captured stderr" not in result.stdout
    assert "[oob-write]" not in result.stderr
    assert "test_suite.py::test_fill[12]" in [each["scope"] for each in records(tmp_path / "log", "finding")]


@pytest.mark.parametrize("command", [False, True])
def test_tolerated_findings_leave_the_status_alone(python, interpreter, tmp_path, command):
    write(tmp_path / "test_suite.py", TOLERATED)
    before = ("-m", "clsan", interpreter) if command else ()
    assert "4 passed, 1 xfailed" in python(*before, *PYTEST, "--clsan").stdout


def test_the_flag_acts_before_a_conftest_and_leaves_the_path_alone(python, tmp_path):
    write(tmp_path / "chosen/conftest.py", "import rig\ndef pytest_addoption(parser): parser.addoption('--own')")
    write(tmp_path / "chosen/test_one.py", "import rig\ndef test_one(): rig.fill_ten(11)")
    write(tmp_path / "test_other.py", "def test_other(): pass")
    assert " 1 failed in" in python(*PYTEST, "--own=1", "--clsan", "chosen", status=1).stdout
    assert "clsan: fast mode" in python(*PYTEST, "--clsan=fast", "chosen", status=1).stdout


def test_a_fault_during_an_import_is_an_error_of_collection(python, tmp_path):
    write(tmp_path / "test_import.py", "import rig\nrig.fill_ten(11)\ndef test_innocent(): pass")
    output = python(*PYTEST, "--clsan", status=2).stdout
    assert "ERROR collecting test_import.py" in output
    assert "[oob-write]" in output


def test_a_crash_keeps_the_reports(python, tmp_path):
    test = "import os, rig\ndef test_it():\n  rig.fill_ten(11)\n  rig.queue.finish()\n  os.kill(os.getpid(), 15)"
    write(tmp_path / "test_crash.py", test)
    assert "[oob-write]" in python(*PYTEST, "--clsan", status=-15).stderr


def test_without_the_flag_nothing_happens(python, tmp_path):
    test = "import clsan, pytest\n@pytest.mark.clsan_expect('leak')\ndef test_off(): assert not clsan.is_enabled()"
    write(tmp_path / "test_off.py", test)
    assert python(*PYTEST).stderr == ""


def test_a_bad_mode_is_a_usage_error(python):
    assert "precise" in python(*PYTEST, "--clsan=precis", status=4).stderr
