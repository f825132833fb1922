"""Marks regions of a Python program, which `percore stat --by region` then measures.

    from percore_marker import region

    with region("solve"):
        ...

`region` also decorates a function. Outside percore nothing is loaded, and the calls do nothing.
"""

import ctypes
import functools
import inspect
import os
from typing import Any, Callable, Optional, TypeVar, cast

__all__ = ["begin", "end", "region"]

Function = TypeVar("Function", bound=Callable[..., Any])


def _load() -> Optional[ctypes.PyDLL]:
    """PyDLL keeps the interpreter's lock, so a marker never waits to get that back."""
    if "PERCORE_MARKERS" not in os.environ:
        return None
    try:
        return ctypes.PyDLL(os.environ.get("PERCORE_MARKER_LIBRARY", "libpercore-marker.so.0"))
    except OSError:
        return None


_library = _load()


def begin(name: str) -> None:
    if _library:
        _library.percore_region_begin(name.encode(errors="replace"))


def end(name: str) -> None:
    if _library:
        _library.percore_region_end(name.encode(errors="replace"))


class region:
    """A region that lasts for a `with` block, or for each call of the decorated function."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> "region":
        begin(self.name)
        return self

    def __exit__(self, *exception: object) -> None:
        end(self.name)

    def __call__(self, function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs in pieces, so put `with region(...)` inside it")

        def call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        async def await_call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return await function(*arguments, **keywords)

        wrapper = await_call if inspect.iscoroutinefunction(function) else call
        return cast(Function, functools.wraps(function)(wrapper))
