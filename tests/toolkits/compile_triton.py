"""Compiles one Triton case into $TRITON_CACHE_DIR, with whichever Triton is on the path and without a GPU.

Usage: compile_triton.py TTIR, where the IR is the case's own. It gives the types of the kernel's arguments.
It prints nothing, unless this Triton has dropped what the case uses, as 3.9 has block pointers.
"""

import importlib.util
import re
import sys
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

CONSTANTS = {"BLOCK": 1024, "BT": 32, "BR": 32, "BC": 64, "BM": 64, "BN": 64, "D": 64, "K": 64, "V": 64}
CONSTANTS |= {"PAGE": 16, "SLOTS": 65536, "TILE": 32, "WIDTH": 4096, "STEP": 32}
OWN_CONSTANTS = {"matmul_store": {"K": 32}, "paged_scores": {"BLOCK": 32}}
ARGUMENT = re.compile(r"%(\w+): (!tt\.ptr<)?(\w+)>?( \{tt\.divisibility = 16)?")


def load_kernel(ir):
    spec = importlib.util.spec_from_file_location("kernel", ir.with_name("kernel.py"))
    module = sys.modules["kernel"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, ir.stem)


def source_of(ir):
    kernel = load_kernel(ir)
    arguments = ARGUMENT.findall(re.search(r"tt\.func public .*", ir.read_text())[0])
    types = {name: ("*" if pointer else "") + re.sub(r"^f", "fp", kind) for name, pointer, kind, _ in arguments}
    aligned = [kernel.arg_names.index(name) for name, _, _, divisible in arguments if divisible]
    values = CONSTANTS | OWN_CONSTANTS.get(ir.parent.name, {})
    constants = {name: values[name] for name in kernel.arg_names if name not in types}
    if hasattr(triton.compiler, "AttrsDescriptor"):  # up to Triton 3.1
        return ASTSource(kernel, types, constants, triton.compiler.AttrsDescriptor(divisible_by_16=tuple(aligned)))
    attributes = {(index,): [["tt.divisibility", 16]] for index in aligned}
    return ASTSource(kernel, types | dict.fromkeys(constants, "constexpr"), constants, attributes)


if __name__ == "__main__":
    try:
        triton.compile(source_of(Path(sys.argv[1])), target=GPUTarget("cuda", 90, 32))
    except triton.CompilationError as error:
        if not isinstance(error.__cause__, NotImplementedError):
            raise
        print(error.__cause__)
