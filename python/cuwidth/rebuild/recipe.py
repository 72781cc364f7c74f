"""A recipe holds all that Triton was given for one build, except the text of its functions, which is read anew.

It is JSON: `functions` gives the `file` and `line` of each function's `def`, for src/front/load/recipe.c, and `build`
is a pickle. That refers only to Triton and the standard library, so loading it imports none of the user's modules.
"""

from __future__ import annotations

import ast
import base64
import collections
import enum
import importlib
import inspect
import io
import json
import os
import pickle
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import triton.language
from triton.runtime import jit

from .functions import Function, define

EXTENSION = ".recipe"
_VERSION = 1
_JIT_FUNCTION = getattr(jit, "JITCallable", jit.JITFunction)  # the first is from Triton 3.5


class Ingredients(NamedTuple):
    source: Any  # an ASTSource
    settings: dict[str, Any]
    target: Any


def _is_shared(module: str | None) -> bool:
    """Whether the Python that compiles again can import it, and without running any of the user's code."""
    return (module or "").partition(".")[0] in {"triton", *sys.stdlib_module_names}


def _dotted_names(tree: ast.AST) -> Iterator[list[str]]:
    for node in ast.walk(tree):
        path: list[str] = []
        while isinstance(node, ast.Attribute):
            path.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            yield [node.id, *path]


def _copy_member(source: Mapping[str, Any], path: list[str], copy: dict[str, Any]) -> None:
    """Of a module of the user's, only the members that are used are taken."""
    if not path or path[0] not in source:
        return
    value = source[path[0]]
    if isinstance(value, ModuleType) and not _is_shared(value.__name__):
        _copy_member(vars(value), path[1:], vars(copy.setdefault(path[0], ModuleType(value.__name__))))
    else:
        copy[path[0]] = value


def _scope(function: Any) -> dict[str, Any]:
    """The globals that it uses, and triton.language, which an edit may be the first to use."""
    visible = function.get_capture_scope()
    definition = function.parse().body[0]
    local = {*function.fn.__code__.co_varnames, *function.fn.__code__.co_cellvars}
    scope = {name: value for name, value in visible.items() if value is triton.language}
    in_body = (path for path in _dotted_names(definition) if path[0] not in local)
    for path in (*_dotted_names(definition.args), *in_body):
        _copy_member(visible, path, scope)
    return {name: value for name, value in scope.items() if value is not function}


def _def_line(function: Any) -> int:
    """Python's line is that of the first decorator."""
    lines, first = inspect.getsourcelines(function.fn)
    return next(first + i for i, line in enumerate(lines) if line.lstrip().startswith("def "))


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, kernel: Any, symbol: str) -> None:
        super().__init__(stream)
        self.places: list[dict[str, Any]] = []
        self._kernel, self._symbol = kernel, symbol

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _JIT_FUNCTION):
            return self._reduce_function(value)
        if value is ModuleType:  # whose own name, builtins.module, leads nowhere
            return pkgutil.resolve_name, ("types:ModuleType",)
        if isinstance(value, ModuleType):
            name = value.__name__
            return (importlib.import_module, (name,)) if _is_shared(name) else (ModuleType, (name,), vars(value))
        if not isinstance(value, (type, FunctionType)) or _is_shared(value.__module__) or value in (define, Function):
            return NotImplemented
        if isinstance(value, enum.EnumMeta):
            members: Mapping[str, enum.Enum] = value.__members__
            kind = enum.IntEnum if issubclass(value, int) else enum.Enum
            return kind, (value.__name__, {name: member.value for name, member in members.items()})
        if hasattr(value, "_fields"):
            return collections.namedtuple, (value.__name__, value._fields)
        raise pickle.PicklingError(f"only the user's module defines {value!r}")

    def _reduce_function(self, function: Any) -> Any:
        module, name = function.fn.__module__, function.fn.__qualname__
        if _is_shared(module):
            return pkgutil.resolve_name, (f"{module}:{name}",)
        file, line = os.path.realpath(function.fn.__code__.co_filename), _def_line(function)
        self.places.append({"file": file, "line": line})
        symbol = self._symbol if function is self._kernel else None
        is_outlined = bool(getattr(function, "noinline", False))
        return define, (
            Function(type(function), module, name, file, line, function.src, symbol, is_outlined),
            _scope(function),
        )


def recipe_text(ingredients: Ingredients, symbol: str) -> str | None:
    """None for a build that depends on something that cannot be stored, such as a class of the user's."""
    stream = io.BytesIO()
    pickler = _Pickler(stream, ingredients.source.fn, symbol)
    try:
        pickler.dump(tuple(ingredients))
    except Exception:  # an object's own __reduce__ may raise anything
        return None
    build = base64.b64encode(stream.getvalue()).decode()
    return json.dumps({"version": _VERSION, "functions": pickler.places, "build": build})


def read_recipe(path: Path, copies: Path) -> Ingredients:
    """Takes a function from its file's copy under `copies`, if there is one."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found = super().find_class(module, name)
            return (lambda function, scope: define(function, scope, copies)) if found is define else found

    recipe = json.loads(path.read_bytes())
    return Ingredients(*Unpickler(io.BytesIO(base64.b64decode(recipe["build"]))).load())
