"""In Jupyter and IPython, makes each run of a cell a scope, and prints its reports under it."""

from __future__ import annotations

import collections
import functools
import linecache
import re
import sys
from collections.abc import Iterator
from typing import Any

from ._layer import calls, encoded
from ._reports import Frame, Reader, Report, next_number

# How the layer shows a frame in a cell, whose number it may not know.
_PLACE_IN_CELL = re.compile(r"<cell(?: \d+)?>:(\d+)$")


def _shell() -> Any:
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython() if get_ipython else None


def cell_of(file: str | None) -> str | None:
    """The cell that a temporary file stands for, such as "In[3]"."""
    numbers: dict[str | None, int] = getattr(getattr(_shell(), "compile", None), "_filename_map", {})
    return f"In[{numbers[file]}]" if file in numbers else None


def text_of(report: Report) -> str:
    """The report, whose stacks name each cell and quote its line."""
    if report.is_note:
        return report.text
    finding = report.finding()
    stacks = collections.deque(filter(None, (finding.program_stack, *finding.stacks)))
    in_cells: Iterator[Frame] = iter(())
    lines = []
    for line in report.text.split("\n"):
        if stacks and line.startswith(f"  {stacks[0].label}  "):
            in_cells = (frame for frame in stacks.popleft().frames if cell_of(frame.file))
        shown = _PLACE_IN_CELL.search(line)
        frame = next((each for each in in_cells if each.line == int(shown[1])), None) if shown else None
        if shown and frame and frame.file:
            code = linecache.getline(frame.file, int(shown[1])).strip()
            line = f"{line[: shown.start()]}{cell_of(frame.file)}, line {frame.line}:  {code}"
        lines.append(line)
    return "\n".join(lines)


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

    def begin(self, info: object = None, *, is_running: bool = False) -> None:
        # A cell that runs another, as %%capture does, has no end between the two beginnings.
        if self._is_in_scope:
            return
        # Versions of IPython differ in when they count a cell, but all put it in the history just before it runs.
        number = len(self._shell.history_manager.input_hist_raw) - is_running
        self._is_in_scope = bool(calls.begin_scope(encoded(f"In[{number}]")))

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
    cells.begin(is_running=True)


def follow_cells() -> None:
    if (shell := _shell()) is not None:
        _follow(shell)
