"""The dispatch mode that stands in for the GPU. It decides who runs each operator."""

from __future__ import annotations

import contextlib
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import values
from .journal import Journal
from .operators import Operators
from .shapes import META, Shapes
from .traits import tensors_in, traits_of

CUDA = torch.device("cuda", 0)
_TRACING_MODES = tuple(torch._C._TorchDispatchModeKey.__members__.values())


def _has_tracer() -> bool:
    return any(torch._C._get_dispatch_mode(key) for key in _TRACING_MODES)


def _is_traced(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether this is torch.compile's own work, and not its folding of constants on the GPU."""
    if _has_tracer():
        return True
    if not values.is_compiling():
        return False
    is_for_gpu = getattr(kwargs.get("device"), "type", None) == "cuda"
    return not (is_for_gpu or any(map(values.is_on_gpu, tensors_in((args, kwargs)))))


class StandInDevice(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.is_active = False  # a thread may outlive the recording
        self.shapes = Shapes()
        self.operators = Operators(self.shapes, journal)

    @classmethod
    def is_infra_mode(cls) -> bool:
        """As `ignore_compile_internals`, before torch 2.9."""
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """True would import Dynamo, which takes seconds."""
        return False

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """False would make torch.compile run its function eagerly."""
        return True

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not self.is_active:
            return operator(*args, **kwargs)
        if not isinstance(operator, torch._ops.OpOverload):  # such as `cond`, which takes functions
            with contextlib.nullcontext() if _is_traced(args, kwargs) else values.unmasked():
                return operator(*args, **kwargs)
        if operator is torch.ops.prims.device_put.default and not _has_tracer():  # whose device is no keyword
            operator, args, kwargs = torch.ops.aten._to_copy.default, args[:1], {"device": args[1]}
        if _is_traced(args, kwargs):
            return self._trace(operator, args, kwargs)
        if any(map(values.is_wrapper, types)):
            return NotImplemented  # it comes back with its plain tensors
        traits = traits_of(operator)
        if traits.python_key is not None and not all(tensor.is_cpu for tensor in tensors_in((args, kwargs))):
            with self:
                return operator._op_dk(traits.python_key, *args, **kwargs)
        with values.unmasked():
            result = self.operators.run(operator, args, kwargs)
            for tensor in tensors_in(result):
                if tensor.is_meta:
                    values.place_on_gpu(tensor)
            return result

    def _trace(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Autograd's formulas name the device that C++ sees, and the graph must name the GPU."""
        if kwargs.get("device") == META and torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL):
            kwargs = {**kwargs, "device": CUDA}
        return operator(*self.shapes.autocast(operator, args), **kwargs)
