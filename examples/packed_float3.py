"""Pass an array of shape (1000, 3) to a kernel that reads float3.

A float3 takes 16 bytes and a row takes 12. Every call succeeds, and the numbers are
wrong.

    clsan python3 packed_float3.py
"""

import numpy as np
import pyopencl as cl

COUNT = 1000

# The cure is an array of shape (COUNT, 4), or a float pointer and vload3.
SOURCE = """\
kernel void heights(global const float3* points, global float* results) {
  size_t i = get_global_id(0);
  results[i] = points[i].z;
}
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(), "heights")

    points = np.zeros((COUNT, 3), dtype=np.float32)
    points[:, 2] = np.arange(COUNT)
    results = np.empty(COUNT, dtype=np.float32)
    flags = cl.mem_flags
    source = cl.Buffer(context, flags.READ_ONLY | flags.COPY_HOST_PTR, hostbuf=points)
    target = cl.Buffer(context, flags.WRITE_ONLY, results.nbytes)

    kernel(queue, (COUNT,), None, source, target)
    cl.enqueue_copy(queue, results, target)
    print(f"point 10 is at height {results[10]:g}")


if __name__ == "__main__":
    main()
