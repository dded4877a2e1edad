"""Finds the array that a kernel's argument stands for. A slice shares its buffer with the whole array.

    kernel(queue, size, None, a[1:])        # ElementwiseKernel and Array's operators pass the array itself
    reduction(a[1:])                        # passes base_data, so the arrays are kept in mind during its call
    kernel(queue, size, None, a[0].data)    # `data` was read inside the kernel's call
    kernel(queue, size, None, a.base_data)  # unknown, and so is a `data` that was put in a variable

`a[0].data` is the very object that `a.data` is, and a stand-in could change the program. So each reading of `data` is
noted with its place in the source. A launch believes those that lie between the brackets of its own call, if there are
as many of them as it has arguments with that buffer.
"""

from __future__ import annotations

import collections
import functools
import itertools
import sys
import threading
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .pools import live_size
from .wrapping import Function, wrap

_MOST_READINGS = 256

# By the character of NumPy's dtype. These are the types that the layer can judge.
_ELEMENT_TYPES = {"d": b"double", "D": b"double"}


class View(NamedTuple):
    begin: int
    end: int
    element_type: bytes | None

    def joined(self, other: View) -> View:
        element_type = self.element_type if self.element_type == other.element_type else None
        return View(min(self.begin, other.begin), max(self.end, other.end), element_type)

    def is_part_of(self, memory: Any) -> bool:
        return memory is not None and (self.begin > 0 or self.end < live_size(memory))


class _Reading(NamedTuple):
    """It holds neither the frame nor the buffer, which would keep memory from going back to its pool."""

    frame_id: int
    code: CodeType
    instruction: int
    memory_id: int
    view: View


class _Thread(threading.local):
    def __init__(self) -> None:
        self.readings: collections.deque[_Reading] = collections.deque(maxlen=_MOST_READINGS)
        self.of_algorithm: dict[int, View] = {}


_thread = _Thread()
_array_types: tuple[type[Any], ...] = ()


def _view_of(array: Any) -> View:
    begin = end = int(array.offset)
    if array.flags.forc:
        end += int(array.size) * array.dtype.itemsize
    elif array.size:
        end += array.dtype.itemsize
        for length, stride in zip(array.shape, array.strides):
            reach = (int(length) - 1) * int(stride)
            begin, end = begin + min(reach, 0), end + max(reach, 0)
    return View(begin, end, _ELEMENT_TYPES.get(array.dtype.char))


@functools.lru_cache(maxsize=4096)
def _is_inside(code: CodeType, inner: int, outer: int) -> bool:
    """Whether the source of one instruction is a part of another's. Python knows that from 3.11 on."""
    if not hasattr(code, "co_positions"):
        return False
    spans: list[Any] = [next(itertools.islice(code.co_positions(), at // 2, None)) for at in (inner, outer)]
    if None in spans[0] + spans[1]:
        return False
    (begin, end), (outer_begin, outer_end) = (((span[0], span[2]), (span[1], span[3])) for span in spans)
    return bool(outer_begin < begin and end < outer_end)


def _read_in_call(caller: FrameType, arguments: Sequence[Any]) -> dict[int, View]:
    read = collections.defaultdict(list)
    for frame_id, code, instruction, memory_id, view in _thread.readings:
        if frame_id == id(caller) and code is caller.f_code and _is_inside(code, instruction, caller.f_lasti):
            read[memory_id].append(view)
    _thread.readings.clear()
    ids = list(map(id, arguments))
    return {key: functools.reduce(View.joined, views) for key, views in read.items() if len(views) == ids.count(key)}


def of_arguments(caller: FrameType | None, arguments: Sequence[Any]) -> dict[int, list[View | None]]:
    """For the id of each object that PyOpenCL will set, the views of its arguments in their order.

    It is empty if none says more than the layer knows already.
    """
    known = _thread.of_algorithm
    if _thread.readings and caller is not None:
        known = known | _read_in_call(caller, arguments)
    views: dict[int, list[View | None]] = {}
    is_worth_telling = False
    for argument in arguments:
        is_array = isinstance(argument, _array_types)
        memory = argument.base_data if is_array else argument
        view = _view_of(argument) if is_array else known.get(id(argument))
        views.setdefault(id(memory), []).append(view)
        if view and (view.element_type or view.is_part_of(memory)):
            is_worth_telling = True
    return views if is_worth_telling else {}


def hook_array(array_type: type[Any]) -> None:
    global _array_types
    _array_types = (array_type,)
    get_data = array_type.data.fget

    @functools.wraps(get_data)
    def data(array: Any) -> Any:
        memory = get_data(array)
        reader = sys._getframe(1)
        _thread.readings.append(_Reading(id(reader), reader.f_code, reader.f_lasti, id(memory), _view_of(array)))
        return memory

    array_type.data = property(data)


def _keeping_views_in_mind(call: Function) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        views: dict[int, View] = {}
        for array in (*args, *kwargs.values()):
            if isinstance(array, _array_types):
                view = _view_of(array)
                views[id(array.base_data)] = view.joined(views.get(id(array.base_data), view))
        outer, _thread.of_algorithm = _thread.of_algorithm, views
        try:
            return call(*args, **kwargs)
        finally:
            _thread.of_algorithm = outer

    return wrapper


def hook_algorithm(algorithm_type: type[Any]) -> None:
    wrap(algorithm_type, "__call__", _keeping_views_in_mind)
