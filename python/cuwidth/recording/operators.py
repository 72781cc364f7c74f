"""Runs torch's operators with no GPU: on `meta` tensors for their shapes, and on the CPU where the values are known."""

from __future__ import annotations

import contextlib
import functools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import guesses, values
from .journal import Journal

_META = torch.device("meta")
_CPU = torch.device("cpu")
# A model is often built on the CPU and then moved. Larger tensors of floats are not allocated there either.
_MOST_HOST_FLOATS = 1 << 24
_MOST_LAYOUTS = 1 << 16
_FACTORIES = frozenset({"empty", "empty_strided", "zeros", "ones", "full", "rand", "randn"})
_OVERWRITERS = frozenset({"zero_", "fill_", "copy_", "random_", "uniform_", "normal_"})
_PRODUCTS = frozenset({"mm", "addmm", "bmm", "baddbmm", "mv", "addmv", "convolution", "convolution_backward"})
_TRACING_MODES = tuple(torch._C._TorchDispatchModeKey.__members__.values())

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def _tensors(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors(item)


def _mapped(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, dict):
        return {key: _mapped(function, item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return (list if isinstance(value, list) else tuple)(_mapped(function, item) for item in value)
    return value


class _Layout:
    """All that a `meta` tensor is, less its identity."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._fields = (tuple(tensor.shape), tensor.stride(), tensor.dtype)

    def __repr__(self) -> str:
        return repr(self._fields)

    def tensor(self) -> torch.Tensor:
        shape, strides, dtype = self._fields
        return torch.empty_strided(shape, strides, dtype=dtype, device=_META)


def _as_meta(tensor: torch.Tensor) -> torch.Tensor:
    """A scalar on the CPU may be mixed with any device, and takes less part in type promotion."""
    return tensor if tensor.is_meta or (tensor.is_cpu and tensor.dim() == 0) else _Layout(tensor).tensor()


class _Traits(NamedTuple):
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
def _traits(operator: Any) -> _Traits:
    name = operator.overloadpacket.__name__
    arguments = enumerate(operator._schema.arguments)
    return _Traits(
        name,
        operator.is_view or torch.Tag.inplace_view in operator.tags or name == "_unsafe_view",
        tuple((i, argument.name) for i, argument in arguments if argument.alias_info and argument.alias_info.is_write),
        torch.Tag.data_dependent_output in operator.tags or torch.Tag.dynamic_output_shape in operator.tags,
        name.startswith("new_") or name.endswith("_like"),
        None if operator.namespace in ("aten", "prims", "profiler") else _python_key(operator),
    )


def _has_tracer() -> bool:
    return any(torch._C._get_dispatch_mode(key) for key in _TRACING_MODES)


def _is_traced(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether this is torch.compile's own work, and not its folding of constants on the GPU."""
    if _has_tracer():
        return True
    if not values.is_compiling():
        return False
    is_for_gpu = (kwargs.get("device") or _CPU).type == "cuda"
    return not (is_for_gpu or any(map(values.is_on_gpu, _tensors((args, kwargs)))))


def _is_large_factory(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    if name not in _FACTORIES or not (kwargs.get("dtype") or torch.float32).is_floating_point:
        return False
    return bool(math.prod(args[0]) > _MOST_HOST_FLOATS)


def _on_cpu(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if any(argument.name == "device" and argument.kwarg_only for argument in operator._schema.arguments):
        kwargs = {**kwargs, "device": _CPU}
    return operator(*args, **kwargs)


def _holding(contents: torch.Tensor) -> torch.Tensor:
    tensor = torch.empty_like(contents, device=_META)
    if values.is_small(tensor):
        values.allocate(tensor).copy_(contents)
    return tensor


class StandInDevice(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self.autocasts = False
        self.is_active = False  # a thread may outlive the recording
        self._journal = journal
        self._layouts: dict[str, _Layout] = {}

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
        traits = _traits(operator)
        if traits.python_key is not None and not all(tensor.is_cpu for tensor in _tensors((args, kwargs))):
            with self:
                return operator._op_dk(traits.python_key, *args, **kwargs)
        with values.unmasked():
            result = self._run(operator, traits, args, kwargs)
            for tensor in _tensors(result):
                if tensor.is_meta:
                    values.place_on_gpu(tensor)
            return result

    def _trace(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Autograd's formulas name the device that C++ sees, and the graph must name the GPU."""
        if kwargs.get("device") == _META and torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL):
            kwargs = {**kwargs, "device": torch.device("cuda", 0)}
        return operator(*(self._autocast(args) if _traits(operator).name in _PRODUCTS else args), **kwargs)

    def invented(self, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor's contents, known or not. Invented ones take no memory."""
        contents = values.known(tensor)
        if contents is not None:
            return contents
        entry = guesses.entry(tensor)
        self._journal.add_invention(
            "a value" if tensor.numel() == 1 else "a tensor's entries",
            "nearly 0" if isinstance(entry, float) else entry,
        )
        return torch.tensor(entry, dtype=tensor.dtype).expand(tensor.shape)

    def _run(self, operator: Any, traits: _Traits, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        tensors = list(_tensors((args, kwargs)))
        device = kwargs.get("device")
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        if traits.name == "_pin_memory":
            return args[0].clone()
        if traits.name in ("is_pinned", "record_stream"):
            return False if traits.name == "is_pinned" else None
        is_hosts = (device is None or device.type == "cpu") and all(tensor.is_cpu for tensor in tensors)
        if traits.is_view or (is_hosts and not _is_large_factory(traits.name, args, kwargs)):
            return operator(*args, **kwargs)
        if operator.namespace not in ("aten", "prims"):
            self._journal.add_remark(f"{operator.name()} is native code, whose launches are not recorded")

        written = list(_tensors([args[i] if i < len(args) else kwargs.get(name) for i, name in traits.written]))
        if written and all(tensor.is_cpu for tensor in written):
            return operator(*_mapped(self.invented, args), **_mapped(self.invented, kwargs))
        if traits.name in _OVERWRITERS and self._is_all_of_a_small_storage(args[0]) and values.known(args[0]) is None:
            values.allocate(args[0])
        is_known = traits.ignores_values or all(values.known(tensor) is not None for tensor in tensors)
        if traits.needs_values and not (traits.name == "index" and not self._has_mask(args[1])):
            if is_known:
                return _mapped(_holding, operator(*_mapped(values.known, args), **_mapped(values.known, kwargs)))
            return self._without_values(operator, traits.name, args, kwargs)

        result = self._shapes(operator, traits, args, kwargs)
        if device is not None and device.type == "cpu" and is_known and all(map(values.is_small, _tensors(result))):
            return _on_cpu(
                operator, *((args, kwargs) if traits.ignores_values else _mapped(values.known, (args, kwargs)))
            )
        if not (is_known and self._compute(operator, traits, (args, kwargs), None if written else result)):
            for tensor in written:
                values.forget(tensor)
            if tensors and isinstance(result, torch.Tensor):
                guesses.hint(traits.name, tensors[0], result)
        return result

    @staticmethod
    def _is_all_of_a_small_storage(tensor: torch.Tensor) -> bool:
        return values.is_small(tensor) and tensor.numel() * tensor.element_size() == tensor.untyped_storage().nbytes()

    @staticmethod
    def _has_mask(indices: Any) -> bool:
        return any(index.dtype in (torch.bool, torch.uint8) for index in _tensors(indices))

    def _shapes(self, operator: Any, traits: _Traits, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Runs the operator on `meta` tensors. Most such kernels are slow Python, so their answers are kept."""
        args, kwargs = _mapped(_as_meta, (args, kwargs))
        if "device" in kwargs:
            kwargs["device"] = _META
        if "generator" in kwargs:
            kwargs["generator"] = None
        if traits.name in _PRODUCTS:
            args = self._autocast(args)
        if traits.written:
            return operator(*args, **kwargs)
        key = repr((operator, torch.get_default_dtype(), _mapped(_Layout, (args, kwargs))))
        if key in self._layouts:
            return self._layouts[key].tensor()
        result = operator(*args, **kwargs)
        if isinstance(result, torch.Tensor) and len(self._layouts) < _MOST_LAYOUTS:
            self._layouts[key] = _Layout(result)
        return result

    def _autocast(self, args: tuple[Any, ...]) -> Any:
        """torch's autocast skips `meta` tensors. This is below autograd, so gradients come in mixed types."""
        dtypes = [tensor.dtype for tensor in _tensors(args)]
        if not all(dtype in (torch.float32, torch.float16, torch.bfloat16) for dtype in dtypes):
            return args
        dtype = torch.get_autocast_dtype("cuda") if self.autocasts else min(dtypes, key=lambda dtype: dtype.itemsize)
        return _mapped(lambda tensor: tensor.to(dtype), args)

    @staticmethod
    def _compute(operator: Any, traits: _Traits, arguments: Arguments, result: Any) -> bool:
        """Repeats the operator on the CPU, for the contents of its result or of what it writes. False if it cannot."""
        if not all(map(values.is_small, _tensors(result))):
            return False
        if "empty" in traits.name:
            values.allocate(result)
            return True
        try:
            contents = _on_cpu(operator, *(arguments if traits.ignores_values else _mapped(values.known, arguments)))
            for tensor, content in zip(_tensors(result), _tensors(contents), strict=False):
                values.allocate(tensor).copy_(content)
        except (RuntimeError, IndexError):  # the CPU lacks some operators, and some types of others
            return False
        return True

    def _without_values(self, operator: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result of an operator that needs values which are not known. A mask is taken to select everything."""
        if name == "_local_scalar_dense":
            return self.invented(args[0]).item()
        if name in ("equal", "allclose"):
            answer = (name == "allclose" or args[0].shape == args[1].shape) and guesses.truth(default=True)
            self._journal.add_invention("a comparison's result", answer)
            return answer
        if name == "index":
            indices: list[Any] = []
            for index in args[1]:
                is_mask = self._has_mask(index)
                indices += self._selected(index).unbind(1) if is_mask else [index]
            return operator(*_mapped(_as_meta, (args[0], indices)))
        if name == "nonzero":
            return self._selected(args[0])
        if name == "masked_select":
            data, mask = torch.broadcast_tensors(*_mapped(_as_meta, args))
            return data.new_empty(len(self._selected(args[1] if args[1].shape == mask.shape else mask)))
        try:
            return operator(*_mapped(_as_meta, args), **kwargs)  # which works if the caller has given the size
        except RuntimeError:
            result = operator(*_mapped(self.invented, args), **_mapped(self.invented, kwargs))
            return _mapped(lambda tensor: torch.empty_like(tensor, device=_META), result)

    def _selected(self, mask: torch.Tensor) -> torch.Tensor:
        """What `nonzero` gives."""
        contents = values.known(mask)
        if contents is None:
            self._journal.add_invention("how many entries a mask selects", "all")
        count = mask.numel() if contents is None else int(contents.count_nonzero())
        return torch.empty(count, mask.dim(), dtype=torch.int64, device=_META)
