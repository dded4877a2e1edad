"""clsan, the sanitizer for OpenCL programs.

    import clsan
    clsan.enable()            # before the first call to OpenCL
    with clsan.checked():     # raises clsan.FaultError
        kernel(queue, (1024,), None, array.data)

The manual's page is docs/python.md. PYTEST_DONT_REWRITE lets a program import this before it starts pytest.
"""

from ._checking import FaultError, NotCheckedWarning, checked, findings, name_memory, scope
from ._enabling import AlreadyStartedError, enable, is_enabled
from ._reports import Finding, Frame, Stack

__all__ = [
    "AlreadyStartedError",
    "FaultError",
    "Finding",
    "Frame",
    "NotCheckedWarning",
    "Stack",
    "checked",
    "enable",
    "findings",
    "is_enabled",
    "name_memory",
    "scope",
]
