"""Keeps the true contents of small tensors, since sizes, offsets and masks steer the host's code.

A tensor on the GPU is a `meta` tensor, which has no contents. If they are known, its storage carries a twin on the CPU,
so views of the tensor share them as they would on a GPU.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import torch
import torch._guards

_MOST_INTEGERS = 1 << 24
_MOST_FLOATS = 1 << 16  # enough for a mask such as `torch.rand(batch, length) < 0.5`


class _Thread(threading.local):
    sees_meta = False


thread = _Thread()


@contextlib.contextmanager
def unmasked() -> Iterator[None]:
    """Within this, torch is as it is without a recording, and `meta` tensors do not pose as `cuda` ones."""
    before, thread.sees_meta = thread.sees_meta, True
    modes = [torch.overrides._pop_mode() for _ in range(torch._C._len_torch_function_stack())]  # as of a default device
    try:
        with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunctionSubclass():
            yield
    finally:
        for mode in reversed(modes):
            torch.overrides._push_mode(mode)
        thread.sees_meta = before


def is_compiling() -> bool:
    """torch.compile traces with `meta` tensors of its own, which stand for nothing on the GPU."""
    return torch._guards.CompileContext.try_get() is not None


def is_wrapper(kind: Any) -> bool:
    """Whether this subclass of tensors does its own dispatching, as DTensor and the tracer's do."""
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def place_on_gpu(tensor: torch.Tensor) -> None:
    tensor.untyped_storage().cuwidth_is_on_gpu = True


def is_on_gpu(tensor: torch.Tensor) -> bool:
    if torch._C.TensorBase.device.__get__(tensor).type != "meta" or is_wrapper(type(tensor)):
        return False
    return not is_compiling() or hasattr(tensor.untyped_storage(), "cuwidth_is_on_gpu")


def is_small(tensor: torch.Tensor) -> bool:
    most = _MOST_FLOATS if tensor.is_floating_point() or tensor.is_complex() else _MOST_INTEGERS
    return bool(max(tensor.numel(), tensor.untyped_storage().nbytes() // tensor.element_size()) <= most)


def known(tensor: torch.Tensor) -> torch.Tensor | None:
    """The tensor's contents, as a view that may be written."""
    if tensor.is_cpu:
        return tensor
    storage = tensor.untyped_storage()
    twin = getattr(storage, "cuwidth_twin", None)
    if twin is None or twin.nbytes() != storage.nbytes():  # the latter after `resize_`
        return None
    return torch.empty(0, dtype=tensor.dtype).set_(twin, tensor.storage_offset(), tensor.shape, tensor.stride())


def allocate(tensor: torch.Tensor) -> torch.Tensor:
    """Makes the contents of the tensor's whole storage known, as zeros."""
    storage = tensor.untyped_storage()
    storage.cuwidth_twin = torch.zeros(storage.nbytes(), dtype=torch.uint8).untyped_storage()
    return known(tensor)


def forget(tensor: torch.Tensor) -> None:
    tensor.untyped_storage().cuwidth_twin = None
