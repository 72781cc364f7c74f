"""Makes `meta` tensors pose as `cuda` ones, in those of `torch.Tensor`'s members that do not reach the dispatcher."""

from __future__ import annotations

import itertools
import threading
from typing import Any

import torch
import torch.utils._device

from . import invented, values
from .device import CUDA, StandInDevice
from .journal import Journal
from .patches import Patches

_Base = torch._C.TensorBase
_addresses = itertools.count(1 << 40, 1 << 40)


def _poses(tensor: torch.Tensor) -> bool:
    return not values.thread.sees_meta and values.is_on_gpu(tensor)


def _device(tensor: torch.Tensor) -> torch.device:
    return CUDA if _poses(tensor) else _Base.device.__get__(tensor)


def _is_gpu(device: Any) -> bool:
    return type(device) is int or (isinstance(device, (str, torch.device)) and torch.device(device).type == "cuda")


def _to(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    """A move to the GPU of what is there already must return the tensor itself."""
    gpu = "meta" if _poses(tensor) else CUDA
    if args and _is_gpu(args[0]):
        args = (gpu, *args[1:])
    if _is_gpu(kwargs.get("device")):
        kwargs["device"] = gpu
    return _Base.to(tensor, *args, **kwargs)


def _cuda(tensor: torch.Tensor, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> torch.Tensor:
    return _to(tensor, CUDA, **kwargs)


def _from_data(original: Any) -> Any:
    """`torch.tensor` and its like move their data to the device without the dispatcher's mode seeing it."""

    def construct(data: Any, *args: Any, **kwargs: Any) -> Any:
        is_tensor = isinstance(data, torch.Tensor)
        device = kwargs.get("device", None if is_tensor else torch.utils._device.CURRENT_DEVICE)
        if values.thread.sees_meta or not _is_gpu(device):
            return original(data, *args, **kwargs)
        requires_grad = kwargs.pop("requires_grad", False)
        tensor = _to(
            original(data, *args, **{**kwargs, "device": _Base.device.__get__(data) if is_tensor else "cpu"}), CUDA
        )
        return tensor.requires_grad_() if requires_grad else tensor

    return construct


def _new_tensor(tensor: torch.Tensor, data: Any, **kwargs: Any) -> torch.Tensor:
    return torch.tensor(data, **{"dtype": tensor.dtype, "device": tensor.device, **kwargs})


def _set_data(tensor: torch.Tensor, data: torch.Tensor) -> None:
    """A module's move keeps its parameters' identities. torch allows that between the CPU and a GPU, but not `meta`."""
    if tensor.is_meta == data.is_meta:
        _Base.data.__set__(tensor, data)
        return
    gradient = tensor.grad
    torch._C._swap_tensor_impl(tensor, data.detach().requires_grad_(tensor.requires_grad))
    tensor.grad = gradient if gradient is None else gradient.to(data)


def _loading(restore: Any) -> Any:
    """`torch.load` moves whole storages, without the dispatcher."""

    def restore_location(storage: torch.UntypedStorage, location: str) -> Any:
        if not location.startswith("cuda"):
            return restore(storage, location)
        return torch.empty(0, dtype=torch.uint8).set_(storage).to(CUDA).untyped_storage()

    return restore_location


def _data_ptr(tensor: torch.Tensor) -> Any:
    """Triton specialises on alignment, and tests compare addresses."""
    if not _poses(tensor):
        return _Base.data_ptr(tensor)
    start = vars(tensor.untyped_storage()).setdefault("cuwidth_address", next(_addresses) % (1 << 63))
    return start + tensor.storage_offset() * tensor.element_size()


def _install_readers(patches: Patches, device: StandInDevice) -> None:
    def reader(name: str) -> Any:
        original = getattr(torch.Tensor, name)

        def read(tensor: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
            if not _poses(tensor) or (name == "__format__" and tensor.dim()):
                return original(tensor, *args, **kwargs)
            with values.unmasked():
                result = original(device.operators.invented(tensor), *args, **kwargs)
                # Python allows no subtype as the result of `__int__` and its like.
                return invented.marked(result) if name.isalpha() and values.known(tensor) is None else result

        return read

    for name in ("tolist", "numpy", "item", "__bool__", "__int__", "__index__", "__float__", "__format__"):
        patches.set(torch.Tensor, name, reader(name))
    describe = torch.Tensor.__repr__

    def represent(tensor: torch.Tensor, **kwargs: Any) -> Any:
        with values.unmasked():
            return describe(tensor, **kwargs)

    patches.set(torch.Tensor, "__repr__", represent)


def _enter(patches: Patches, device: StandInDevice) -> None:
    """A dispatch mode is a thread's own, so threads that start later must enter it too."""
    start = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def start_in_mode(thread: threading.Thread) -> None:
        torch._C._push_on_torch_dispatch_stack(device)
        try:
            start(thread)
        finally:
            torch._C._pop_torch_dispatch_stack(None)

    patches.set(threading.Thread, "_bootstrap_inner", start_in_mode)
    patches.set(device, "is_active", True)
    patches.enter_context(device)


def install(patches: Patches, journal: Journal) -> StandInDevice:
    device = StandInDevice(journal)
    members = {
        "device": property(_device),
        "is_cuda": property(lambda tensor: tensor.device.type == "cuda"),
        "get_device": lambda tensor: 0 if _poses(tensor) else _Base.get_device(tensor),
        "to": _to,
        "cuda": _cuda,
        "new_tensor": _new_tensor,
        "data": property(_Base.data.__get__, _set_data),
        "data_ptr": _data_ptr,
    }
    for name, member in members.items():
        patches.set(torch.Tensor, name, member)
    for name in ("tensor", "as_tensor", "asarray"):
        patches.replace(torch, name, _from_data(getattr(torch, name)))
    is_compatible = torch._has_compatible_shallow_copy_type
    patches.replace(
        torch, "_has_compatible_shallow_copy_type", lambda a, b: a.is_meta != b.is_meta or is_compatible(a, b)
    )
    patches.replace(
        torch.serialization, "default_restore_location", _loading(torch.serialization.default_restore_location)
    )
    _install_readers(patches, device)

    set_autocast_enabled = torch.set_autocast_enabled

    def note_autocast(*args: Any) -> None:
        """Inside the dispatcher, autocast always reads as off."""
        set_autocast_enabled(*args)
        device.shapes.autocasts = torch.is_autocast_enabled("cuda")

    patches.replace(torch, "set_autocast_enabled", note_autocast)
    _enter(patches, device)
    return device
