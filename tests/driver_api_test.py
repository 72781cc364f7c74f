"""src/gpu declares the driver's API itself. The C++ compiler holds those declarations against NVIDIA's."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

DRIVER = Path(__file__).resolve().parent.parent / "src" / "gpu" / "gpu.c"
CONSTANTS = {
    "COMPUTE_CAPABILITY_MAJOR": "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR",
    "COMPUTE_CAPABILITY_MINOR": "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR",
    "JIT_ERROR_LOG": "CU_JIT_ERROR_LOG_BUFFER",
    "JIT_ERROR_LOG_BYTES": "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES",
    "NOT_READY": "CUDA_ERROR_NOT_READY",
    "MISALIGNED_ADDRESS": "CUDA_ERROR_MISALIGNED_ADDRESS",
    "MAX_DYNAMIC_SHARED_BYTES": "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
    "STACK_LIMIT": "CU_LIMIT_STACK_SIZE",
    "PINNED": "CU_MEM_ALLOCATION_TYPE_PINNED",
    "ON_DEVICE": "CU_MEM_LOCATION_TYPE_DEVICE",
    "READ_WRITE": "CU_MEM_ACCESS_FLAGS_PROT_READWRITE",
    "LEAST_GRANULE": "CU_MEM_ALLOC_GRANULARITY_MINIMUM",
    "DEVICE_MAP": "CU_MEMHOSTALLOC_DEVICEMAP",
}
# A parameter's shape is its size, and for a pointer to what is not opaque, that of its target too.
CHECKS = """
#include <cstddef>
#include <cstdint>
#include <cudaTypedefs.h>
#define cuCtxCreate_v2 (*PFN_cuCtxCreate_v3020())
template <class T, class = void> constexpr size_t bytes = 0;
template <class T> constexpr size_t bytes<T, decltype(void(sizeof(T *) + sizeof(T[1])))> = sizeof(T);
template <class T> constexpr size_t shape = sizeof(T);
template <class T> constexpr size_t shape<T *> = 1000 + bytes<T>;
template <size_t...> struct Shapes { bool operator==(Shapes) const; };
template <class R, class... P> Shapes<shape<P>...> shapes(R (*)(P...));
#define X(name, ...) static_assert(sizeof(shapes(&name) == shapes((int (*)(__VA_ARGS__))0)), #name);
DRIVER_FUNCTIONS(X)
static_assert(offsetof(PageProperties, location_type) == offsetof(CUmemAllocationProp, location.type));
static_assert(offsetof(PageProperties, device) == offsetof(CUmemAllocationProp, location.id));
static_assert(offsetof(PageAccess, device) == offsetof(CUmemAccessDesc, location.id));
static_assert(offsetof(PageAccess, flags) == offsetof(CUmemAccessDesc, flags));
"""


def complaints(declarations, sources):
    text = "#include <cstddef>\n#include <cstdint>\n" + declarations + CHECKS
    for ours, theirs in CONSTANTS.items():
        text += "static_assert({} == {});\n".format(re.search(rf"\b{ours} = (\w+)", sources)[1], theirs)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "api.cpp").write_text(text)
        done = subprocess.run(["nvcc", "-std=c++17", "-c", "api.cpp"], cwd=folder, capture_output=True, text=True)
    return done.stderr if done.returncode else ""


class DriverApiTest(unittest.TestCase):
    def setUp(self):
        self.sources = text = DRIVER.read_text()
        self.declarations = text[text.index("typedef struct {") : text.index("typedef struct GpuState")]

    def test_the_declarations_agree(self):
        self.assertEqual(complaints(self.declarations, self.sources), "")

    def test_a_wrong_one_would_show(self):
        wrong = self.declarations.replace("cuMemAlloc_v2, uint64_t *", "cuMemAlloc_v2, uint32_t *")
        self.assertIn("cuMemAlloc_v2", complaints(wrong, self.sources))
