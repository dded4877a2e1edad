"""`python -m clsan`."""

import os
import re
import sys
from pathlib import Path

import pytest
from commands import run, write

installed = pytest.mark.skipif("CLSAN_TEST_INSTALLED" not in os.environ, reason="scripts/wheel --test runs it")


@pytest.mark.parametrize("flags", [[], ["--mode", "fast"], ["--strict", "--"]])
def test_a_script_runs_in_this_python(script, interpreter, flags):
    result = script("import sys, rig\nprint(sys.executable)\nrig.fill_ten(11)\n", "-m", "clsan", *flags, status=66)
    assert result.stdout == f"{interpreter}\n"
    assert "[oob-write]" in result.stderr
    assert re.search(r"kernel enqueued at +fill_ten +rig.py:\d+\n +<module> +app.py:3\n", result.stderr)


def test_a_module_runs_in_this_python_and_keeps_its_own_flags(python, interpreter, tmp_path):
    write(tmp_path / "sim.py", "import sys, rig\nprint(sys.executable, *sys.argv[1:])\nrig.fill_ten(11)\n")
    assert python("-m", "clsan", "--mode=fast", "-m", "sim", "-m", status=66).stdout == f"{interpreter} -m\n"


@installed
def test_a_library_that_calls_another_loader_than_the_bundled_one_draws_a_note(script):
    note = "a second or an outdated ICD loader"
    with_library = "import ctypes, rig\nctypes.CDLL('libclblast.so.1')\n"
    assert note in script(with_library, "-m", "clsan").stderr
    assert note not in script("import rig\n", "-m", "clsan").stderr


def test_a_script_that_can_run_itself_does(python, tmp_path):
    write(tmp_path / "app.py", "#!/bin/sh\necho by the shell\n").chmod(0o755)
    assert python("-m", "clsan", "./app.py").stdout == "by the shell\n"


def test_the_program_keeps_its_status_and_its_signals(python):
    result = python("-m", "clsan", "sh", "-c", "grep SigIgn /proc/self/status; exit 3", status=3)
    assert int(result.stdout.split()[1], 16) >> 12 & 1 == 0  # SIGPIPE


def test_a_process_without_pyopencl_does_not_import_the_package(python, interpreter):
    program = "import sys; print(sorted(name for name in sys.modules if 'clsan' in name or name == 'ctypes'))"
    assert python("-m", "clsan", interpreter, "-c", program).stdout == "['_clsan_imports']\n"
    assert python("-c", program).stdout == "[]\n"


@installed
def test_the_wheel_has_the_script_and_all_that_it_needs(tmp_path):
    environment = Path(sys.prefix)
    assert "0 problems" in run(tmp_path, environment / "bin/clsan", "doctor").stdout
    (prefix,) = environment.glob("lib/*/site-packages/clsan/prefix")
    for file in ("../py.typed", "include/clsan.h", "share/doc/clsan/third-party/libclang-19-dev"):
        assert (prefix / file).is_file()
    everywhere = re.compile(r"(lib(c|m|gcc_s|z|OpenCL)|ld-linux.*)\.so")
    for program in [prefix / "bin/clsan", prefix / "lib/libclsan.so", *prefix.glob("libexec/clsan/*")]:
        for name, path in re.findall(r"(\S+) => (\S+)", run(tmp_path, "ldd", program).stdout):
            assert everywhere.match(name) or path.startswith(str(environment)), f"{program} needs {name}"
