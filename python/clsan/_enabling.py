"""Turns clsan on in a running process. The command checks the options and says what the environment needs."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Union

import _clsan_imports

from . import _notebook
from ._layer import calls, loaded_driver

COMMAND = Path(__file__).absolute().parent / "prefix/bin/clsan"

Mode = Literal["fast", "precise", "deep"]
Value = Union[str, int, float, bool, os.PathLike[str], Iterable[str], None]

_applied_flags: set[str] = set()
_was_enabled_here = False


class AlreadyStartedError(RuntimeError):
    """OpenCL has started, so it is too late to turn clsan on or to change its options."""


def _flag(key: str, value: Value) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif isinstance(value, Iterable) and not isinstance(value, str):
        value = ",".join(value)
    return f"--{key.replace('_', '-')}={int(value) if isinstance(value, bool) else value}"


def _ask_command(*flags: str) -> str:
    answer = subprocess.run([COMMAND, *flags], env=os.environ, stdin=subprocess.DEVNULL, capture_output=True)
    complaint = answer.stderr.decode(errors="replace")
    if answer.returncode != 0:
        raise ValueError(complaint.removeprefix("clsan: ").strip())
    if complaint:
        print(complaint, end="", file=sys.stderr)
    return os.fsdecode(answer.stdout)


def _set_environment(flags: list[str]) -> None:
    for entry in _ask_command(*flags, "--print-environment").split("\0")[:-1]:
        name, _, value = entry.partition("=")
        if os.environ.get(name) != value:
            os.environ[name] = value
    # PyOpenCL read the variable when it was imported.
    if "pyopencl" in sys.modules and os.environ.get("PYOPENCL_NO_CACHE") == "1":
        vars(sys.modules["pyopencl"])["_PYOPENCL_NO_CACHE"] = True


def enable(mode: Mode | None = None, **options: Value) -> None:
    """Turn clsan on, for this process and those that it starts. Call it before the first call to OpenCL.

    The options are the command's, with `_` for `-`, as in `enable(mode="deep", log_file="clsan.log", leaks=False)`.
    Those that are left out or None keep what CLSAN_OPTIONS or an enclosing clsan command has set.

    Raises ValueError for a bad option. Once OpenCL has started, it raises AlreadyStartedError, unless clsan is running
    with these options already.
    """
    global _was_enabled_here
    flags = [_flag(key, value) for key, value in {"mode": mode, **options}.items() if value is not None]
    if calls.is_attached():
        new = [flag for flag in flags if flag not in _applied_flags]
        if new and _ask_command(*new, "--print-options") != _ask_command("--print-options"):
            raise AlreadyStartedError(
                f"clsan has already started with other options, so {' '.join(new)} cannot be applied. "
                "Restart Python, or the notebook's kernel, to change them."
            )
    elif driver := loaded_driver():
        raise AlreadyStartedError(
            f"OpenCL has already started without clsan: the driver {driver} is loaded. Call clsan.enable() before "
            "anything lists the platforms or makes a context. In a notebook, restart the kernel first."
        )
    else:
        _set_environment(flags)
        keys = {flag.partition("=")[0] for flag in flags}
        _applied_flags.difference_update([flag for flag in _applied_flags if flag.partition("=")[0] in keys])
        _applied_flags.update(flags)
    _was_enabled_here = True
    _clsan_imports.watch()
    _notebook.follow_cells()


def was_enabled_here() -> bool:
    """Whether this process has called `enable`, and not just inherited clsan."""
    return _was_enabled_here


def is_enabled() -> bool:
    """Whether clsan is on, through `enable`, `pytest --clsan` or the command."""
    return calls.load()


def current_mode() -> str:
    named = re.search(r"(?:^|(?<!\\):)mode=(\w+)", _ask_command("--print-options"))
    return named[1] if named else "precise"
