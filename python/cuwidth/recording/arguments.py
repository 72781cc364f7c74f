"""Describes a launch's Python arguments as the parameters of its PTX."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch

from . import values
from .builds import Build
from .journal import Line

_FLOAT_FORMATS = {"fp16": "<e", "bf16": "<f", "fp32": "<f", "f32": "<f", "fp64": "<d"}
_EXACT_IN_JSON = 1 << 53
_TENSOR_MAP_BYTES = 128


class Parameter(NamedTuple):
    name: str
    type: str
    value: Any


def _leaves(source: Any, path: tuple[int, ...], parameter: Parameter) -> Iterator[Parameter]:
    if parameter.type == "constexpr" or path in source.constants:
        return
    if isinstance(parameter.type, tuple):
        for i, (kind, value) in enumerate(zip(parameter.type, parameter.value, strict=False)):
            yield from _leaves(source, (*path, i), Parameter(f"{parameter.name}.{i}", kind, value))
    else:
        yield parameter


def _descriptor_fields(parameter: Parameter, sizes: Sequence[int]) -> list[Parameter]:
    """A descriptor is a tensor map, or else a pointer, extents and some flags. Its extents then follow once more."""
    name, descriptor = parameter.name, parameter.value
    extents = [Parameter(f"{name}.shape.{i}", "i64", size) for i, size in enumerate(descriptor.shape)]
    extents += [Parameter(f"{name}.stride.{i}", "i64", stride) for i, stride in enumerate(descriptor.strides)]
    fields = [Parameter(name, "*", descriptor.base)]
    if sizes[0] != _TENSOR_MAP_BYTES:
        fields += extents
        while sizes[len(fields)] == 1:
            fields.append(Parameter(f"{name}.flag", "u1", None))
    return fields + extents


def parameters_of(source: Any, build: Build, args: Sequence[Any]) -> list[Parameter]:
    """`args` has a value for each of the function's parameters, constexprs included."""
    parameters: list[Parameter] = []
    for i, (name, value) in enumerate(zip(source.fn.arg_names, args, strict=False)):
        for leaf in _leaves(source, (i,), Parameter(name, source.signature.get(name, "constexpr"), value)):
            is_descriptor = leaf.type.startswith("tensordesc")
            parameters += (
                _descriptor_fields(leaf, build.parameter_bytes[len(parameters) :]) if is_descriptor else [leaf]
            )
    return parameters


def tensor_of(parameter: Parameter) -> torch.Tensor | None:
    value = getattr(parameter.value, "base", parameter.value)  # `triton.reinterpret` wraps a tensor
    return value if isinstance(value, torch.Tensor) else None


def _integer(number: int) -> int | str:
    return number if abs(number) <= _EXACT_IN_JSON else str(number)


def _float_bits(kind: str, number: float) -> int:
    try:
        packed = struct.pack(_FLOAT_FORMATS[kind], number)
    except OverflowError:
        packed = struct.pack(_FLOAT_FORMATS[kind], number * float("inf"))
    return int.from_bytes(packed[2:] if kind == "bf16" else packed, "little")


def _buffer(tensor: torch.Tensor, is_written: bool) -> Line:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=False))
    buffer = {
        "bytes": _integer((last + 1) * tensor.element_size() if tensor.numel() else 0),
        "shape": list(tensor.shape),
        "strides": list(tensor.stride()),
        "dtype": str(tensor.dtype).removeprefix("torch."),
    }
    # What a kernel writes, it may also read back.
    if not (is_written or tensor.is_floating_point() or tensor.is_complex()) and tensor.numel():
        contents = values.known(tensor)
        if contents is not None:
            is_reducible = contents.dtype.is_signed or contents.element_size() == 1
            bounds = contents.aminmax() if is_reducible else (f(contents.flatten().tolist()) for f in (min, max))
            buffer["min"], buffer["max"] = (_integer(int(bound)) for bound in bounds)
    return buffer


def describe(parameters: list[Parameter], build: Build) -> list[Line]:
    """Triton's scratch pointers, which follow the function's own parameters, get only their size."""
    arguments: list[Line] = [{"bytes": size} for size in build.parameter_bytes]
    for position, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
        argument["name"] = parameter.name
        if (tensor := tensor_of(parameter)) is not None:
            if argument["bytes"] != _TENSOR_MAP_BYTES:
                argument["buffers"] = [_buffer(tensor, position in build.written)]
        elif parameter.type in _FLOAT_FORMATS:
            argument["value"] = _integer(_float_bits(parameter.type, parameter.value))
        elif parameter.type[0] in "iu" and parameter.value is not None:
            argument["value"] = _integer(int(parameter.value))
    return arguments
