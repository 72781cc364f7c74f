"""Numbers and arrays that remember that they were invented, so that an assertion about them holds wherever it comes."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import conditions
from .sites import user_frames

_TESTS = ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__", "__bool__")
_ARITHMETIC = (
    *(f"__{side}{name}__" for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow") for side in ("", "r")),
    *("__neg__", "__abs__", "__round__"),
)


class Invented:
    """The base of all these types."""


def _test(original: Any) -> Any:
    def test(*operands: Any) -> Any:
        # What torch or Triton compares on the way to an assertion's result is not the assertion.
        is_users = sys._getframe(1) is next(user_frames(), None)
        term = conditions.current_term() if is_users else None
        return term.answer if term and term.is_asserted else original(*operands)

    return test


def _marking(original: Any) -> Any:
    return lambda *operands: marked(original(*operands))


def _subtype(base: type, tests: tuple[str, ...], derivations: tuple[str, ...]) -> Any:
    members = {name: _test(getattr(base, name)) for name in tests}
    members |= {name: _marking(getattr(base, name)) for name in derivations}
    # A pickle must load where there is no cuwidth.
    members["__reduce_ex__"] = lambda value, protocol: _plain(value, base, protocol)
    return type(base.__name__, (Invented, base), {**members, "__hash__": base.__hash__})


def _plain(value: Any, base: type, protocol: int) -> Any:
    return (base, (base(value),)) if base in (int, float) else value.view(base).__reduce_ex__(protocol)


_NUMBERS = {base: _subtype(base, _TESTS, _ARITHMETIC) for base in (int, float)}


@functools.cache
def _array_type(base: type) -> Any:
    """NumPy itself hands a subtype on to what is computed from it. It need not be installed."""
    return _subtype(base, ("__bool__",), ("item", "tolist"))


def marked(value: Any) -> Any:
    """What `item`, `tolist` or `numpy` returned, as invented."""
    kind: type = type(value)
    if kind is list:
        return [marked(item) for item in value]
    if kind in _NUMBERS:
        return _NUMBERS[kind](value)
    return value.view(_array_type(kind)) if kind.__name__ == "ndarray" else value
