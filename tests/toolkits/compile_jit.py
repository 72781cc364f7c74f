"""Compiles the kernels of tests/data/jit with the real CuPy, Numba or Warp, by the recipes in examples/jit.

usage: compile_jit.py cupy|numba|warp FOLDER
"""

import argparse
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/data/jit"
sys.path += [str(ROOT / "python"), str(ROOT / "examples/jit"), str(KERNELS)]


def cupy_modules():
    import check_cupy
    import cupy

    kernel = cupy.RawKernel((KERNELS / "cupy_kernels.cu").read_text(), "scale")
    yield "cupy", check_cupy.compile_kernel(kernel, str(KERNELS / "cupy_kernels.cu")).decode().rstrip("\0")


def numba_modules():
    import check_numba
    import numba_kernels

    for kernel, signature in numba_kernels.SIGNATURES.items():
        yield (
            f"numba_{kernel.__name__.encode('ascii', 'ignore').decode()}",
            check_numba.compile_kernel(kernel, f"void{signature}"),
        )


def warp_modules():
    import check_warp  # first, since it asks for line information
    import warp_kernels

    yield "warp", check_warp.compile_module(warp_kernels.__name__)


LIBRARIES = {"cupy": cupy_modules, "numba": numba_modules, "warp": warp_modules}


def portable(ptx):
    """Without absolute paths, and without the unused tables that Warp puts in every module."""
    ptx = ptx.replace(f'"{KERNELS}/', '"')
    ptx = re.sub(r'"/[^"]*/(warp/native|numba/cuda)/', r'"/site-packages/\1/', ptx)
    declaration = re.compile(r"^\.(?:const|global) .*? (\w+)(?:\[\d+\])?(?: = .*)?;\n", re.MULTILINE)
    return declaration.sub(lambda found: found[0] if ptx.count(found[1]) > 1 else "", ptx).rstrip() + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=LIBRARIES)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    for name, ptx in LIBRARIES[arguments.library]():
        (arguments.folder / f"{name}.ptx").write_text(portable(ptx))
