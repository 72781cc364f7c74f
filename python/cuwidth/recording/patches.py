"""Changes to other packages and to the environment, all of which are undone together."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

_ABSENT = object()


class Patches(contextlib.ExitStack):
    def set(self, owner: Any, name: str, value: Any) -> None:
        """Sets an attribute, which the owner may lack or inherit."""
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if before is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, before)

    def replace(self, module: Any, name: str, stand_in: Callable[..., Any]) -> None:
        """Replaces a module's function. A copy that `from module import name` took meanwhile is undone too."""
        is_undone = False

        def forward(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True  # from pytest's reports
            return (getattr(module, name) if is_undone else stand_in)(*args, **kwargs)

        def undo() -> None:
            nonlocal is_undone
            is_undone = True

        self.set(module, name, functools.update_wrapper(forward, getattr(module, name, stand_in), updated=()))
        self.callback(undo)

    def set_variable(self, name: str, value: str | None) -> None:
        self.callback(_set_variable, name, os.environ.get(name))
        _set_variable(name, value)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def returning(value: Any) -> Callable[..., Any]:
    """A stand-in for a function that takes any arguments."""
    return lambda *args, **kwargs: value
