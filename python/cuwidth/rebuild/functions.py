"""Makes a Triton function from its `def` in a file, without running the rest of that file."""

from __future__ import annotations
import __future__

import ast
import functools
from pathlib import Path
from typing import Any, NamedTuple


class Function(NamedTuple):
    """A function as it was when it was recorded."""

    kind: Any  # JITFunction, or one of its relatives
    module: str
    qualified_name: str
    file: str
    line: int
    text: str
    symbol: str | None  # of a kernel
    is_outlined: bool


class StaleSource(Exception):
    """A function is no longer the one that was recorded."""


@functools.cache
def _definitions(file: Path) -> dict[int, ast.FunctionDef]:
    return {node.lineno: node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.FunctionDef)}


def _define_from(file: Path, function: Function, scope: dict[str, Any]) -> Any:
    definition = _definitions(file)[function.line]
    definition.decorator_list = []
    scope = {**scope, "__name__": function.module}
    exec(compile(ast.Module([definition], []), file, "exec", __future__.annotations.compiler_flag), scope)
    plain = scope[definition.name]
    plain.__qualname__ = function.qualified_name
    settings: dict[str, Any] = {"noinline": True} if function.is_outlined else {}
    if function.symbol:
        settings["repr"] = lambda _: function.symbol
    scope[definition.name] = function.kind(plain, **settings)  # for a function that calls itself
    return scope[definition.name]


def define(function: Function, scope: dict[str, Any], copies: Path) -> Any:
    """The function as its file's copy has it. A copy has the file's whole path under `copies`, and the same lines."""
    file = Path(function.file)
    try:
        original = _define_from(file, function, scope)
    except (OSError, SyntaxError, KeyError, NameError):
        original = None
    if original is None or original.src != function.text:
        raise StaleSource(f"{file}: {function.qualified_name} has changed since it was recorded; record it again")
    copy = copies / file.relative_to(file.anchor)
    return _define_from(copy, function, scope) if copy.exists() else original
