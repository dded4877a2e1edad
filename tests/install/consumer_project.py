"""Uses clsan from the CMake project in consumer/."""

import shutil
from pathlib import Path

from commands import CORRECT, FAULTY, RUN_KERNEL, records, run, write


def configure(folder, setting):
    """Return the build tree."""
    project = shutil.copytree(Path(__file__).parent / "consumer", folder / "my project")
    write(project / "correct.cl", CORRECT)
    write(project / "faulty.cl", FAULTY)
    run(folder, "cmake", "-S", project, "-B", "out", "-G", "Ninja", f"-DRUN_KERNEL={RUN_KERNEL}", setting)
    return folder / "out"


def assert_tests_run_under_clsan(tree):
    output = run(tree, "ctest", "-L", "clsan", "--verbose", status=8).stdout
    assert "1 tests failed out of 3" in output
    assert "faulty (Failed)" in output
    assert '<a b><><c;d><${e}"><--help>' in output
    assert [record["mode"] for record in records(tree / "log", "summary")] == ["fast"]
