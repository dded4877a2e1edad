"""Times a PyOpenCL scan bare and under clsan by turns, and prints a row like clsan-bench's."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 30
SCANS_PER_ROUND = 10


def serve() -> None:
    """Answers each line of input with the microseconds that one scan took."""
    import numpy as np
    import pyopencl as cl
    import pyopencl.array
    from pyopencl.scan import InclusiveScanKernel

    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    is_gpu = context.devices[0].type == cl.device_type.GPU
    values = pyopencl.array.zeros(queue, 1 << (24 if is_gpu else 18), np.int32)
    scan = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    for _ in range(300 if is_gpu else 20):
        scan(values)
    for _ in sys.stdin:
        queue.finish()
        start = time.perf_counter()
        for _ in range(SCANS_PER_ROUND):
            scan(values)
        queue.finish()
        print((time.perf_counter() - start) * 1e6 / SCANS_PER_ROUND, flush=True)


def timed(worker: "subprocess.Popen[str]") -> float:
    assert worker.stdin and worker.stdout
    print(file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def compare(clsan: Path) -> None:
    command = [sys.executable, __file__, "--serve"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bare,
        subprocess.Popen(
            [os.fspath(clsan), "--strict", "--leaks=0", "--", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as wrapped,
    ):
        rounds = [(timed(bare), timed(wrapped)) for _ in range(1 + ROUNDS)][1:]
    low, ratio, high = statistics.quantiles(second / first for first, second in rounds)
    bare_us, wrapped_us = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{'pyopencl_scan':30} {bare_us:10.2f} {wrapped_us:10.2f} {ratio:7.3f}x  {low:6.3f} - {high:<6.3f} {ROUNDS:6}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clsan", type=Path, default=Path("build/bin/clsan"))
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve()
    else:
        compare(arguments.clsan)
