"""The layer's reports as Python values."""

from __future__ import annotations

import ctypes
import dataclasses
import json
from collections.abc import Mapping
from typing import Any, Literal

from . import _layer
from ._layer import calls


@dataclasses.dataclass(frozen=True)
class Frame:
    """A call on the host. Only a native frame has a module."""

    function: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None


@dataclasses.dataclass(frozen=True)
class Stack:
    """Where something was done, such as "kernel enqueued at". The innermost frame comes first."""

    label: str
    frames: tuple[Frame, ...]


@dataclasses.dataclass(frozen=True)
class Finding:
    """An error or a warning. The fields are those of the JSON log, and are None where they do not apply.

    `text`, which is also `str(finding)`, is the whole report. `record` is the whole JSON record.
    """

    kind: str
    severity: Literal["error", "warning"]
    message: str
    text: str = dataclasses.field(repr=False)
    record: Mapping[str, Any] = dataclasses.field(repr=False, compare=False)
    hint: str | None = dataclasses.field(default=None, repr=False)
    kernel: str | None = None
    launch: int | None = None
    arg_index: int | None = None
    arg_name: str | None = None
    buffer_size: int | None = None
    offset: int | None = None
    access_size: int | None = None
    count: int | None = None
    work_item: tuple[int, int, int] | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    function: str | None = None
    source_line: str | None = dataclasses.field(default=None, repr=False)
    saved_file: str | None = dataclasses.field(default=None, repr=False)
    saved_line: int | None = dataclasses.field(default=None, repr=False)
    scope: str | None = None
    program_stack: Stack | None = dataclasses.field(default=None, repr=False)
    stacks: tuple[Stack, ...] = dataclasses.field(default=(), repr=False)

    def __str__(self) -> str:
        return self.text


def _fields_of(cls: type[Frame | Finding], record: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: record[field.name] for field in dataclasses.fields(cls) if field.name in record}


def _stack_from(record: Mapping[str, Any]) -> Stack:
    return Stack(record["label"], tuple(Frame(**_fields_of(Frame, frame)) for frame in record["frames"]))


@dataclasses.dataclass(frozen=True)
class Report:
    """A finding or a note."""

    number: int
    flags: int
    text: str
    record: Mapping[str, Any]

    @property
    def is_note(self) -> bool:
        return bool(self.flags & _layer.NOTE)

    @property
    def is_expected(self) -> bool:
        return bool(self.flags & _layer.EXPECTED)

    @property
    def fails(self) -> bool:
        return bool(self.flags & _layer.FAILURE)

    @property
    def is_dismissed(self) -> bool:
        return self.number in _dismissed

    def dismiss(self) -> None:
        """Say that the user has been told, so that neither a test nor the exit status need fail for it again."""
        _dismissed.add(self.number)
        calls.dismiss(self.number)

    def finding(self) -> Finding:
        fields: dict[str, Any] = _fields_of(Finding, self.record) | {"text": self.text, "record": self.record}
        if "work_item" in fields:
            fields["work_item"] = tuple(fields["work_item"])
        if "program_stack" in fields:
            fields["program_stack"] = _stack_from(fields["program_stack"])
        fields["stacks"] = tuple(map(_stack_from, fields.get("stacks", ())))
        return Finding(**fields)


_dismissed: set[int] = set()


def _fetch(number: int, form: int) -> str:
    room = ctypes.create_string_buffer(calls.get_report(number, form, None, 0) + 1)
    calls.get_report(number, form, room, len(room))
    return room.value.decode(errors="replace").rstrip("\n")


def next_number() -> int:
    count: int = calls.count(_layer.ANY)
    return count


class Reader:
    """Gives each report once, from the one with the number `first` on."""

    def __init__(self, first: int = 0) -> None:
        self._next = first

    def read(self) -> list[Report]:
        """Wait for the kernels that have been enqueued, and give what is new."""
        calls.wait()
        numbers = range(self._next, next_number())
        self._next = numbers.stop
        # The layer forgets the oldest of very many reports.
        records = ((number, _fetch(number, _layer.JSON)) for number in numbers)
        return [
            Report(number, calls.report_flags(number), _fetch(number, _layer.TEXT), json.loads(record))
            for number, record in records
            if record
        ]


def findings_among(reports: list[Report]) -> list[Finding]:
    return [report.finding() for report in reports if not report.is_note and not report.is_expected]
