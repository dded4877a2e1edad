"""scripts/tidy.py must skip only what has passed with the same inputs."""

import json
import shutil

import pytest
from commands import SOURCE, run, write

pytestmark = pytest.mark.skipif(not shutil.which("clang-tidy-22"), reason="scripts/lint installs clang-tidy-22")

SETTINGS = "Checks: '-*,modernize-use-nullptr'\nWarningsAsErrors: '*'\nHeaderFilterRegex: '.*'\n"
FAULT = "int* none = 0;"
MAIN = f'#include "inner.h"\n#ifdef FAULTY\n{FAULT}\n#endif\ntypedef int Count;\n'


def database(folder, flags=""):
    command = f"/usr/bin/g++ {flags} -Winvalid-pch -include {folder}/precompiled.h -c {folder}/src/main.cpp"
    return json.dumps([{"directory": str(folder), "command": command, "file": f"{folder}/src/main.cpp"}])


def tidy(folder, status=0):
    command = [SOURCE / "scripts/tidy.py", ".", "src/main.cpp"]
    return run(folder, *command, env={"XDG_CACHE_HOME": folder / "cache"}, status=status).stdout.splitlines()[-1]


@pytest.fixture
def passed(tmp_path):
    """A project that has passed once. GCC has precompiled a header of it."""
    write(tmp_path / ".clang-tidy", SETTINGS + "ExtraArgs: [-Wno-ignored-gch]\n")
    write(tmp_path / "precompiled.h", "")
    write(tmp_path / "src/inner.h", f"{FAULT}  // NOLINT\n")
    write(tmp_path / "src/main.cpp", MAIN)
    write(tmp_path / "compile_commands.json", database(tmp_path))
    run(tmp_path, "g++", "-x", "c++-header", "precompiled.h")
    assert tidy(tmp_path) == "0 unchanged, 1 passed, 0 failed"
    return tmp_path


def test_a_file_that_is_only_touched_is_skipped(passed):
    (passed / "src/main.cpp").touch()
    assert tidy(passed) == "1 unchanged, 0 passed, 0 failed"


@pytest.mark.parametrize("changed", ["source", "comment", "precompiled header", "command", "settings", "lost header"])
def test_a_changed_input_fails_every_time(passed, changed):
    file, text = {
        "source": ("src/main.cpp", FAULT),
        "comment": ("src/inner.h", FAULT),
        "precompiled header": ("precompiled.h", "int* other = 0;"),
        "command": ("compile_commands.json", database(passed, "-DFAULTY")),
        "settings": ("src/.clang-tidy", "InheritParentConfig: true\nChecks: modernize-use-using\n"),
        "lost header": ("src/inner.h", '#include "lost.h"'),
    }[changed]
    write(passed / file, text)
    for _ in range(2):
        assert tidy(passed, status=1) == "0 unchanged, 0 passed, 1 failed"
