"""Reads the user's source to find which answer gets past the `assert`, `while` or raising `if` that is being tested."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from .sites import user_frames

_Point = tuple[int, int]  # a line and a column


class Term(NamedTuple):
    """A part of a condition that has no `and`, `or` or `not` around it."""

    start: _Point
    end: _Point
    answer: bool
    is_asserted: bool  # and not a loop's


class _Condition(NamedTuple):
    start: _Point  # of its statement
    terms: list[Term]


def _terms(test: ast.expr, answer: bool, is_asserted: bool) -> Iterator[Term]:
    if isinstance(test, ast.BoolOp):
        for value in test.values:
            yield from _terms(value, answer, is_asserted)
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _terms(test.operand, not answer, is_asserted)
    else:
        is_negated = isinstance(test, ast.Compare) and getattr(test.comparators[0], "value", None) is False
        end = (test.end_lineno or 0, test.end_col_offset or 0)
        yield Term((test.lineno, test.col_offset), end, answer != is_negated, is_asserted)


@functools.lru_cache(maxsize=64)
def _conditions(file: str) -> dict[int, list[_Condition]]:
    """By each of their lines."""
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return {}
    conditions: dict[int, list[_Condition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Assert, ast.While)) or (
            isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise)
        ):
            terms = list(_terms(node.test, isinstance(node, ast.Assert), not isinstance(node, ast.While)))
            for line in range(node.lineno, (node.test.end_lineno or node.lineno) + 1):
                conditions.setdefault(line, []).append(_Condition((node.lineno, node.col_offset), terms))
    return conditions


def _trail(frame: FrameType) -> list[tuple[_Point, _Point]]:
    """The extents of the frame's instructions, from the current one backwards. Python has them from 3.11."""
    positions = itertools.islice(getattr(frame.f_code, "co_positions", tuple)(), frame.f_lasti // 2 + 1)
    return [((line, column), (last, end)) for line, last, column, end in positions if column is not None][::-1]


def current_term() -> Term | None:
    frame = next(user_frames(), None)
    conditions = frame and _conditions(frame.f_code.co_filename).get(frame.f_lineno)
    if not frame or not conditions:
        return None
    trail = _trail(frame)
    if not trail:
        return next((term for term in conditions[0].terms if frame.f_lineno <= term.end[0]), None)
    terms = [term for each in conditions if each.start <= trail[0][0] < each.terms[-1].end for term in each.terms]
    # The instruction that tests a term may span the whole statement, but those that computed it lie within it.
    return next((term for start, end in trail for term in terms if term.start <= start and end <= term.end), None)


def passing_answer(default: bool) -> bool:
    term = current_term()
    return term.answer if term else default


def is_in_assertion() -> bool:
    term = current_term()
    return bool(term and term.is_asserted)
