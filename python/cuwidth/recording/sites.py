"""Finds the user's code on the stack: whatever is not Python's library, a framework, a test runner or cuwidth."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import NamedTuple

_FRAMEWORKS = frozenset(
    {"cuwidth", "torch", "triton", "numpy", "pytest", "_pytest", "pluggy", "xdist", "execnet", "__channelexec__"}
    | {"IPython", "ipykernel", "ipykernel_launcher", "traitlets", "tornado"}
)
_STANDARD_LIBRARY = os.path.realpath(sysconfig.get_path("stdlib"))
_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__))) + os.sep


class Site(NamedTuple):
    file: str
    line: int
    entries: tuple[str, ...]


@functools.cache
def _is_users(file: str, module: str) -> bool:
    # Neither test is enough: `site-packages` lies in that folder, and a user's module can have a standard name.
    top = os.path.relpath(os.path.realpath(file), _STANDARD_LIBRARY).partition(os.sep)[0]
    is_standard = top.removesuffix(".py") in sys.stdlib_module_names
    is_own = os.path.realpath(file).startswith(_PACKAGE)
    is_generated = not module  # as torch.compile's wrappers are
    return not (
        is_standard or is_own or is_generated or file.startswith("<") or module.partition(".")[0] in _FRAMEWORKS
    )


def user_frames() -> Iterator[FrameType]:
    """From the innermost outwards."""
    frame: FrameType | None = sys._getframe()
    while frame:
        # Under `python -m pytest`, only its package tells whose `__main__` is.
        module = frame.f_globals.get("__package__") or frame.f_globals.get("__name__", "")
        if _is_users(frame.f_code.co_filename, str(module)):
            yield frame
        frame = frame.f_back


def _is_wrapper(frame: FrameType, callees: list[CodeType]) -> bool:
    """Whether this is a decorator's closure, which holds a function that it has called."""
    held = (frame.f_locals.get(name) for name in frame.f_code.co_freevars)
    functions = [each for value in held if isinstance(value, FunctionType) for each in (value, inspect.unwrap(value))]
    return any(getattr(function, "__code__", None) in callees for function in functions)


def _entries(frames: list[FrameType]) -> tuple[str, ...]:
    codes = [frame.f_code for frame in frames]
    for depth, code in reversed(list(enumerate(codes))):
        is_function = code.co_flags & inspect.CO_NEWLOCALS and code.co_name.isidentifier()
        if is_function and not _is_wrapper(frames[depth], codes[:depth]):
            return (code.co_name,)
    return ()


def current_site() -> Site | None:
    """The user's innermost line, with the outermost function that led to it."""
    frames = list(user_frames())
    if not frames:
        return None
    return Site(os.path.abspath(frames[0].f_code.co_filename), frames[0].f_lineno, _entries(frames))
