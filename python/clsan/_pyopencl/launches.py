"""Gives the layer the view and the type of each argument that PyOpenCL sets from an array, and lets `checked` raise."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Sequence
from typing import Any

from .._checking import after_launch
from .._layer import calls
from . import views
from .wrapping import Function, wrap


class _Thread(threading.local):
    def __init__(self) -> None:
        self.views: dict[int, list[views.View | None]] = {}


_thread = _Thread()


def _finding_views(first_argument: int, function: Function) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        _thread.views = views.of_arguments(sys._getframe().f_back, args[first_argument:])
        try:
            return function(*args, **kwargs)
        finally:
            _thread.views = {}

    return wrapper


def _checking_launch(enqueue: Function) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        event = enqueue(*args, **kwargs)
        after_launch()
        return event

    return wrapper


def _telling_views(set_arguments: Function) -> Function:
    """Only here are the indices known, as one array may become a buffer and an offset."""

    def wrapper(kernel: Any, indices_and_values: Sequence[Any]) -> None:
        set_arguments(kernel, indices_and_values)
        if not (views_by_id := _thread.views):
            return
        for index, value in zip(indices_and_values[::2], indices_and_values[1::2]):
            waiting = views_by_id.get(id(value))
            if not waiting or (view := waiting.pop(0)) is None or value is None:
                continue
            if view.is_part_of(value):
                calls.set_view(kernel.int_ptr, index, view.begin, view.end - view.begin)
            if view.element_type:
                calls.set_element_type(kernel.int_ptr, index, view.element_type)

    return wrapper


def hook(pyopencl: Any) -> None:
    calls.tolerate_views()
    wrap(pyopencl.Kernel, "_set_arg_multi", _telling_views)
    wrap(pyopencl.Kernel, "set_args", functools.partial(_finding_views, 1))
    # The views come from the caller's frame, so their wrapper is the outer one.
    wrap(pyopencl.Kernel, "__call__", lambda call: _finding_views(4, _checking_launch(call)))
    wrap(pyopencl, "enqueue_nd_range_kernel", _checking_launch)
