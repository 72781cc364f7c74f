"""Finds the shapes, strides and types of an operator's results, by running it on `meta` tensors."""

from __future__ import annotations

from typing import Any

import torch

from .traits import mapped, tensors_in, traits_of

META = torch.device("meta")
_MOST_LAYOUTS = 1 << 16
_PRODUCTS = frozenset({"mm", "addmm", "bmm", "baddbmm", "mv", "addmv", "convolution", "convolution_backward"})
_AUTOCAST_TYPES = (torch.float32, torch.float16, torch.bfloat16)


class _Layout:
    """All that a `meta` tensor is, less its identity."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._fields = (tuple(tensor.shape), tensor.stride(), tensor.dtype)

    def __repr__(self) -> str:
        return repr(self._fields)

    def tensor(self) -> torch.Tensor:
        shape, strides, dtype = self._fields
        return torch.empty_strided(shape, strides, dtype=dtype, device=META)


def as_meta(tensor: torch.Tensor) -> torch.Tensor:
    """A scalar on the CPU may be mixed with any device, and takes less part in type promotion."""
    return tensor if tensor.is_meta or (tensor.is_cpu and tensor.dim() == 0) else _Layout(tensor).tensor()


class Shapes:
    def __init__(self) -> None:
        self.autocasts = False
        self._layouts: dict[str, _Layout] = {}

    def run(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Most `meta` kernels are slow Python, so their answers are kept."""
        args, kwargs = mapped(as_meta, (args, kwargs))
        args = self.autocast(operator, args)
        if "device" in kwargs:
            kwargs["device"] = META
        if "generator" in kwargs:
            kwargs["generator"] = None
        if traits_of(operator).written:
            return operator(*args, **kwargs)
        key = repr((operator, torch.get_default_dtype(), mapped(_Layout, (args, kwargs))))
        if key in self._layouts:
            return self._layouts[key].tensor()
        result = operator(*args, **kwargs)
        if isinstance(result, torch.Tensor) and len(self._layouts) < _MOST_LAYOUTS:
            self._layouts[key] = _Layout(result)
        return result

    def autocast(self, operator: Any, args: tuple[Any, ...]) -> Any:
        """torch's autocast skips `meta` tensors. This is below autograd, so gradients come in mixed types."""
        if traits_of(operator).name not in _PRODUCTS:
            return args
        dtypes = [tensor.dtype for tensor in tensors_in(args)]
        if not all(dtype in _AUTOCAST_TYPES for dtype in dtypes):
            return args
        dtype = torch.get_autocast_dtype("cuda") if self.autocasts else min(dtypes, key=lambda dtype: dtype.itemsize)
        return mapped(lambda tensor: tensor.to(dtype), args)
