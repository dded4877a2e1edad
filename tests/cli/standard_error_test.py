"""Reports reach the command's own standard error, whatever has become of a process's descriptor 2."""

import os
import pty
import socket
import subprocess
import sys

import pytest
from commands import BUILD, CLSAN, FAULTY, RUN_KERNEL, run, write

CHECK = [CLSAN, "--mode=fast", f"--cache-dir={BUILD}/tests/cache"]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "k.cl", FAULTY)
    return tmp_path


def shell(script):
    """The script finds the faulty program in $0."""
    return [*CHECK, "sh", "-c", script, RUN_KERNEL]


@pytest.mark.parametrize("redirection", ["", "2>&-", "2>/dev/null", "2>captured", "2>&1 | cat"])
def test_a_child_with_its_descriptor_closed_or_redirected(folder, redirection):
    result = run(folder, *shell(f'"$0" k.cl {redirection}'), status=66)
    assert result.stderr.count("[oob-write]") == result.stderr.count("clsan: 1 error") == 1
    assert result.stdout == ""
    assert all(file.read_text() == "" for file in folder.glob("captured"))


@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_pytest(folder, flags):
    write(
        folder / "test_fill.py",
        f"""
import pyopencl as cl

def test_fill(capfd):
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    cells = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
    cl.Program(context, {FAULTY!r}).build().fill(queue, (5,), None, cells).wait()
    queue.finish()
    assert "clsan" not in capfd.readouterr().err
""",
    )
    result = run(folder, *CHECK, "--leaks=0", sys.executable, "-m", "pytest", *flags, status=66)
    assert "1 passed" in result.stdout
    assert result.stderr.count("[oob-write]") == result.stderr.count("clsan: 1 error") == 1


def test_a_file_gets_reports_in_their_place_among_the_programs_own_lines(folder):
    with (folder / "errors").open("w") as errors:
        subprocess.run(shell('echo before >&2; "$0" k.cl 2>&-; echo after >&2'), cwd=folder, stderr=errors)
    text = (folder / "errors").read_text()
    assert text.startswith("before\nclsan: error:")
    assert text.endswith("in fast mode\nafter\n")


STREAM_LOGS = pytest.mark.parametrize(
    ("flag", "mark"), [("--log-file=/dev/stderr", "[oob-write]"), ("--json=/dev/stderr", '"kind":"oob-write"')]
)


@STREAM_LOGS
def test_a_log_on_dev_stderr_stays_there_when_the_program_redirects_its_descriptor(folder, flag, mark):
    script = f"""
import os
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
os.dup2(os.open("captured", os.O_WRONLY | os.O_CREAT), 2)
cells = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
cl.Program(context, {FAULTY!r}).build().fill(queue, (5,), None, cells)
queue.finish()
"""
    assert run(folder, *CHECK, flag, sys.executable, "-c", script, status=66).stderr.count(mark) == 1
    assert "oob-write" not in (folder / "captured").read_text()


@STREAM_LOGS
def test_a_log_on_dev_stderr_takes_its_place_in_a_stream_that_was_redirected_before_the_start(folder, flag, mark):
    script = '{ echo before >&2; "$0" k.cl; echo after >&2; } 2>captured'
    result = run(folder, *CHECK, flag, "sh", "-c", script, RUN_KERNEL, status=66)
    first, *logged, last = (folder / "captured").read_text().splitlines()
    assert (first, last) == ("before", "after")
    assert mark in logged[0]
    assert mark not in result.stderr


def test_a_socket_gets_them(folder):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run(shell('"$0" k.cl 2>&-'), cwd=folder, stderr=theirs)
        assert b"[oob-write]" in ours.recv(1 << 16, socket.MSG_DONTWAIT)


def test_a_terminal_gets_them_in_colour(folder):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(shell('"$0" k.cl 2>captured; echo end >&2'), cwd=folder, stderr=theirs, env=environment)
    text = b""
    while not text.endswith(b"end\r\n"):
        text += os.read(ours, 1 << 16)
    assert b"clsan: \x1b[1;31merror:" in text


def test_a_temporary_folder_may_be_longer_than_a_sockets_address(folder):
    (long := folder / ("x" * 200)).mkdir()
    assert "[oob-write]" in run(folder, *shell('"$0" k.cl 2>&-'), env={"TMPDIR": long}, status=66).stderr


def test_without_the_commands_descriptor_a_process_uses_its_own(folder):
    run(folder, "sh", "-c", '"$@" 2>&-', "sh", *shell('"$0" k.cl 2>captured'), status=66)
    assert "[oob-write]" in (folder / "captured").read_text()


def test_a_daemon_keeps_no_reader_waiting_and_then_reports_to_its_own_file(folder):
    write(
        folder / "daemon.py",
        f"""
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
cells = cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)

def overflow(name):
    getattr(cl.Program(context, {FAULTY!r}.replace("fill", name)).build(), name)(queue, (5,), None, cells)
    queue.finish()

overflow("early")
open("started", "w").close()
open("resume").read()
overflow("late")
open("finished", "w").close()
""",
    )
    for name in ("started", "resume", "finished"):
        os.mkfifo(folder / name)
    script = '"$0" daemon.py >daemon.log 2>&1 & cat started'
    # This returns once every holder of the pipe has closed it, and the daemon is still waiting.
    assert "kernel early" in run(folder, *CHECK, "sh", "-c", script, sys.executable, status=66).stderr
    (folder / "resume").write_text("")
    (folder / "finished").read_text()
    assert "kernel late" in (folder / "daemon.log").read_text()
