"""Writes the samples beside it with the Triton that is installed: `python3 samples.py 3.9`. It needs no GPU."""

import os
import sys
from pathlib import Path

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

HERE = Path(__file__).resolve().parent


@triton.jit
def byte_id(ids, table):
    tl.store(table + tl.load(ids + tl.program_id(0)).to(tl.int32) * 16777216, 1)


@triton.jit
def signed_id(ids, table):
    tl.store(table + tl.load(ids + tl.program_id(0)).to(tl.int32) * 16777216, 1)


@triton.jit
def unsigned_start(x, start):
    tl.store(x + start.to(tl.int64), 1)


def save(source, folder, stages):
    built = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    (HERE / folder).mkdir(exist_ok=True)
    for stage in stages:
        (HERE / folder / f"{built.name}.{stage}").write_text(built.asm[stage].replace(f"{HERE}/", ""))


version = sys.argv[1]
for kernel, types in ((byte_id, ["*u8", "*i8"]), (signed_id, ["*i8", "*i8"]), (unsigned_start, ["*i8", "u32"])):
    keys = range(len(types)) if version == "3.1" else kernel.arg_names
    save(ASTSource(kernel, dict(zip(keys, types))), version, ("ptx", "ttir"))

if version != "3.1":
    from triton.experimental import gluon
    from triton.experimental.gluon import language as gl
    from triton.experimental.gluon._runtime import GluonASTSource

    @gluon.jit
    def copy_row(x, y, stride):
        at = gl.program_id(0).to(gl.int64) * stride + gl.arange(0, 512, layout=gl.BlockedLayout([4], [32], [4], [0]))
        gl.store(y + at, gl.load(x + at))

    facts = {(i,): [["tt.divisibility", 16]] for i in range(3)}
    save(GluonASTSource(copy_row, {"x": "*fp32", "y": "*fp32", "stride": "i32"}, {}, facts), "gluon", ("ptx", "ttgir"))
