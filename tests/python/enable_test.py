"""enable(), findings() and checked()."""

import pytest
from commands import BUILD, records, write

ENABLED = "import clsan, pytest\nclsan.enable()\nimport rig\n"


def test_findings_are_typed_and_fail_the_run(script):
    text = """
import pyopencl, clsan
assert not clsan.is_enabled()
clsan.enable(mode="precise")
assert clsan.is_enabled() and pyopencl._PYOPENCL_NO_CACHE
import rig
rig.fill_ten(10)
assert clsan.findings() == []
with clsan.scope("too many"):
    rig.fill_ten(12)
(found,) = clsan.findings()
print(found.kind, found.severity, found.kernel, found.arg_name, found.offset, found.work_item, found.count, found.scope)
(launch,) = (stack for stack in found.stacks if stack.label == "kernel enqueued at")
print([frame.function for frame in launch.frames], launch.frames[-1].line, str(found).splitlines()[0])
"""
    assert script(text, status=66).stdout.splitlines() == [
        "oob-write error fill cells 40 (10, 0, 0) 2 too many",
        "['fill_ten', '<module>'] 10 clsan: error: out-of-bounds write in kernel fill [oob-write]",
    ]


def test_a_finding_leads_to_its_source(script):
    text = """
import clsan, linecache
clsan.enable(save_sources="saved sources")
import rig
rig.fill_ten(11)
(found,) = clsan.findings()
assert found.function == "fill" and found.program_stack.frames[0].file.endswith("rig.py")
assert linecache.getline(found.saved_file, found.saved_line) == found.source_line + "\\n"
"""
    script(text, status=66)


def test_options_reach_the_layer_and_children_share_the_log(script, tmp_path):
    log = write(tmp_path / "a: b.jsonl", "old\n")
    text = """
import clsan, pathlib, subprocess, sys
clsan.enable("fast", json=pathlib.Path("a: b.jsonl"), error_exitcode=0, leaks=False, kernels=["fill", "add"])
import rig
rig.fill_ten(11)
clsan.findings()
if len(sys.argv) == 1:
    subprocess.run([sys.executable, __file__, "child"], check=True)
"""
    script(text)
    assert [(each["mode"], each["errors"]) for each in records(log, "summary")] == [("fast", 1)] * 2
    assert len(records(log, "finding")) == 2


@pytest.mark.parametrize(
    ("options", "named"), [("mode='deeep'", "deeep"), ("redzones=1", "redzone"), ("suppressions='absent'", "absent")]
)
def test_a_bad_option_raises_and_changes_nothing(script, options, named):
    text = f"import clsan\ntry:\n  clsan.enable({options})\nexcept ValueError as e:\n  print(clsan.is_enabled(), e)"
    output = script(text).stdout
    assert output.startswith("False ")
    assert named in output


def test_it_is_too_late_once_the_platforms_are_listed(script):
    text = "import clsan, pyopencl\npyopencl.get_platforms()\nclsan.enable()\n"
    assert "AlreadyStartedError: OpenCL has already started without clsan" in script(text, status=1).stderr


def test_a_second_call_may_only_repeat_the_options(script):
    text = """
import clsan, pytest
clsan.enable("deep")
clsan.enable("fast", json="log")
import rig
clsan.enable("fast", json="log")
clsan.enable(leaks=True)
with pytest.raises(clsan.AlreadyStartedError, match="--mode=deep"):
    clsan.enable("deep")
"""
    script(text)


def test_under_the_command_it_keeps_the_commands_options(script, tmp_path):
    script(ENABLED + "clsan.enable('deep')\nrig.fill_ten(11)\n", "-m", "clsan", "--mode=deep", "--json=log", status=66)
    assert [(each["mode"], each["errors"]) for each in records(tmp_path / "log", "summary")] == [("deep", 1)]


@pytest.mark.parametrize("command", [[], ["-m", "clsan"]])
def test_checked_raises_each_time_and_then_leaves_the_status_alone(script, command):
    text = """
for each_launch in (True, True, False):
    went_on = False
    with pytest.raises(clsan.FaultError, match="out-of-bounds write") as caught, clsan.checked(each_launch=each_launch):
        rig.fill_ten(10)
        rig.fill_ten(11)
        went_on = True
    assert went_on != each_launch
    assert [found.offset for found in caught.value.findings] == [40]

with pytest.raises(clsan.FaultError) as caught, clsan.checked():
    cells = rig.zeros(10)
    rig.fill.set_args(cells.data)
    rig.cl.enqueue_nd_range_kernel(rig.queue, rig.fill, (11,), None)
    raise SystemExit("it went on")

with clsan.checked() as found:
    rig.draw_warning()
assert [each.severity for each in found] == ["warning"]

with pytest.raises(clsan.FaultError), clsan.checked():
    with pytest.raises(Exception):
        rig.fill_ten(11)

with clsan.checked():
    with pytest.raises(clsan.FaultError), clsan.checked():
        rig.fill_ten(11)

with pytest.raises(clsan.FaultError, match="arg-size") as caught, clsan.checked():
    rig.scale.set_arg(1, rig.np.float64(1))
assert isinstance(caught.value.__cause__, rig.cl.LogicError)

cells = rig.zeros(10)
clsan.name_memory(cells, "the grid")
with pytest.raises(clsan.FaultError, match="the grid"), clsan.checked():
    rig.fill(rig.queue, (11,), None, cells.data)
"""
    script(ENABLED + text, *command)


def test_checked_does_not_take_the_blame_for_an_earlier_fault(script):
    assert script(ENABLED + "rig.fill_ten(11)\nwith clsan.checked():\n  rig.fill_ten(10)\nprint(1)", status=66).stdout


def test_without_clsan_the_calls_warn(script):
    text = "import clsan, rig\nwith clsan.checked(), clsan.scope('a'):\n  rig.fill_ten(10)\nprint(clsan.findings())"
    # Without clsan, nothing else keeps the process from ending while the driver's threads run the kernel.
    result = script(text + "\nrig.queue.finish()")
    assert result.stdout == "[]\n"
    assert "app.py:2: NotCheckedWarning: clsan is off" in result.stderr


def test_a_layer_that_is_gone_counts_as_off(script):
    text = "import clsan\nprint(clsan.is_enabled())\nclsan.enable()\nprint(clsan.is_enabled())"
    assert script(text, env={"OPENCL_LAYERS": "/gone/libclsan.so"}).stdout == "False\nTrue\n"


def test_a_loader_that_ignores_layers_draws_a_warning(script):
    text = f"""
import clsan, ctypes
clsan.enable()
ctypes.CDLL("{BUILD}/tests/cli/khronos_like/libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
clsan.findings()
"""
    assert "OpenCL has started without clsan" in script(text, env={"OCL_ICD_FILENAMES": "libpocl.so.2"}).stderr
