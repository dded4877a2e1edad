"""What a program asks of clsan while it runs."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from types import TracebackType
from typing import Any

from . import _notebook
from ._layer import calls, encoded, handle_of, loaded_driver
from ._reports import Finding, Reader, Report, findings_among, next_number


class FaultError(Exception):
    """The code in a `checked` block has caused an error. The message is the report."""

    __module__ = "clsan"

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings: tuple[Finding, ...] = tuple(findings)


class NotCheckedWarning(RuntimeWarning):
    """Findings were asked for, but clsan is not checking this process."""

    __module__ = "clsan"


def why_unchecked() -> str | None:
    if not calls.load():
        return "clsan is off, so nothing is checked. Call clsan.enable() first, or use `python -m clsan`."
    if not calls.is_attached() and loaded_driver():
        return (
            "OpenCL has started without clsan, so nothing is checked. Its loader may ignore layers, as that of the "
            "CUDA toolkit does. Run the program under `python -m clsan`, which replaces such a loader."
        )
    return None


def _warn_if_unchecked() -> None:
    if reason := why_unchecked():
        warnings.warn(reason, NotCheckedWarning, stacklevel=3)


def findings() -> list[Finding]:
    """Wait for the kernels that have been enqueued, and give this process's errors and warnings so far."""
    _warn_if_unchecked()
    return findings_among(Reader().read())


@contextlib.contextmanager
def scope(name: str) -> Iterator[None]:
    """Label the findings of a block with the name. They merge with none from outside the block."""
    has_begun = calls.begin_scope(encoded(name))
    try:
        yield
    finally:
        if has_begun:
            calls.end_scope()


def name_memory(memory: Any, name: str) -> None:
    """Have reports use the name for PyOpenCL's buffer or SVM allocation, or for the one that holds an array."""
    holder = getattr(memory, "base_data", memory)
    if holder is not None:
        calls.name_memory(handle_of(holder), encoded(name))


class _Thread(threading.local):
    block: checked | None = None


_thread = _Thread()


class checked:
    """A block that raises FaultError if its code causes an error, or anything else that would fail the run.

    A kernel that is called through PyOpenCL is waited for and raises in that call, unless `each_launch` is false.
    Any other fault raises at the end of the block. `with checked() as found` gives a list that gets the block's
    findings, with its warnings.
    """

    def __init__(self, *, each_launch: bool = True) -> None:
        self._each_launch = each_launch

    def __enter__(self) -> list[Finding]:
        caller = sys._getframe(1)
        file = caller.f_code.co_filename
        self._scope = scope(f"{_notebook.cell_of(file) or os.path.basename(file)}:{caller.f_lineno}")
        self._scope.__enter__()
        self._reader = Reader(next_number())
        self._found: list[Finding] = []
        self._failures: list[Report] = []
        self._outer, _thread.block = _thread.block, self
        return self._found

    def __exit__(self, cls: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        __tracebackhide__ = True
        _thread.block = self._outer
        self._scope.__exit__(None, None, None)
        if error is not None and not isinstance(error, Exception):
            return
        _warn_if_unchecked()
        has_new = self._read()
        for report in self._failures:
            report.dismiss()
        # The block may have swallowed what a launch raised.
        if has_new or (self._failures and not isinstance(error, FaultError)):
            raise self._error() from error

    def _read(self) -> bool:
        reports = self._reader.read()
        self._found += findings_among(reports)
        failures = [report for report in reports if report.fails and not report.is_dismissed]
        self._failures += failures
        return bool(failures)

    def _error(self) -> FaultError:
        text = "\n".join(map(_notebook.text_of, self._failures))
        return FaultError(text.removeprefix("clsan: "), findings_among(self._failures))


def after_launch() -> None:
    __tracebackhide__ = True
    block = _thread.block
    if block is not None and block._each_launch and block._read():
        raise block._error()
