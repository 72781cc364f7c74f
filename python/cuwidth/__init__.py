"""Finds 32/64-bit width faults in CUDA and Triton kernels, without a GPU.

    report = cuwidth.check("ops.cu", flags=["-Iinclude"])
    report = cuwidth.check_ptx(ptx, source=text)
    with cuwidth.record() as recording:
        layer(x).sum().backward()
    report = recording.check()

Each name is imported when it is first used, since the `cuwidth` command starts by importing this package.
"""

TYPE_CHECKING = False  # as in `typing`, which takes longer to import than a small check takes to run
if TYPE_CHECKING:
    from cuwidth._command import check as check
    from cuwidth._library import check_ptx as check_ptx
    from cuwidth._native import Error as Error
    from cuwidth._report import Finding as Finding
    from cuwidth._report import Kernel as Kernel
    from cuwidth._report import Report as Report
    from cuwidth.recording import record as record

__all__ = ["Error", "Finding", "Kernel", "Report", "check", "check_ptx", "record"]

_MODULES = {
    "check": "_command",
    "check_ptx": "_library",
    "Error": "_native",
    "Finding": "_report",
    "Kernel": "_report",
    "Report": "_report",
    "record": "recording",
}

if not TYPE_CHECKING:  # so that a type checker still refuses a misspelt name

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
