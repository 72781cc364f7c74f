"""Tests of the arguments that `check` and `check_ptx` share, so that a mistake raises an error that names it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Union

Word = Union[str, "os.PathLike[str]"]


def word(name: str, value: Word) -> str:
    """A string or a path, as a string that C can hold."""
    if not isinstance(value, (str, os.PathLike)):
        raise TypeError(f"{name} must be a string or a path, not {type(value).__name__}")
    text = os.fsdecode(value)
    if "\0" in text:
        raise ValueError(f"{name} must not hold a NUL")
    return text


def words(name: str, values: Word | Iterable[Word]) -> list[str]:
    """A list of them. One alone stands for a list of one, and not for its letters."""
    if isinstance(values, (str, bytes, os.PathLike)) or not isinstance(values, Iterable):
        return [word(name, values)]
    return [word(f"each of {name}", value) for value in values]
