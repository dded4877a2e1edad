from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def wrap(owner: object, name: str, wrapper_for: Callable[[Function], Function]) -> None:
    """Replace a function of a module or a class with the wrapper that is made for it."""
    original = getattr(owner, name)
    setattr(owner, name, functools.wraps(original)(wrapper_for(original)))
