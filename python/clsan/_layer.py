"""The calls of clsan.h."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_uint, c_void_p
from typing import Any

NOTE, EXPECTED, FAILURE, ANY = 4, 8, 16, 0x7FFF
TEXT, JSON = 0, 1

# The result's type, and then the parameters'.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "is_attached": (c_int,),
    "wait": (c_int,),
    "count": (c_size_t, c_int),
    "report_flags": (c_int, c_size_t),
    "get_report": (c_size_t, c_size_t, c_int, c_char_p, c_size_t),
    "dismiss": (c_int, c_size_t),
    "hold_text": (c_int, c_int),
    "begin_scope": (c_size_t, c_char_p),
    "end_scope": (c_int,),
    "expect": (c_int, c_char_p),
    "name_memory": (c_int, c_void_p, c_char_p),
    "mark_live": (c_int, c_void_p, c_size_t, c_size_t),
    "mark_unwritten": (c_int, c_void_p, c_size_t, c_size_t),
    "set_view": (c_int, c_void_p, c_uint, c_ssize_t, c_size_t),
    "tolerate_views": (c_int,),
    "set_element_type": (c_int, c_void_p, c_uint, c_char_p),
    "set_host_array": (c_int, c_void_p, c_size_t),
}


def path() -> str | None:
    """The layer that the ICD loader is told to load. It may be of another installation than this package."""
    entries = os.environ.get("OPENCL_LAYERS", "").split(":")
    return next((entry for entry in entries if "clsan" in os.path.basename(entry)), None)


class _Calls:
    """As in C, a call gives 0 without clsan, or if the layer is too old to have it. Calls release the GIL."""

    def __init__(self) -> None:
        self._library: ctypes.CDLL | None = None

    def load(self) -> bool:
        """Whether clsan is on. The first layer to be loaded stays, whatever happens to the environment."""
        if self._library is None and (layer := path()):
            with contextlib.suppress(OSError):  # The ICD loader passes over such a layer too.
                self._library = ctypes.CDLL(layer)
        return self._library is not None

    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        function = getattr(self._library, f"clsan_{name}", None) if self.load() else None
        if function is None:
            return lambda *arguments: 0
        function.restype, *function.argtypes = _SIGNATURES[name]
        setattr(self, name, function)
        return function


calls = _Calls()


def encoded(text: str) -> bytes:
    return text.replace("\0", "\\x00").encode(errors="backslashreplace")


def handle_of(memory: Any) -> int:
    """The cl_mem or the SVM pointer behind one of PyOpenCL's objects."""
    handle: int = memory.svm_ptr if hasattr(memory, "svm_ptr") else memory.int_ptr
    return handle


@functools.cache
def _library_is_a_driver(file: str) -> bool:
    if os.path.basename(file).startswith("libOpenCL"):
        return False
    try:
        function = ctypes.CDLL(file, os.RTLD_NOLOAD | os.RTLD_LAZY).clGetExtensionFunctionAddress
    except (OSError, AttributeError):
        return False
    # The search also goes through the libraries that this one links, such as a loader.
    address = ctypes.cast(function, c_void_p).value or 0
    return any(address in addresses for addresses, mapped in _mapped_libraries() if mapped == file)


def _mapped_libraries() -> list[tuple[range, str]]:
    with open("/proc/self/maps", "rb") as maps:
        rows = [os.fsdecode(line).rstrip("\n").split(maxsplit=5) for line in maps if b".so" in line]
    return [(range(*(int(end, 16) for end in row[0].split("-"))), row[5]) for row in rows if "x" in row[1]]


def loaded_driver() -> str | None:
    """An OpenCL driver in this process. Loaders load the drivers and the layers together, in their first call."""
    return next((file for _, file in _mapped_libraries() if _library_is_a_driver(file)), None)
