"""`clsan doctor` on a healthy machine, and with one thing broken at a time."""

import re
import shutil

import pytest
from commands import BUILD, CLSAN, run, write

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
    assert "Portable Computing Language" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_missing_part_is_named(tmp_path):
    result = run(tmp_path, tree_with(tmp_path, "libexec/clsan/clsan-compiler", None), "doctor", status=1)
    assert states(result) == {"install": "PROBLEM"}
    assert "clsan-compiler" in result.stdout


def test_a_layer_that_does_not_load_fails_every_mode(tmp_path):
    result = run(tmp_path, tree_with(tmp_path, "lib/libclsan.so", ""), "doctor", status=1)
    assert result.stdout.count("the layer did not load") == result.stdout.count("fix:") == 3


def test_a_broken_compiler_leaves_only_fast_mode(tmp_path):
    command = tree_with(tmp_path, "libexec/clsan/clsan-compiler", "#!/bin/sh\nexit 1\n")
    # The layer looks for the compiler beside its real file.
    (tmp_path / "lib/libclsan.so").unlink()
    shutil.copy(BUILD / "lib/libclsan.so", tmp_path / "lib")
    found = states(run(tmp_path, command, "--cache-size=0", "doctor", status=1))
    assert [found[mode] for mode in ("fast", "precise", "deep")] == ["ok", "PROBLEM", "PROBLEM"]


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
