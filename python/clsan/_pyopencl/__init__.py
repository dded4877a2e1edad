"""Tells the layer what only PyOpenCL knows. Each hook calls the function that it replaces, with the same arguments."""

from __future__ import annotations

from types import ModuleType

from .. import _notebook
from . import host_arrays, launches, pools, views


def hook(module: ModuleType) -> None:
    if module.__name__ == "pyopencl":
        _notebook.follow_cells()
        pools.hook(module._cl)
        host_arrays.hook(module._cl)
        launches.hook(module)
    elif module.__name__ == "pyopencl.array":
        views.hook_array(module.Array)
    elif module.__name__ == "pyopencl.reduction":
        views.hook_algorithm(module.ReductionKernel)
    elif module.__name__ == "pyopencl.scan":
        views.hook_algorithm(module.GenericScanKernel)
