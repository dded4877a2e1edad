"""Real OpenCL calls through a loader that is swapped, closed, or older than the headers."""

import sys

import pytest
from commands import BUILD, CLSAN, FAULTY, RUN_KERNEL, records, run, write

HELPERS = BUILD / "tests/cli"
LIST = HELPERS / "list_platforms"
LAYER = BUILD / "lib/libclsan.so"
POCL = "libpocl.so.2"


def driver(name):
    return str(HELPERS / f"libdriver_{name}.so")


@pytest.fixture
def cuda(tmp_path):
    """The first loader ignores layers. It finds "one" and "two" in that order, and ocl-icd would sort "two" first."""
    for name in ("one", "two"):
        write(tmp_path / f"vendors/{name}.icd", driver(name) + "\n")
    return {"LD_LIBRARY_PATH": HELPERS / "khronos_like", "OCL_ICD_VENDORS": tmp_path / "vendors"}


def assert_platforms(folder, command, env, names):
    """The command lists these platforms, with the first as the default, both bare and under the layer."""
    assert run(folder, *command, env=env).stdout.split() == [*names, names[0]]
    checked = run(folder, CLSAN, "--strict", *command, env=env)
    assert checked.stdout.split() == [*names, names[0]]
    assert "clsan: 0 errors" in checked.stderr


def test_platforms_keep_their_order(tmp_path, cuda):
    assert_platforms(tmp_path, [LIST], cuda, ["one", "two"])


def test_a_driver_named_in_the_environment_stays_first_and_is_listed_once(tmp_path, cuda):
    named = {"OCL_ICD_FILENAMES": f"{driver('none')}:{driver('two')}"}
    assert_platforms(tmp_path, [LIST], cuda | named, ["none", "two", "one"])


def test_a_named_driver_still_loads_before_one_whose_libraries_would_shut_it_out(tmp_path, cuda):
    write(tmp_path / "vendors/two.icd", driver("old") + "\n")
    (tmp_path / "vendors/one.icd").unlink()
    assert_platforms(tmp_path, [LIST], cuda | {"OCL_ICD_FILENAMES": driver("new")}, ["new", "old"])


def test_a_named_driver_comes_before_those_of_the_system(tmp_path, cuda):
    del cuda["OCL_ICD_VENDORS"]
    named = cuda | {"OCL_ICD_FILENAMES": driver("none")}
    bare = run(tmp_path, LIST, env=named).stdout
    assert bare.startswith("none\n")
    assert "Portable Computing Language" in bare
    assert run(tmp_path, CLSAN, LIST, env=named).stdout == bare


def with_vendor_path(environment, folder):
    """Only ocl-icd reads this variable, so the first loader lists the system's drivers whatever it says."""
    return {"LD_LIBRARY_PATH": environment["LD_LIBRARY_PATH"], "OPENCL_VENDOR_PATH": folder}


@pytest.mark.parametrize("folder", ["vendors", "no vendors"])
def test_a_vendor_path_that_the_first_loader_ignores_changes_no_platform(tmp_path, cuda, folder):
    environment = with_vendor_path(cuda, tmp_path / folder)
    bare = run(tmp_path, LIST, env=environment).stdout
    assert "Portable Computing Language" in bare
    assert run(tmp_path, CLSAN, "--strict", LIST, env=environment).stdout == bare


def test_a_vendor_path_that_has_drivers_is_left_to_the_program(tmp_path, cuda):
    environment = with_vendor_path(cuda, tmp_path / "vendors")
    script = 'echo "$OPENCL_VENDOR_PATH"; exec "$0"'
    checked = run(tmp_path, CLSAN, "--strict", "sh", "-c", script, LIST, env=environment)
    assert checked.stdout.splitlines()[0] == str(tmp_path / "vendors")


def test_a_child_may_name_drivers_of_its_own(tmp_path, cuda):
    script = ["sh", "-c", 'cd /; OCL_ICD_FILENAMES="$0" "$1"', driver("none"), LIST]
    assert_platforms(tmp_path, script, cuda, ["none", "one", "two"])


def test_a_command_inside_another_keeps_them_too(tmp_path, cuda):
    inner = run(tmp_path, CLSAN, CLSAN, LIST, env=cuda)
    assert inner.stdout.split() == ["one", "two", "one"]


@pytest.mark.parametrize("variant", ["runpath", "rpath"])
def test_a_loader_on_the_programs_own_search_path_keeps_its_order(tmp_path, cuda, variant):
    del cuda["LD_LIBRARY_PATH"]
    assert_platforms(tmp_path, [f"{LIST}_{variant}"], cuda, ["one", "two"])


def test_a_loader_that_a_child_brings_keeps_its_own_platforms(tmp_path, cuda):
    system_loader = run(tmp_path, HELPERS / "which_linked").stdout.strip()
    script = f"""
import ctypes
loader = ctypes.CDLL({system_loader!r})
platforms, count, name = (ctypes.c_void_p * 8)(), ctypes.c_uint(), ctypes.create_string_buffer(99)
loader.clGetPlatformIDs(8, platforms, ctypes.byref(count))
for platform in [*platforms[:count.value], None]:
    loader.clGetPlatformInfo(ctypes.c_void_p(platform), 0x902, ctypes.c_size_t(99), name, None)
    print(name.value.decode())
"""
    named = {"OCL_ICD_FILENAMES": driver("none")}
    assert_platforms(tmp_path, [sys.executable, "-c", script], cuda | named, ["two", "one"])


@pytest.mark.parametrize("registered", ["others", "none", "only a broken one"])
def test_kernels_are_checked_on_a_driver_that_only_the_environment_names(tmp_path, cuda, registered):
    if registered != "others":
        cuda["OCL_ICD_VENDORS"] = tmp_path / "no vendors"
    if registered == "only a broken one":
        write(tmp_path / "no vendors/gone.icd", "libgone.so\n")
    write(tmp_path / "k.cl", FAULTY)
    result = run(tmp_path, CLSAN, RUN_KERNEL, "k.cl", env=cuda | {"OCL_ICD_FILENAMES": POCL}, status=66)
    assert "1 error, 0 warnings; 1 of 1 launch instrumented" in result.stderr


@pytest.mark.parametrize("mode", ["fast", "precise"])
def test_a_loader_may_be_closed_and_opened_again(tmp_path, mode):
    run(tmp_path, CLSAN, f"--mode={mode}", "--json=log", HELPERS / "close_loader", status=66)
    assert {record["kind"] for record in records(tmp_path / "log", "finding")} == {"oob-write", "leak"}
    assert records(tmp_path / "log", "note") == []


@pytest.mark.parametrize("entries", [137, 148, 149, 200])
def test_a_dispatch_table_may_be_shorter_or_longer_than_the_headers(tmp_path, entries):
    status, used, in_headers = map(int, run(tmp_path, HELPERS / "attach_layer", LAYER, str(entries)).stdout.split())
    assert (status, used) == (0, min(entries, in_headers))


def test_a_dispatch_table_from_before_opencl_1_2_is_refused_with_a_note(tmp_path):
    result = run(tmp_path, HELPERS / "attach_layer", LAYER, "90")
    assert result.stdout.startswith("-30 ")
    assert "outdated ICD loader" in result.stderr
