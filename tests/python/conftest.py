import os
import shutil
import sys
import tomllib

import pytest
from commands import BUILD, SOURCE, run, write

RIG = '''
import numpy as np
import pyopencl as cl
import pyopencl.array as cla

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, """
kernel void fill(global float* cells) { cells[get_global_id(0)] = 7; }
kernel void add(global const float* terms, global float* sums) { sums[get_global_id(0)] += terms[get_global_id(0)]; }
kernel void scale(global float* cells, float factor) { cells[get_global_id(0)] *= factor; }
""").build()
fill, add, scale = (cl.Kernel(program, name) for name in ("fill", "add", "scale"))

def zeros(shape, dtype=np.float32, **options):
    return cla.to_device(queue, np.zeros(shape, dtype), **options)

def fill_ten(work_items):
    cells = zeros(10)
    fill(queue, (work_items,), None, cells.data)

def draw_warning():
    cells = zeros(10)
    scale(queue, (10,), None, cells.data, np.int32(3))
'''


def environment_with_build_tree(folder):
    """Lays the package out as its wheel does, but with the build tree for its installation."""
    run(folder, sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", ".")
    (packages,) = folder.glob("lib/*/site-packages")
    shutil.copytree(SOURCE / "python", packages, dirs_exist_ok=True)
    (packages / "clsan/prefix").symlink_to(BUILD)
    plugins = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"]
    write(packages / "clsan-0.dist-info/METADATA", "Name: clsan\nVersion: 0\n")
    write(packages / "clsan-0.dist-info/RECORD", "_clsan_imports.py,,\nclsan/__init__.py,,\n")
    write(packages / "clsan-0.dist-info/entry_points.txt", f"[pytest11]\nclsan = {plugins['clsan']}\n")
    return folder / "bin/python"


@pytest.fixture(scope="session")
def interpreter(tmp_path_factory):
    if "CLSAN_TEST_INSTALLED" in os.environ:
        return sys.executable
    if "-fsanitize" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("a sanitizer build")
    return environment_with_build_tree(tmp_path_factory.mktemp("venv"))


@pytest.fixture(scope="session")
def python_in(interpreter):
    """Runs Python in a folder, where `rig` can be imported and starts OpenCL."""

    def python_in(folder, *arguments, **options):
        write(folder / "rig.py", RIG)
        return run(folder, interpreter, *arguments, **options)

    return python_in


@pytest.fixture
def python(python_in, tmp_path):
    return lambda *arguments, **options: python_in(tmp_path, *arguments, **options)


@pytest.fixture
def script(python, tmp_path):
    """Runs the text as app.py."""

    def script(text, *before, **options):
        write(tmp_path / "app.py", text)
        return python(*before, "app.py", **options)

    return script
