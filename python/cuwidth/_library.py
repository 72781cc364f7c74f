"""`check_ptx`, over the C API of include/cuwidth/cuwidth.h. ctypes releases the GIL for each call."""

from __future__ import annotations

import ctypes
import functools
import weakref
from collections.abc import Iterable, Iterator, Mapping

from cuwidth import _native
from cuwidth._arguments import Word, word, words
from cuwidth._report import FORMATS, Format, Report


class _Options(ctypes.Structure):
    """CuwidthOptions."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("name", ctypes.c_char_p),
        ("source", ctypes.c_char_p),
        ("assumptions", ctypes.POINTER(ctypes.c_char_p)),
        ("max_buffer", ctypes.c_uint64),
        ("with_notes", ctypes.c_int),
        ("memory", ctypes.c_uint64),
    )


@functools.lru_cache(maxsize=None)  # noqa: UP033, since Python 3.8 has no functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_native.library())
    except OSError as error:
        raise _native.Error(f"cannot load the library: {error}") from error
    for function, result, parameters in (
        (library.cuwidth_check_ptx, ctypes.c_void_p, (ctypes.c_char_p, ctypes.POINTER(_Options))),
        (library.cuwidth_render, ctypes.c_void_p, (ctypes.c_void_p, ctypes.c_char_p)),
        (library.cuwidth_free, None, (ctypes.c_void_p,)),
    ):
        function.restype, function.argtypes = result, parameters
    return library


# The process's own, which is not libc's where another allocator is preloaded.
_free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("free", ctypes.CDLL(None)))


class _Renderings(Mapping):  # type: ignore[type-arg]
    """Owns a CuwidthReport, and renders it in the formats that are asked for."""

    def __init__(self, report: int) -> None:
        self._report = report
        weakref.finalize(self, _library().cuwidth_free, report).atexit = False

    def __getitem__(self, format: Format) -> str:
        text = _library().cuwidth_render(self._report, format.encode())
        if not text:
            raise MemoryError("cuwidth ran out of memory while it wrote a report")
        try:
            return ctypes.string_at(text).decode(errors="replace")
        finally:
            _free(text)

    def __iter__(self) -> Iterator[Format]:
        return iter(FORMATS)

    def __len__(self) -> int:
        return len(FORMATS)

    def __reduce__(self) -> tuple[object, ...]:
        """A copy or a pickle holds the texts, since the pointer has one owner and means nothing to another process."""
        return dict, (dict(self),)


def _c_text(name: str, text: str | bytes) -> bytes:
    if not isinstance(text, (str, bytes, bytearray, memoryview)):
        hint = "; cuwidth.check() takes a path" if hasattr(text, "__fspath__") else ""
        raise TypeError(f"{name} must be str or bytes, not {type(text).__name__}{hint}")
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)
    encoded = encoded.rstrip(b"\0")  # NVRTC counts the terminator in its PTX's size
    if b"\0" in encoded:
        raise ValueError(f"{name} is not text, since it holds a NUL; cuwidth.check() reads binaries from files")
    return encoded


def _size(name: str, size: int | None) -> int:
    if size is None:
        return 0  # the library's default
    if not isinstance(size, int):
        raise TypeError(f"{name} must be a number of bytes, not {type(size).__name__}")
    if not 0 < size < 2**64:
        raise ValueError(f"{name} must be above 0 and below 2**64")
    return size


def check_ptx(
    ptx: str | bytes,
    *,
    source: str | bytes | None = None,
    name: Word | None = None,
    assume: str | Iterable[str] = (),
    memory: int | None = None,
    max_buffer: int | None = None,
    notes: bool = False,
) -> Report:
    """Checks each kernel of a PTX module, in this process. It needs no toolkit, and threads can check at once.

    `source` is the text that was compiled, if it is in no file, and `name` is what the compiler was told to call it
    (default: the first of your files in the PTX that is not on disk). Each of `assume` is "KERNEL: EXPRESSION".
    `memory` and `max_buffer` are the command's options, in bytes. With `notes`, findings of the lowest level are
    reported too.

    PTX or an assumption that cannot be read is among the report's errors.
    """
    assumptions = [_c_text("assume", text) for text in words("assume", assume)]
    options = _Options(
        size=ctypes.sizeof(_Options),
        name=None if name is None else _c_text("name", word("name", name)),
        source=None if source is None else _c_text("source", source),
        assumptions=(ctypes.c_char_p * (len(assumptions) + 1))(*assumptions),
        max_buffer=_size("max_buffer", max_buffer),
        with_notes=bool(notes),
        memory=_size("memory", memory),
    )
    report = _library().cuwidth_check_ptx(_c_text("ptx", ptx), options)
    if not report:
        raise MemoryError("cuwidth ran out of memory while it checked PTX")
    return Report(_Renderings(report))
