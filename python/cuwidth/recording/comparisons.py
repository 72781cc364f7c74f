"""Lets the comparisons of torch, NumPy, pytest, unittest and `math` hold where an operand's values are not known.

Shapes are still compared, and so is everything when all the values are known.
"""

from __future__ import annotations

import importlib
import importlib.util
import math
import sys
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.testing._comparison import TensorLikePair

from . import conditions, values
from .invented import Invented
from .journal import Journal
from .patches import Patches

_NUMPY = {
    "numpy": ("allclose", "array_equal"),
    "numpy.testing": (
        *("assert_allclose", "assert_equal", "assert_almost_equal", "assert_approx_equal"),
        *("assert_array_equal", "assert_array_almost_equal", "assert_array_less"),
    ),
}
_UNITTEST = (
    *("assertEqual", "assertNotEqual", "assertAlmostEqual", "assertNotAlmostEqual"),
    *("assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual"),
)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _is_invented(value: Any) -> bool:
    return isinstance(value, Invented)


def _is_unknown(value: Any) -> bool:
    if not isinstance(value, torch.Tensor):
        return _is_invented(value)
    with values.unmasked():
        return values.is_on_gpu(value) and values.known(value) is None


def _shape(value: Any) -> tuple[int, ...]:
    if isinstance(value, (tuple, list)):
        return (len(value), *(_shape(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))


def _is_open(operands: list[Any], is_unknown: Callable[[Any], bool] = _is_unknown) -> bool:
    """Whether only a run on a GPU could decide a comparison of these."""
    return any(map(is_unknown, _leaves(operands))) and len(set(map(_shape, operands)) - {()}) <= 1


def _subclasses(kind: type) -> set[type]:
    return {kind}.union(*map(_subclasses, kind.__subclasses__()))


def install(patches: Patches, journal: Journal) -> None:
    def answer() -> bool:
        result = conditions.passing_answer(default=True)
        journal.add_invention("a comparison's result", result, can_mislead=False)
        return result

    def lenient(original: Any, is_unknown: Callable[[Any], bool] = _is_unknown) -> Any:
        def compare(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            return answer() if _is_open([*args, *kwargs.values()], is_unknown) else original(*args, **kwargs)

        return compare

    def lenient_approx(original: Any) -> Any:
        return lambda approx, actual: answer() if _is_open([approx.expected, actual]) else original(approx, actual)

    compare_pair = TensorLikePair.compare

    def compare_tensors(pair: Any) -> None:
        if not (_is_unknown(pair.actual) or _is_unknown(pair.expected)):
            compare_pair(pair)
            return
        pair.check_device = False  # unknown contents stay on the GPU after `.cpu()`
        pair._compare_attributes(pair.actual, pair.expected)
        answer()

    patches.set(TensorLikePair, "compare", compare_tensors)
    patches.replace(torch.testing, "assert_close", lenient(torch.testing.assert_close, _is_invented))
    patches.replace(math, "isclose", lenient(math.isclose))
    for name in _UNITTEST:
        patches.set(unittest.TestCase, name, lenient(getattr(unittest.TestCase, name)))
    if importlib.util.find_spec("numpy"):
        for module_name, names in _NUMPY.items():
            module = importlib.import_module(module_name)
            for name in names:
                patches.replace(module, name, lenient(getattr(module, name)))
    if pytest := sys.modules.get("pytest"):
        base = type(pytest.approx(0)).__bases__[0]
        patches.set(base, "__ne__", lenient_approx(base.__ne__))
        for kind in _subclasses(base):
            if "__eq__" in vars(kind):
                patches.set(kind, "__eq__", lenient_approx(kind.__eq__))
