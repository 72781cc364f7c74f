"""Invents what the host reads from a tensor whose contents are not known, so that the program goes on."""

from __future__ import annotations

import ast
import functools
import linecache
from typing import Any

import torch

from .sites import user_frames

# As an error it is below any tolerance, and yet it is positive and can be divided by.
_FLOAT = 2.0**-40


def _is_negated(test: ast.expr, line: int) -> bool:
    if isinstance(test, ast.BoolOp):
        return _is_negated(next((term for term in test.values if line <= (term.end_lineno or 0)), test.values[0]), line)
    if isinstance(test, ast.Compare) and isinstance(test.comparators[0], ast.Constant):
        return test.comparators[0].value is False
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and not _is_negated(test.operand, line)


@functools.lru_cache(maxsize=64)
def _passing_answers(file: str) -> dict[int, bool]:
    """For each line of an `assert`, an `if` that raises or a `while`, the answer that gets past it."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return {}
    answers = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assert, ast.While)) or (
            isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
        ):
            for line in range(node.lineno, (node.test.end_lineno or node.lineno) + 1):
                answers[line] = isinstance(node, ast.Assert) != _is_negated(node.test, line)
    return answers


def truth(default: bool) -> bool:
    frame = next(user_frames(), None)
    return _passing_answers(frame.f_code.co_filename).get(frame.f_lineno, default) if frame else default


def hint(operation: str, argument: torch.Tensor, result: torch.Tensor) -> None:
    """Takes comparisons to have found no mismatch: `all` of them hold, and the `sum` of those that fail is 0."""
    if operation == "all":
        result.untyped_storage().cuwidth_guess = True
    elif operation == "count_nonzero" or (operation == "sum" and argument.dtype == torch.bool):
        result.untyped_storage().cuwidth_guess = 0


def entry(tensor: torch.Tensor) -> Any:
    """The value of each of the tensor's entries. As a size, 1 still launches a kernel."""
    hinted = getattr(tensor.untyped_storage(), "cuwidth_guess", None)
    if tensor.dtype == torch.bool:
        return truth(bool(hinted))
    if tensor.is_floating_point() or tensor.is_complex():
        return _FLOAT
    return 1 if hinted is None else hinted
