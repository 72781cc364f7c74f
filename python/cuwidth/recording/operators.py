"""Runs torch's operators with no GPU: always for their shapes, and on the CPU where the values are known."""

from __future__ import annotations

import math
from typing import Any

import torch

from . import conditions, guesses, values
from .journal import Journal
from .shapes import META, Shapes, as_meta
from .traits import mapped, tensors_in, traits_of

# A model is often built on the CPU and then moved. Larger tensors of floats are not allocated there either.
_MOST_HOST_FLOATS = 1 << 24
_FACTORIES = frozenset({"empty", "empty_strided", "zeros", "ones", "full", "rand", "randn"})
_OVERWRITERS = frozenset({"zero_", "fill_", "copy_", "random_", "uniform_", "normal_"})
# These would ask the driver.
_DRIVER_CALLS = {"_pin_memory": torch.clone, "is_pinned": lambda _: False, "record_stream": lambda _: None}


def _is_large_factory(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    if name not in _FACTORIES or not (kwargs.get("dtype") or torch.float32).is_floating_point:
        return False
    return bool(math.prod(args[0]) > _MOST_HOST_FLOATS)


def _is_all_of_a_small_storage(tensor: torch.Tensor) -> bool:
    return values.is_small(tensor) and tensor.numel() * tensor.element_size() == tensor.untyped_storage().nbytes()


def _has_mask(indices: Any) -> bool:
    return any(index.dtype in (torch.bool, torch.uint8) for index in tensors_in(indices))


def _on_cpu(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not traits_of(operator).ignores_values:
        args, kwargs = mapped(values.known, (args, kwargs))
    if any(argument.name == "device" and argument.kwarg_only for argument in operator._schema.arguments):
        kwargs = {**kwargs, "device": torch.device("cpu")}
    return operator(*args, **kwargs)


def _holding(contents: torch.Tensor) -> torch.Tensor:
    tensor = torch.empty_like(contents, device=META)
    if values.is_small(tensor):
        values.allocate(tensor).copy_(contents)
    return tensor


def _compute(operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any], results: list[torch.Tensor]) -> bool:
    """Repeats the operator on the CPU, for the contents of new results and of what it writes. False if it cannot."""
    if not all(map(values.is_small, results)):
        return False
    if results and "empty" in traits_of(operator).name:
        values.allocate(results[0])
        return True
    try:
        for tensor, contents in zip(results, tensors_in(_on_cpu(operator, args, kwargs)), strict=False):
            values.allocate(tensor).copy_(contents)
    except (RuntimeError, IndexError):  # the CPU lacks some operators, and some types of others
        return False
    return True


class Operators:
    """Its methods are called within `values.unmasked`."""

    def __init__(self, shapes: Shapes, journal: Journal) -> None:
        self._shapes = shapes
        self._journal = journal

    def run(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        traits = traits_of(operator)
        if traits.name in _DRIVER_CALLS:
            return _DRIVER_CALLS[traits.name](args[0])
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        tensors = list(tensors_in((args, kwargs)))
        destination = getattr(kwargs.get("device"), "type", None)
        is_hosts = destination in (None, "cpu") and all(tensor.is_cpu for tensor in tensors)
        if traits.is_view or (is_hosts and not _is_large_factory(traits.name, args, kwargs)):
            return operator(*args, **kwargs)
        if operator.namespace not in ("aten", "prims"):
            self._journal.add_remark(f"{operator.name()} is native code, whose launches are not recorded")

        written = list(tensors_in([args[i] if i < len(args) else kwargs.get(name) for i, name in traits.written]))
        if written and all(tensor.is_cpu for tensor in written):
            return self._on_invented(operator, args, kwargs)
        if traits.name in _OVERWRITERS and _is_all_of_a_small_storage(args[0]) and values.known(args[0]) is None:
            values.allocate(args[0])
        is_known = traits.ignores_values or all(values.known(tensor) is not None for tensor in tensors)
        if traits.needs_values and (traits.name != "index" or _has_mask(args[1])):
            if is_known:
                return mapped(_holding, _on_cpu(operator, args, kwargs))
            return self._without_values(operator, traits.name, args, kwargs)

        result = self._shapes.run(operator, args, kwargs)
        results = [] if written else list(tensors_in(result))
        if destination == "cpu" and is_known and all(map(values.is_small, results)):
            return _on_cpu(operator, args, kwargs)
        if not (is_known and _compute(operator, args, kwargs, results)):
            for tensor in written:
                values.forget(tensor)
            if tensors and results:
                guesses.hint(traits.name, tensors[0], results[0])
        return result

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

    def _on_invented(self, operator: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return operator(*mapped(self.invented, args), **mapped(self.invented, kwargs))

    def _without_values(self, operator: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The result of an operator that needs values which are not known. A mask is taken to select everything."""
        if name == "_local_scalar_dense":
            return self.invented(args[0]).item()
        if name in ("equal", "allclose"):
            answer = (name == "allclose" or args[0].shape == args[1].shape) and conditions.passing_answer(default=True)
            self._journal.add_invention("a comparison's result", answer)
            return answer
        if name == "index":
            indices: list[Any] = []
            for index in args[1]:
                is_mask = _has_mask(index)
                indices += self._selected(index).unbind(1) if is_mask else [index]
            return operator(*mapped(as_meta, (args[0], indices)))
        if name == "nonzero":
            return self._selected(args[0])
        if name == "masked_select":
            data, mask = torch.broadcast_tensors(*mapped(as_meta, args))
            return data.new_empty(len(self._selected(args[1] if args[1].shape == mask.shape else mask)))
        try:
            return operator(*mapped(as_meta, args), **kwargs)  # which works if the caller has given the size
        except RuntimeError:
            result = self._on_invented(operator, args, kwargs)
            return mapped(lambda tensor: torch.empty_like(tensor, device=META), result)

    def _selected(self, mask: torch.Tensor) -> torch.Tensor:
        """What `nonzero` gives."""
        contents = values.known(mask)
        if contents is None:
            self._journal.add_invention("how many entries a mask selects", "all")
        count = mask.numel() if contents is None else int(contents.count_nonzero())
        return torch.empty(count, mask.dim(), dtype=torch.int64, device=META)
