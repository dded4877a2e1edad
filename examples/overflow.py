"""Square 1000 numbers with 1024 work-items.

The answer is right and every call succeeds, but the last 24 work-items write past the
end of the buffer.

    clsan python3 overflow.py
"""

import numpy as np
import pyopencl as cl

COUNT = 1000
GROUP_SIZE = 64

# The cure is to pass the count, and to return early when i >= count.
SOURCE = """\
kernel void square(global float* squares) {
  size_t i = get_global_id(0);
  squares[i] = (float)(i * i);
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "square")

    squares = np.empty(COUNT, dtype=np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, squares.nbytes)

    # The global size has to be a multiple of the local size, so it is rounded up.
    global_size = (COUNT + GROUP_SIZE - 1) // GROUP_SIZE * GROUP_SIZE
    kernel(queue, (global_size,), (GROUP_SIZE,), buffer)
    cl.enqueue_copy(queue, squares, buffer)
    print(f"{COUNT - 1} squared is {squares[-1]:.0f}")


if __name__ == "__main__":
    main()
