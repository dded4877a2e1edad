"""Hooks each of PyOpenCL's modules once the program has imported it.

clsan.pth runs this at the start of every Python process under clsan. It lies outside the package and imports next to
nothing, so that a process that does not use PyOpenCL stays as it is.

PYTEST_DONT_REWRITE keeps pytest from warning that a part of its plugin was imported before it.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

MODULES = ("pyopencl", "pyopencl.array", "pyopencl.reduction", "pyopencl.scan")


def _hook(module: "ModuleType") -> None:
    try:
        from clsan._pyopencl import hook

        hook(module)
    except Exception as error:  # An unknown PyOpenCL must not cost the program its import.
        print(f"clsan: note: the pools and views of {module.__name__} go unchecked: {error!r}", file=sys.stderr)


class _Finder:
    """Has the other finders find the module, and adds a step to its loader."""

    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in MODULES:
            return None
        others = sys.meta_path[sys.meta_path.index(cls) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in others if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        # A loader that has the module's name serves that module alone.
        if spec is None or spec.loader is None or getattr(spec.loader, "name", None) != name:
            return spec
        loader = spec.loader

        def execute_and_hook(module: "ModuleType") -> None:
            del loader.exec_module
            loader.exec_module(module)
            _hook(module)

        loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec


def watch() -> None:
    if _Finder in sys.meta_path:
        return
    sys.meta_path.insert(0, _Finder)
    for name in MODULES:
        if name in sys.modules:
            _hook(sys.modules[name])
