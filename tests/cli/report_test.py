"""How `clsan report` reads and merges logs."""

import os
import pty
import shutil
import subprocess

import pytest
from commands import BUILD, CLSAN, CORRECT, FAULTY, RUN_KERNEL, finding, run, summary, write

LOG = finding() + summary()


def report(folder, log, *flags, status=0):
    write(folder / "my run.jsonl", log)
    return run(folder, CLSAN, "report", *flags, "my run.jsonl", status=status)


def called_from(line):
    return [{"label": "buffer created at", "frames": [{"function": "main", "file": "/a/main.c", "line": line}]}]


def test_a_finding_reads_as_it_did_in_the_run(tmp_path):
    write(tmp_path / "k.cl", FAULTY)
    live = run(tmp_path, CLSAN, "--json=log", RUN_KERNEL, "k.cl", status=66).stderr
    assert "^~~" in live
    assert run(tmp_path, CLSAN, "report", "log").stdout.splitlines()[:-1] == live.splitlines()[:-1]


def test_one_fault_in_many_processes_is_folded_and_counted(tmp_path):
    repeats = [{"finding": 2, "occurrences": 10}]
    interleaved = finding(1, kernel="other") + finding(2, message="Another size.") + finding(1)
    write(tmp_path / "a", interleaved + summary(2, suppressed=3) + summary(1, repeats=repeats, suppressed=4))
    write(tmp_path / "b", LOG)
    text = run(tmp_path, CLSAN, "report", "a", "b", "./b").stdout
    assert text.count("in kernel fill") == 1
    assert "Seen 12 times in 3 processes." in text
    assert text.endswith("clsan: 2 errors, 0 warnings, 7 suppressed; 0 of 3 launches instrumented in 3 processes\n")


def test_leaks_share_a_report_for_each_sort_and_those_of_old_logs_stay_apart(tmp_path):
    def leak(line, **fields):
        return finding(kind="leak", severity="warning", kernel=None, count=2, stacks=called_from(line), **fields)

    log = leak(1, leaked="buffer", leaked_bytes=8) + leak(2, leaked="buffer", leaked_bytes=90) + leak(3, leaked="event")
    text = report(tmp_path, log + leak(4) + summary()).stdout
    assert text.count("[leak]") == 3
    assert "4 buffers of 98 bytes in all were never released." in text
    assert text.index("main.c:2") < text.index("main.c:1")
    assert "0 errors, 4 warnings" in text


def test_generated_source_is_pointed_at_where_it_was_saved(tmp_path):
    write(tmp_path / "k.txt", FAULTY)
    run(tmp_path, CLSAN, "--json=log", "--save-sources=.saved", RUN_KERNEL, "k.txt", status=66)
    (saved,) = (tmp_path / ".saved").iterdir()
    assert f'".saved/{saved.name}"' in run(tmp_path, CLSAN, "report", "--format=sarif", "log").stdout


def test_the_summary_gives_the_highest_peaks_of_any_process(tmp_path):
    log = summary(1, peak_bytes=4000, peak_objects=3) + summary(2, peak_bytes=10, peak_objects=7)
    assert report(tmp_path, log).stdout.endswith("in 2 processes; at most 4000 bytes and 7 objects held\n")


@pytest.mark.parametrize(
    "difference",
    [
        {"kind": "oob-read"},
        {"arg_index": 1},
        {"line": 9},
        {"offset": -4},
        {"other_line": 3},
        {"stacks": called_from(8)},
    ],
)
def test_different_faults_stay_apart(tmp_path, difference):
    common = {"stacks": called_from(7)}
    assert "2 errors" in report(tmp_path, finding(1, **common) + finding(2, **common | difference)).stdout


def test_what_one_process_lists_apart_stays_apart(tmp_path):
    log = "".join(finding(pid, kind="leak", message=what) for pid in (1, 2) for what in ("Kernels.", "Queues."))
    assert report(tmp_path, log).stdout.count("Seen 2 times in 2 processes.") == 2


@pytest.mark.parametrize(
    "saved", [LOG.replace("\n", "\r\n"), "\ufeff" + LOG, "\n" + LOG.replace("\n", "\n \n"), LOG.rstrip(), LOG + "\0\0"]
)
def test_a_log_may_be_saved_in_other_ways(tmp_path, saved):
    result = report(tmp_path, saved)
    assert (result.stdout, result.stderr) == (report(tmp_path, LOG).stdout, "")


def test_standard_input_is_a_log(tmp_path):
    assert "1 error" in run(tmp_path, CLSAN, "report", "-", stdin=LOG).stdout


