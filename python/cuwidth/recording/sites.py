"""Finds the user's code on the stack: whatever is not Python's library, a framework, a test runner or cuwidth."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

_FRAMEWORKS = frozenset(
    {"cuwidth", "torch", "triton", "numpy", "pytest", "_pytest", "pluggy", "xdist", "execnet", "__channelexec__"}
    | {"IPython", "ipykernel", "ipykernel_launcher", "traitlets", "tornado"}
)
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__))) + os.sep


class Site(NamedTuple):
    file: str
    line: int
    entries: tuple[str, ...]


@functools.cache
def _is_users(file: str, module: str) -> bool:
    is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
    is_own = os.path.realpath(file).startswith(_PACKAGE)
    is_generated = not module  # as torch.compile's wrappers are
    return not (
        is_standard or is_own or is_generated or file.startswith("<") or module.partition(".")[0] in _FRAMEWORKS
    )


def user_frames() -> Iterator[FrameType]:
    """From the innermost outwards."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if _is_users(frame.f_code.co_filename, str(frame.f_globals.get("__name__", ""))):
            yield frame
        frame = frame.f_back


def current_site() -> Site | None:
    """The user's innermost line, with the outermost function that led to it."""
    frames = list(user_frames())
    if not frames:
        return None
    codes = (frame.f_code for frame in reversed(frames))
    functions = [code.co_name for code in codes if code.co_flags & inspect.CO_NEWLOCALS and code.co_name.isidentifier()]
    return Site(os.path.abspath(frames[0].f_code.co_filename), frames[0].f_lineno, tuple(functions[:1]))
