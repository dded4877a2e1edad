"""`clsan doctor` on a healthy machine, and with one thing broken at a time."""

import re
import shutil

import pytest
from commands import BUILD, CLSAN, run, write

COMPILER = BUILD / "libexec/clsan/clsan-compiler"
WITHOUT_LAYERS = BUILD / "tests/cli/without_layers/libOpenCL.so.1"


def states(result):
    return dict(re.findall(r"^ *(\w+) +(ok|PROBLEM) ", result.stdout, re.MULTILINE))


def tree_with(folder, path, replacement):
    """Return the command of an installation in which one file has other contents, or is missing."""
    for part in ("lib", "libexec"):
        shutil.copytree(BUILD / part, folder / part, copy_function=lambda a, b: folder.joinpath(b).symlink_to(a))
    (folder / path).unlink()
    if replacement is not None:
        write(folder / path, replacement).chmod(0o755)
    (folder / "bin").mkdir()
    return shutil.copy(CLSAN, folder / "bin")


def test_every_mode_is_proven_whatever_the_settings(tmp_path):
    result = run(tmp_path, CLSAN, "doctor", env={"CLSAN_OPTIONS": "redzone=0:halt-on-error:json=log"})
    assert states(result) == dict.fromkeys(["install", "loader", "devices", "fast", "precise", "deep"], "ok")
    assert result.stdout.count("kernels with barriers gave the right results") == 3
    assert "Portable Computing Language" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_missing_part_is_named(tmp_path):
    result = run(tmp_path, tree_with(tmp_path, "libexec/clsan/clsan-compiler", None), "doctor", status=1)
    assert states(result) == {"install": "PROBLEM"}
    assert "clsan-compiler" in result.stdout


def test_a_layer_that_does_not_load_fails_every_mode(tmp_path):
    result = run(tmp_path, tree_with(tmp_path, "lib/libclsan.so", ""), "doctor", status=1)
    assert result.stdout.count("the layer did not load") == result.stdout.count("fix:") == 3


def tree_with_compiler(folder, script):
    command = tree_with(folder, "libexec/clsan/clsan-compiler", f"#!/bin/sh\n{script}\n")
    # The layer looks for the compiler beside its real file.
    (folder / "lib/libclsan.so").unlink()
    shutil.copy(BUILD / "lib/libclsan.so", folder / "lib")
    return command


def test_a_broken_compiler_leaves_only_fast_mode(tmp_path):
    command = tree_with_compiler(tmp_path, "exit 1")
    found = states(run(tmp_path, command, "--cache-size=0", "doctor", status=1))
    assert [found[mode] for mode in ("fast", "precise", "deep")] == ["ok", "PROBLEM", "PROBLEM"]


def verdicts_on_mock(folder, **settings):
    """Return what the doctor says of fast, precise and deep mode, and all its output."""
    write(folder / "vendors/mock.icd", f"{BUILD}/tests/mock/libclsan_mock_driver.so\n")
    environment = {"OCL_ICD_VENDORS": folder / "vendors", **settings}
    # The cache must neither hand out nor keep binaries that the mock has spoilt.
    output = run(folder, CLSAN, "--cache-size=0", "doctor", env=environment, status=1).stdout
    return re.findall(r"^  (?:fast|precise|deep) +(?:PROBLEM +)?(ok|.*)", output, re.MULTILINE), output


def test_twins_that_the_driver_miscompiles_are_a_problem(tmp_path):
    verdicts, output = verdicts_on_mock(tmp_path, MOCK_DROP_BARRIERS="clsan_")
    assert verdicts == ["ok", *["kernels with barriers gave wrong results"] * 2]
    assert re.search(r"kernel reduction gave -?\d+ instead of 16512 in work-group 0", output)


def test_a_driver_that_miscompiles_the_originals_takes_the_blame(tmp_path):
    verdicts, _ = verdicts_on_mock(tmp_path, MOCK_DROP_BARRIERS="reduction")
    assert verdicts == ["kernels with barriers gave wrong results, even without clsan"] * 3


def test_a_kernel_with_barriers_that_gets_no_twin_is_a_problem(tmp_path):
    script = f'[ "$1" = twin ] && grep -qa reduction /dev/stdin && exit 1\nexec "{COMPILER}" "$@"'
    command = tree_with_compiler(tmp_path, script)
    output = run(tmp_path, command, "--cache-size=0", "doctor", status=1).stdout
    assert output.count("a kernel with barriers ran without a twin") == 2


@pytest.fixture
def no_drivers(tmp_path):
    write(tmp_path / "vendors/gone.icd", "libgone.so\n")
    return {"OCL_ICD_VENDORS": tmp_path / "vendors"}


def test_a_missing_driver_is_named_with_its_fix(tmp_path, no_drivers):
    result = run(tmp_path, CLSAN, "doctor", env=no_drivers, status=1)
    assert states(result)["devices"] == "PROBLEM"
    assert "gone.icd names 'libgone.so'" in result.stdout
    assert "pocl-opencl-icd" in result.stdout


def test_a_programs_own_loader_is_the_one_shown(tmp_path, no_drivers):
    result = run(tmp_path, CLSAN, "doctor", BUILD / "tests/cli/which_rpath", env=no_drivers, status=1)
    assert states(result)["loader"] == "ok"
    assert f"{WITHOUT_LAYERS} ignores layers, so the clsan command replaces it with /usr/lib" in result.stdout


def test_a_loader_that_cannot_be_replaced_is_a_problem(tmp_path):
    result = run(tmp_path, CLSAN, "doctor", env={"LD_PRELOAD": WITHOUT_LAYERS}, status=1)
    assert states(result)["loader"] == "PROBLEM"
    assert "LD_PRELOAD" in result.stdout
