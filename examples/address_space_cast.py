"""Cast a global pointer to a struct pointer with no address space.

That makes it private. NVIDIA builds the kernel and then faults; other drivers refuse
to build it.

    clsan python3 address_space_cast.py
"""

import numpy as np
import pyopencl as cl

COUNT = 1000

# The cure is `global const Span* spans = (global const Span*)ends`.
SOURCE = """\
typedef struct { float from, to; } Span;
kernel void lengths(global const float* ends, global float* results) {
  size_t i = get_global_id(0);
  const Span* spans = (const Span*)ends;
  results[i] = spans[i].to - spans[i].from;
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "lengths")

    ends = np.zeros((COUNT, 2), dtype=np.float32)
    ends[:, 1] = np.arange(COUNT)
    results = np.empty(COUNT, dtype=np.float32)
    flags = cl.mem_flags
    source = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=ends)
    target = cl.Buffer(context, flags.WRITE_ONLY, results.nbytes)

    kernel(queue, (COUNT,), None, source, target)
    cl.enqueue_copy(queue, results, target)
    print(f"span 10 is {results[10]:g} long")


if __name__ == "__main__":
    main()
