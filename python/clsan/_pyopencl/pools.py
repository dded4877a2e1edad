"""A pool rounds a request up, and hands out blocks that others have used. The layer sees only the whole block."""

from __future__ import annotations

from typing import Any

from .._layer import calls, handle_of
from .wrapping import Function, wrap

_LIVE_SIZE = "_clsan_live_size"
_CL_MEM_SIZE = 0x1102


def live_size(memory: Any) -> int:
    """The bytes of a buffer or an SVM allocation that the program may use."""
    size: int = getattr(memory, _LIVE_SIZE, None) or memory.size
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
        if parameter == _CL_MEM_SIZE and vars(block).pop(_LIVE_SIZE, answer) != answer:
            calls.mark_live(block.int_ptr, 0, answer)
        return answer

    cl.PooledBuffer.get_info = get_info_of_block
    cl.PooledBuffer.size = property(lambda block: get_info_of_block(block, cl.mem_info.SIZE))

    def copying_whole_blocks(copy: Function) -> Function:
        """Without a count, PyOpenCL copies as much as both buffers hold, with their rounding."""

        def wrapper(queue: Any, src: Any, dst: Any, byte_count: int = -1, *args: Any, **kwargs: Any) -> Any:
            blocks = [each for each in (src, dst) if hasattr(each, _LIVE_SIZE) and byte_count == -1]
            for block in blocks:
                calls.mark_live(block.int_ptr, 0, get_info(block, cl.mem_info.SIZE))
            try:
                return copy(queue, src, dst, byte_count, *args, **kwargs)
            finally:
                for block in blocks:
                    calls.mark_live(block.int_ptr, 0, live_size(block))

        return wrapper

    wrap(cl, "_enqueue_copy_buffer", copying_whole_blocks)


def hook(cl: Any) -> None:
    wrap(cl.MemoryPool, "__call__", _marking_blocks)
    wrap(cl.MemoryPool, "allocate", _marking_blocks)
    _hook_buffer_size(cl)
    if hasattr(cl, "SVMPool"):
        wrap(cl.SVMPool, "__call__", _marking_blocks)
