"""In Jupyter and IPython, makes each run of a cell a scope, and prints its reports under it."""

from __future__ import annotations

import functools
import linecache
import os
import re
import sys
from typing import Any

from ._layer import calls, encoded
from ._reports import Reader, Report, next_number


def _shell() -> Any:
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython() if get_ipython else None


def text_of(report: Report) -> str:
    """The report, with cells in place of the temporary files that stand for them."""
    cells: dict[str, int] = getattr(getattr(_shell(), "compile", None), "_filename_map", {})
    text = report.text
    for stack in report.record.get("stacks", ()):
        for frame in stack["frames"]:
            file, line = frame.get("file"), frame.get("line")
            if file in cells:
                place = f"In[{cells[file]}], line {line}:  {linecache.getline(file, line).strip()}"
                shown = rf"\S*{re.escape(os.path.basename(file))}:{line}$"
                text = place.join(re.split(shown, text, flags=re.MULTILINE))
    return text


def _real_standard_error() -> int:
    """ipykernel sends descriptor 2 to whichever cell is running a little later. Its stream has the original."""
    try:
        return sys.stderr.fileno()
    except (OSError, ValueError):
        return 2


class _Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._reader = Reader(next_number())
        self._is_in_scope = False

    def begin(self, info: object = None) -> None:
        # A cell that runs another, as %%capture does, has no end between the two beginnings.
        if not self._is_in_scope:
            self._is_in_scope = bool(calls.begin_scope(encoded(f"In[{self._shell.execution_count}]")))

    def end(self, result: object = None) -> None:
        if self._is_in_scope:
            self._is_in_scope = False
            calls.end_scope()
        for report in self._reader.read():
            if not report.is_dismissed:
                print(text_of(report), file=sys.stderr, flush=True)


@functools.cache
def _follow(shell: Any) -> None:
    calls.hold_text(_real_standard_error())
    cells = _Cells(shell)
    shell.events.register("pre_run_cell", cells.begin)
    shell.events.register("post_run_cell", cells.end)
    cells.begin()


def follow_cells() -> None:
    if (shell := _shell()) is not None:
        _follow(shell)
