"""The applications of the benchmark."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# A twin may round differently, and some sums are taken in no fixed order.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Application:
    program: str
    title: str
    # The others run only when named, and stay out of the mean and the worst case.
    is_standard: bool = True
    # Relative, for the results that vary more than TOLERANCE between bare runs.
    tolerances: Mapping[str, float] = field(default_factory=dict)


APPLICATIONS = [
    Application("lattice", "lattice Boltzmann solver"),
    Application("water", "OpenMM water box", tolerances={"last energy": 0.02}),
    Application("arrays", "PyOpenCL arrays"),
    Application("gemm", "CLBlast gemm"),
    Application("matmul", "tiled matmul"),
    Application("edges", "OpenCV edge detection"),
    Application("convnet", "tinygrad convnet"),
    Application("spectrum", "Reikna FFT"),
    Application("scan", "PyOpenCL scan", is_standard=False),
    Application("sycl", "SYCL through dpnp", is_standard=False),
]
