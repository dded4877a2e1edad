"""Programs for pyopencl_test.py. Those with a parameter make their slip if it is 1."""

import json
import sys

import clsan
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import tools
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import GenericScanKernel
from rig import add, context, fill, queue, zeros


def buffer_pool():
    return tools.MemoryPool(tools.ImmediateAllocator(queue))


def svm_pool():
    return tools.SVMPool(tools.SVMAllocator(context, queue=queue))


def counting(size, **options):
    return cla.to_device(queue, np.arange(size, dtype=np.float32), **options)


def pool_rounding(slip, make_pool=buffer_pool):
    cells = zeros(1000, allocator=make_pool())
    fill(queue, (1000 + slip,), None, cells.data)


def svm_pool_rounding(slip):
    pool_rounding(slip, svm_pool)


def smaller_block_again(slip):
    pool = buffer_pool()
    for size, work_items in (1000, 1000), (1010, 1010), (1000, 1000 + slip):
        cells = zeros(size, allocator=pool)
        fill(queue, (work_items,), None, cells.data)
        del cells
    assert pool.held_blocks == 1


def rounding_after_a_copy(slip):
    pool = buffer_pool()
    source, target = counting(1000, allocator=pool), zeros(1000, allocator=pool)
    cl.enqueue_copy(queue, target.data, source.data)
    assert target.get()[-1] == 999
    fill(queue, (1000 + slip,), None, target.data)


def recycled_block(slip, make_pool=buffer_pool):
    pool = make_pool()
    terms = counting(1000, allocator=pool)
    zeros(1000, allocator=pool)
    assert pool.held_blocks == 1
    sums = cla.empty(queue, 1000, np.float32, allocator=pool) if slip else zeros(1000, allocator=pool)
    add(queue, (1000,), None, terms.data, sums.data)
    queue.finish()


def recycled_svm_block(slip):
    recycled_block(slip, svm_pool)


def row(slip, allocator=None):
    grid = zeros((4, 10), allocator=allocator)
    fill(queue, (10 + slip,), None, grid[0].data)
    assert grid.get().sum() == 7 * (10 + slip)


def row_and_beyond(slip):
    grid = zeros((4, 10))
    fill(queue, (41 if slip else 10,), None, grid[0].data)


def svm_row(slip):
    row(slip, svm_pool())


def row_through_set_args(slip):
    grid = zeros((4, 10))
    fill.set_args(grid[0].data)
    cl.enqueue_nd_range_kernel(queue, fill, (10 + slip,), None)


shift = ElementwiseKernel(context, "float* to, long by, float* source", "to[i] = source[i + by]", "shift")


def elementwise_past_the_end(slip):
    cells = counting(100)
    shift(cells[50:60], slip, cells[10:20])
    assert cells.get()[59] == 19 + slip


def elementwise_before_the_start(slip):
    shift(zeros(10), -slip, counting(100)[10:20])


total = ReductionKernel(context, np.float32, "0", "a + b", "x[i + by]", "float* x, long by")


def reduction(slip):
    cells = counting(100)
    assert total(cells[10:12], slip).get() == 21 + 2 * slip
    total(cells[10:12], 0, out=cells[50])


sums_of = GenericScanKernel(
    context, np.float32, "float* x, long by, float* out", "x[i + by]", "a + b", "0", "out[i] = item"
)


def scan(slip):
    sums = zeros(10)
    sums_of(counting(100)[:10], slip, sums)
    assert sums.get()[-1] == 45 + 10 * slip


def doubles_for_floats(slip):
    cells = zeros(10, np.float64 if slip else np.float32)
    fill(queue, (10,), None, cells.data)


def elementwise_doubles(slip):
    shift(zeros(10, np.float64 if slip else np.float32), 0, zeros(10))


def short_rectangle(slip):
    grid, host = zeros((4, 8)), np.zeros(64, np.float32)[: 32 - slip]
    where = {"buffer_origin": (0, 0), "host_origin": (0, 0), "region": (32, 4)}
    cl.enqueue_copy(queue, host, grid.data, **where)


def short_image(slip):
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    image = getattr(cl, "create_image", cl.Image)(context, cl.mem_flags.READ_ONLY, form, shape=(4, 4))
    cl.enqueue_copy(queue, image, np.zeros(128, np.float32)[: 64 - slip], origin=(0, 0), region=(4, 4))


def whole_array_beside_a_view():
    grid = zeros((4, 10))
    first = grid[0]
    assert first.data is grid.data
    fill(queue, (40,), None, first.base_data)
    whole = grid.data
    cl.enqueue_copy(queue, first.data, np.ones(10, np.float32))
    fill(queue, (40,), None, whole)
    fill(queue, (10,), None, first.data)
    cl.Kernel.set_arg(fill, 0, whole)
    cl.enqueue_nd_range_kernel(queue, fill, (40,), None)
    add(queue, (10,), None, first.data, grid.base_data)
    fill(queue, (31,), None, grid[:, 0].data)


def whole_block():
    block = buffer_pool()(4000)
    assert block.size > 4000
    cl.enqueue_fill_buffer(queue, block, np.uint8(0), 0, block.size)
    fill(queue, (block.size // 4,), None, block)


def algorithms():
    for pool in buffer_pool(), svm_pool():
        host = np.arange(1000, dtype=np.float32)
        cells = counting(1000, allocator=pool)
        assert cla.sum(cells[100:200] + cells[:100]).get() == host[:200].sum()
        cells[:100] = cells[900:] + cells[900:]
        assert cells.get()[99] == 2 * 999


def other_types():
    for dtype in np.complex64, np.uint8, np.int64:
        scratch = zeros(40, dtype)
        fill(queue, (10,), None, scratch.data)
    doubles = zeros(10, np.float64)
    fill(queue, (20,), None, doubles.data)


def findings_of(name, *arguments):
    known = len(clsan.findings())
    with clsan.scope(name):
        globals()[name](*arguments)
    return [f"{found.severity} {found.kind}" for found in clsan.findings()[known:]]


slips, correct = json.loads(sys.argv[1])
found = {name: [findings_of(name, slip) for slip in (0, 1)] for name in slips}
print(json.dumps(found | {name: [findings_of(name)] for name in correct}))
