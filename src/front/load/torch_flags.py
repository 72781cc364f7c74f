"""Prints the flags with which the installed torch compiles an extension's CUDA sources, as one line of JSON.

cuwidth hands this text to the user's Python. Its arguments are a folder in which to keep the answer, which may be
empty, and a hash of this text.
"""

# ruff: noqa: E402
import sys

# `python -c` looks in the current folder first, where anything may be named torch or json.
sys.path = [folder for folder in sys.path if folder]

import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import json
import os
from pathlib import Path

# All that torch's flags for nvcc depend on, besides torch itself and Python.
VARIABLES = ("TORCH_CUDA_ARCH_LIST", "CC", "CUDA_INC_PATH", "CUDNN_HOME", "CUDNN_PATH")
FILES = ("version.py", "utils/cpp_extension.py", "include/c10/cuda/impl/cuda_cmake_macros.h")


def ask_torch(package: Path) -> list[str]:
    """Lets torch plan the build of one source, and takes the flags that it would write to build.ninja."""
    builder = importlib.import_module("torch.utils.cpp_extension")
    if getattr(builder, "IS_HIP_EXTENSION", False):
        sys.exit("its torch is built for ROCm")
    written: dict[str, list[str]] = {}
    # cuwidth finds its own nvcc, which knows its headers. Where no GPU is named, cuwidth's default holds.
    no_toolkit = os.path.join(os.devnull, "cuda")
    vars(builder).update(CUDA_HOME=no_toolkit, _write_ninja_file=lambda **arguments: written.update(arguments))
    if os.environ.get("TORCH_CUDA_ARCH_LIST", "") in ("", "native"):
        vars(builder).update(_get_cuda_arch_flags=lambda *_: [])

    # Versions differ in their parameters. Those that are not given here are empty lists of flags, or false.
    plan = builder._write_ninja_file_to_build_library
    given = {"path": os.devnull, "name": "extension", "sources": ["extension.cu"], "with_cuda": True}
    plan(**{name: given.get(name, []) for name in inspect.signature(plan).parameters})
    flags = [flag for flag in written["cuda_cflags"] if no_toolkit not in flag]
    # A torch without CUDA lacks this generated header, and has the others.
    if not (package / FILES[-1]).exists():
        flags.append("-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE")
    return flags


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def recall_or_ask(package: Path, folder: str) -> str:
    """Importing torch takes seconds, and finding it takes none."""
    contents = [path.read_bytes() if path.exists() else None for path in (package / name for name in FILES)]
    state = digest(sys.argv[2], sys.version, contents, [os.environ.get(name) for name in VARIABLES])
    kept = Path(folder, f"torch-{digest(sys.executable, str(package))}.json")
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads(kept.read_text() if folder else "")[state])
    flags = " ".join(ask_torch(package))
    if folder:
        with contextlib.suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps({state: flags}))
    return flags


def main() -> None:
    found = importlib.util.find_spec("torch")
    if not found or not found.origin:
        sys.exit("it has no torch")
    print("\n" + json.dumps({"torch_flags": recall_or_ask(Path(found.origin).parent, sys.argv[1])}))


main()
