"""Array work with dpnp, whose kernels are SYCL and reach the driver as SPIR-V, with unified shared memory."""

import dpnp
import numpy as np

from programs.report import Report, time_steps


def run(size: str) -> Report:
    count, side, steps = {"full": (16_000_000, 1024, 20), "small": (500_000, 192, 10)}[size]
    random = np.random.default_rng(1)
    x = dpnp.asarray(random.random(count, dtype=np.float32), device="opencl")
    keys = dpnp.asarray(random.integers(0, 1 << 16, count, dtype=np.int32), device="opencl")
    # A product of floats would go to oneMKL, which uses no kernel on a CPU.
    matrix = dpnp.asarray(random.integers(0, 9, (side, side), dtype=np.int32), device="opencl")
    results = {}

    def step() -> None:
        results["sum"] = float(dpnp.sum(dpnp.sqrt(x * x + 1) - x))
        results["scan"] = float(dpnp.cumsum(dpnp.sort(keys) & 7)[count - 1])
        results["product"] = float(dpnp.sum(matrix @ matrix))

    seconds = time_steps(step, x.sycl_queue.wait, 1, steps)
    return Report(x.sycl_device.name, results, seconds)