@pytest.mark.parametrize("rest", [b"{", b'{"schema":1', b'{"message":"\xc3', b'{"a":tr', b'{"schema":1,"ty\r\n\r\n'])
def test_a_cut_off_last_line_is_skipped_with_a_message(tmp_path, rest):
    result = report(tmp_path, LOG.encode() + rest)
    assert result.stderr == "clsan: my run.jsonl:3: skipped the last line, which is cut off\n"
    assert "1 error" in result.stdout


@pytest.mark.parametrize("line", ['{"schema":1,"ty\n', finding(line="seven"), finding(severity="grave"), "[]\n"])
def test_damage_elsewhere_is_named_and_fails_but_keeps_the_rest(tmp_path, line):
    result = report(tmp_path, finding() + line + summary(), status=2)
    assert result.stderr.startswith("clsan: my run.jsonl:2: ")
    assert "1 error" in result.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [("clsan: 0 errors\n", "clsan --json"), (LOG.encode("utf-16"), "UTF-16"), (finding(schema=2), "schema 2")],
)
def test_a_file_that_is_no_log_is_refused(tmp_path, content, cause):
    result = report(tmp_path, content, status=2)
    assert cause in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "no log"), (["absent"], "No such file"), (["."], "directory"), (["--format=html", "log"], "sarif")],
)
def test_a_bad_command_line_is_refused(tmp_path, words, cause):
    assert cause in run(tmp_path, CLSAN, "report", *words, status=2).stderr


def test_what_a_later_version_adds_is_tolerated(tmp_path):
    result = report(tmp_path, finding(kind="novel", extra=[1]) + '{"schema":1,"type":"novel"}\n')
    assert "novel" in result.stdout
    assert result.stderr == ""


def test_findings_set_the_status_only_on_request(tmp_path):
    warning = finding(severity="warning")
    report(tmp_path, LOG, "--error-exitcode=9", status=9)
    report(tmp_path, warning, "--error-exitcode=9")
    report(tmp_path, warning, "--error-exitcode=9", "--strict", status=9)
    assert "no process that was checked" in report(tmp_path, "", "--error-exitcode=9", "--strict", status=9).stdout


@pytest.mark.parametrize(("gap", "status"), [("log-unread", 9), ("no-red-zones", 0), ("of-a-later-release", 0)])
def test_strict_judges_a_gap_that_counts_no_launch_as_the_run_does(tmp_path, gap, status):
    note = finding(type="note", gap=gap)
    report(tmp_path, note + summary(), "--error-exitcode=9", "--strict", status=status)


def test_strict_judges_a_kernel_with_no_twin_as_the_run_does(tmp_path):
    write(tmp_path / "k.cl", CORRECT)
    without_compiler = tmp_path / "prefix"
    for part in ("bin/clsan", "lib/libclsan.so"):
        (without_compiler / part).parent.mkdir(parents=True)
        shutil.copy(BUILD / part, without_compiler / part)
    options = ["--strict", "--leaks=0", "--cache-size=0", "--json=log"]
    run(tmp_path, without_compiler / "bin/clsan", *options, RUN_KERNEL, "k.cl", status=66)
    run(tmp_path, CLSAN, "report", "--error-exitcode=9", "log")
    xml = run(tmp_path, CLSAN, "report", "--error-exitcode=9", "--strict", "--format=junit", "log", status=9).stdout
    assert '<failure message="1 launch got fewer checks' in xml


@pytest.mark.parametrize(
    ("log", "coverage"),
    [
        (summary(mode="fast"), "1 launch in fast mode in 1 process"),
        (summary(mode="fast") + summary(mode="deep", launches_instrumented=1), "1 of 2 launches instrumented in 2"),
        (summary(mode="precise", launches_excluded=1), "0 of 1 launch instrumented, 1 excluded, in 1 process"),
    ],
)
def test_the_summary_says_why_launches_were_not_instrumented(tmp_path, log, coverage):
    assert coverage in report(tmp_path, log, "--strict", "--error-exitcode=9").stdout


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_refused(tmp_path, no_color):
    assert "\x1b" not in report(tmp_path, LOG).stdout
    screen, terminal = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([CLSAN, "report", tmp_path / "my run.jsonl"], stdout=terminal, env=environment, check=True)
    assert (b"\x1b[" in os.read(screen, 4096)) == (not no_color)


def test_leaked_events_without_a_stack_are_counted_and_are_no_place(tmp_path):
    leak = {"kind": "leak", "severity": "warning", "kernel": None, "leaked": "event"}
    sampled = finding(**leak, count=7, stacks=[{"label": "event created at", "frames": [{"function": "main"}]}])
    write(tmp_path / "log", sampled + finding(**leak, count=5) + summary())
    text = run(tmp_path, CLSAN, "report", "log").stdout
    assert "12 events were never released.\n  They were created at 1 place, apart from 5 whose" in text
    assert "largest" not in text
