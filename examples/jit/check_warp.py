"""Checks all the Warp kernels of a module, with no GPU."""

import sys
import tempfile
from pathlib import Path

import cuwidth
import warp as wp

wp.config.lineinfo = True  # before any kernel is defined


@wp.kernel
def number_cells(ids: wp.array2d(dtype=wp.int64)):
    i, j = wp.tid()
    ids[i, j] = wp.int64(i * ids.shape[1] + j)


def compile_module(name):
    with tempfile.TemporaryDirectory() as folder:
        wp.compile_aot_module(name, arch=90, module_dir=folder, use_ptx=True)
        return next(Path(folder).glob("*.ptx")).read_text()


if __name__ == "__main__":
    report = cuwidth.check_ptx(compile_module(__name__))
    print(report)
    sys.exit(report.status)
