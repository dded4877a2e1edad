"""PyOpenCL takes the size of a rectangular or an image transfer from its region, however short the host's array is."""

from __future__ import annotations

import functools
from typing import Any

from .._layer import calls
from .wrapping import Function, wrap

_PLACE_OF_HOST_ARRAY = {
    "_enqueue_read_buffer_rect": 2,
    "_enqueue_write_buffer_rect": 2,
    "_enqueue_read_image": 4,
    "_enqueue_write_image": 4,
}


def _telling_length(place: int, transfer: Function) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        array = args[place] if place < len(args) else None
        # Other objects with a buffer do not say where it is.
        pointer = getattr(array, "__array_interface__", {}).get("data")
        if isinstance(pointer, tuple):
            calls.set_host_array(pointer[0], getattr(array, "nbytes", 0))
        try:
            return transfer(*args, **kwargs)
        finally:
            calls.set_host_array(None, 0)

    return wrapper


def hook(cl: Any) -> None:
    for name, place in _PLACE_OF_HOST_ARRAY.items():
        wrap(cl, name, functools.partial(_telling_length, place))
