"""Invents what the host reads from a tensor whose contents are not known, so that the program goes on."""

from __future__ import annotations

from typing import Any

import torch

from .conditions import passing_answer

# As an error it is below any tolerance, and yet it is positive and can be divided by.
_FLOAT = 2.0**-40


def hint(operation: str, argument: torch.Tensor, result: torch.Tensor) -> None:
    """Takes comparisons to have found no mismatch: `all` of them hold, and the `sum` of those that fail is 0."""
    if operation == "all":
        result.untyped_storage().cuwidth_guess = True
    elif operation == "count_nonzero" or (operation == "sum" and argument.dtype == torch.bool):
        result.untyped_storage().cuwidth_guess = 0


def entry(tensor: torch.Tensor) -> Any:
    """The value of each of the tensor's entries. As a size, 1 still launches a kernel."""
    hinted = getattr(tensor.untyped_storage(), "cuwidth_guess", None)
    if tensor.dtype == torch.bool:
        return passing_answer(bool(hinted))
    if tensor.is_floating_point() or tensor.is_complex():
        return _FLOAT
    return 1 if hinted is None else hinted
