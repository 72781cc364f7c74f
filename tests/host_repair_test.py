"""Repairs of host code: which edits are shown, which `--fix` keeps, and what it reads to judge them."""

import json
import unittest

from workspace import Workspace

KERNELS = """\
#include <cstdint>
__global__ void wide(char *p, int64_t n)
{
    for (int64_t i = threadIdx.x; i < n; i += blockDim.x) p[i] = 1;
}
__global__ void narrow(char *p, int n)
{
    for (int64_t i = threadIdx.x; i < n; i += blockDim.x) p[i] = 1;
}
struct Plan { int count; };
"""

# Each line of a launcher, and what it becomes.
REPAIRED = {
    "void product(char *p, int rows, int cols) { wide<<<1, 256>>>(p, rows * cols); }": (
        "rows * cols",
        "(int64_t)rows * cols",
    ),
    "void local(char *p, int rows, int cols) { const int n = rows * cols; wide<<<1, 256>>>(p, n); }": (
        "int n = rows",
        "int64_t n = (int64_t)rows",
    ),
    "void cut(char *p, int64_t rows, int64_t cols) { int n = rows * cols; wide<<<1, 256>>>(p, n); }": (
        "int n",
        "int64_t n",
    ),
    "void bytes(float **p, int rows, int cols) { cudaMalloc(p, rows * cols * sizeof(float)); }": (
        "rows * cols",
        "(int64_t)rows * cols",
    ),
}

LEFT = [
    "void parameter(char *p, int64_t rows, int64_t cols) { int n = rows * cols; narrow<<<1, 256>>>(p, n); }",
    "void member(char *p, int rows, int cols) { Plan a; a.count = rows * cols; wide<<<1, 256>>>(p, a.count); }",
    "void limit(char *p, int rows) { wide<<<dim3(1, rows), 256>>>(p, 256); }",
]

# The host's guard rules the first kernel's fault out.
BOTH_SIDES = """\
#include <cstdint>
static __global__ void guarded(float *x, int cols) { x[blockIdx.x * cols] = 0; }
static __global__ void open(float *x, int cols) { x[blockIdx.x * cols] = 0; }
void small(float *x, int rows, int cols) { if (rows < 999 && cols > 0 && cols < 999) guarded<<<rows, 1>>>(x, cols); }
void any(float *x, int rows, int cols) { open<<<rows, 1>>>(x, cols); }
void make(float **p, int rows, int cols) { cudaMalloc(p, rows * cols * sizeof(float)); }
"""


class HostRepairTest(Workspace):
    def test_only_casts_and_locals_are_edited(self):
        lines = [*REPAIRED, *LEFT]
        source = self.write("host.cu", KERNELS + "\n".join(lines) + "\n")
        found = {lines[f["line"] - KERNELS.count("\n") - 1]: f for f in self.report_on("host.cu")["findings"]}
        self.assertEqual({line for line, finding in found.items() if finding.get("edits")}, set(REPAIRED))
        self.assertIn("no edit here is enough, since the kernel's parameter is an int32_t", found[LEFT[0]]["fix"])

        done = self.cuwidth("check", "host.cu", "--fix", "--format=json", status=1)
        repaired = [line.replace(*edit) for line, edit in REPAIRED.items()]
        self.assertEqual(source.read_text(), KERNELS + "\n".join(repaired + LEFT) + "\n")
        self.assertEqual(len(json.loads(done.stdout)["findings"]), len(LEFT))
        self.assertIn("repaired 4 of 7 faulty lines", done.stderr)
        self.assertIn("only where a cast or a local variable is enough", done.stderr)

    def test_both_sides_are_repaired_but_not_what_the_host_rules_out(self):
        source = self.write("both.cu", BOTH_SIDES)
        self.cuwidth("check", "both.cu", "--fix", status=0)
        pairs = zip(BOTH_SIDES.splitlines(), source.read_text().splitlines(), strict=True)
        self.assertEqual([number for number, (old, new) in enumerate(pairs, 1) if old != new], [3, 6])


if __name__ == "__main__":
    unittest.main()
