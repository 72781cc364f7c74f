"""What an operator's schema and tags say about it, and walks over its arguments."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def mapped(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, dict):
        return {key: mapped(function, item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return (list if isinstance(value, list) else tuple)(mapped(function, item) for item in value)
    return value


class Traits(NamedTuple):
    name: str
    is_view: bool
    written: tuple[tuple[int, str], ...]  # positions and names of arguments
    needs_values: bool  # for its result, or its result's shape
    ignores_values: bool
    python_key: Any  # the dispatch key under which a library implements it in Python


def _python_key(operator: Any) -> Any:
    """An implementation in C++ must not be called: it would launch on addresses that do not exist."""
    registrations = torch._C._dispatch_dump(operator.name())
    for key in ("CUDA", "CompositeExplicitAutograd"):
        if match := re.search(rf"^{key}(?:\[alias\])?: .*?registered at (.*?):\d+", registrations, re.MULTILINE):
            return None if re.search(r"\.(c|cc|cpp|cxx|cu|cuh|h|hpp)$", match[1]) else getattr(torch.DispatchKey, key)
    return None


@functools.cache
def traits_of(operator: Any) -> Traits:
    name = operator.overloadpacket.__name__
    arguments = enumerate(operator._schema.arguments)
    return Traits(
        name,
        operator.is_view or torch.Tag.inplace_view in operator.tags or name == "_unsafe_view",
        tuple((i, argument.name) for i, argument in arguments if argument.alias_info and argument.alias_info.is_write),
        torch.Tag.data_dependent_output in operator.tags or torch.Tag.dynamic_output_shape in operator.tags,
        name.startswith("new_") or name.endswith("_like"),
        None if operator.namespace in ("aten", "prims", "profiler") else _python_key(operator),
    )
