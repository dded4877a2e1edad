"""A pool rounds a request up, and hands out blocks that others have used. The layer sees only the whole block."""

from __future__ import annotations

from typing import Any

from .._layer import calls, handle_of
from .wrapping import Function, wrap

_LIVE_SIZE = "_clsan_live_size"


def live_size(memory: Any) -> int:
    """The bytes of a buffer or an SVM allocation that the program may use, or 0 if a pointer does not say."""
    size: int = getattr(memory, _LIVE_SIZE, None) or memory.size or 0
    return size


def _marking_blocks(allocate: Function) -> Function:
    def wrapper(pool: Any, size: int) -> Any:
        block = allocate(pool, size)
        if size:
            calls.mark_live(handle_of(block), 0, int(size))
            calls.mark_unwritten(handle_of(block), 0, int(size))
            if hasattr(block, "__dict__"):
                setattr(block, _LIVE_SIZE, int(size))
        return block

    return wrapper


def _hook_buffer_size(cl: Any) -> None:
    """A pooled buffer's size includes the rounding. As with malloc_usable_size, whoever asks for it may use it all."""
    get_info = cl.MemoryObjectHolder.get_info

    def get_info_of_block(block: Any, parameter: int, /) -> Any:
        answer = get_info(block, parameter)
        if parameter == cl.mem_info.SIZE and vars(block).pop(_LIVE_SIZE, answer) != answer:
            calls.mark_live(block.int_ptr, 0, answer)
        return answer

    cl.PooledBuffer.get_info = get_info_of_block
    cl.PooledBuffer.size = property(lambda block: get_info_of_block(block, cl.mem_info.SIZE))


def hook(cl: Any) -> None:
    wrap(cl.MemoryPool, "__call__", _marking_blocks)
    wrap(cl.MemoryPool, "allocate", _marking_blocks)
    _hook_buffer_size(cl)
    if hasattr(cl, "SVMPool"):
        wrap(cl.SVMPool, "__call__", _marking_blocks)
