"""The programs that `cuwidth repro` writes show their faults under `cuwidth run`, and pass once repaired."""

import unittest

from workspace import ROOT, Workspace

CASES = ROOT / "tests" / "cases"

HEADER = """\
#pragma once
#include <cassert>
#include <cuda_fp16.h>
#include <map>
#include <string>
#define AT(row, column) ((row) * WIDTH + (column))
#define UNUSED_MACRO 1
#define BEGIN_TABLE(type, name) __device__ type name[] = {
#define END_TABLE() };
BEGIN_TABLE(float, unused_table) 1, 2 END_TABLE()
void log_to_server(const std::string &text);
namespace tools {
enum Mode { PLAIN, DOUBLED };
struct View { __half *data; int rows; };
struct Unused { std::map<int, int> table; };
inline int row(int x) { log_to_server("row"); return x; }
}
"""

PROJECT = """\
#include "tools.cuh"
using namespace tools;
namespace {
__device__ float halve(float x) { return x / 2; }
__device__ float unused_helper(float x) { return x; }
template <float (*op)(float), Mode mode>
__global__ void scale(View view, float *out)
{
    unsigned row = blockIdx.x;
    assert(row < 9);
#ifdef NEVER
    left_out();
#endif
    if (row < view.rows) out[row] = op(view.data[AT(row, 0)]); // \\ "quoted" */
}
template <float (*op)(float), Mode mode> __global__ void scale(int) {}
}
int main() { scale<halve, DOUBLED><<<1, 1>>>(View{}, nullptr); log_to_server("done"); }
"""

LAUNCHERS = """\
#include <cstdint>
__global__ void fill(short *p, int n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = 1;
}
void fill_all(short *p, int64_t rows, int64_t cols) { fill<<<1024, 256>>>(p, rows * cols); }
void allocate(float **p, int rows, int cols) { cudaMalloc(p, rows * cols * sizeof(float)); }
void fill_rows(short *p, int rows) { fill<<<dim3(1, rows), 256>>>(p, 256); }
"""


class ReproTest(Workspace):
    def repro(self, *arguments):
        said = self.cuwidth("repro", "-o", "repro.cu", *arguments, status=0).stderr
        return (self.folder / "repro.cu").read_text(), said

    def shows(self):
        printed = self.cuwidth("run", "repro.cu", status=1).stdout
        self.assertIn("THE FAULT SHOWS", printed)
        return printed

    def passes_with(self, text, old, new):
        self.assertIn(old, text)
        self.write("repro.cu", text.replace(old, new))
        self.assertIn("The fault does not show.", self.cuwidth("run", "repro.cu", status=0).stdout)

    def test_a_lost_write_shows_until_it_is_repaired(self):
        text, _ = self.repro("k.cu", "--finding", "k.cu:6")
        self.assertTrue(text.startswith("// index-overflow: a 32-bit product wraps"), text)
        self.assertNotIn("rows", text)
        self.assertRegex(self.shows(), r"data\[4294967296\] should be 0\. It is [1-9]")
        self.passes_with(text, "i = blockIdx.x", "i = (size_t)blockIdx.x")

    def test_a_kernel_is_cut_out_of_its_project(self):
        self.write("my headers/tools.cuh", "\ufeff" + HEADER.replace("\n", "\r\n"))
        self.write("s\u00e9 x.cu", PROJECT)
        text, said = self.repro("s\u00e9 x.cu", "--", "-Imy headers", "-DWIDTH=4096u", "-DNDEBUG")
        self.assertNotIn("PTX", said)
        for kept in ("#define WIDTH 4096u", "#define AT(", "struct View", "halve", "<cuda_fp16.h>", '// \\ "quoted"'):
            self.assertIn(kept, text)
        for dropped in ("tools.cuh", "Unused", "unused_", "UNUSED_MACRO", "log_to_server", "left_out", "<map>"):
            self.assertNotIn(dropped, text)
        self.assertRegex(self.shows(), r"out\[1048576\] should be 0\.6\d+\. It is 0\.")

    def test_a_small_overrun_shows_as_a_value_since_a_gpu_lets_it_through(self):
        self.repro(CASES / "reported" / "tail_length_unsigned_difference.cu", "--no-host", "--kernel=faulty")
        self.assertRegex(self.shows(), r"out\[\d+\] should be 0\. It is ")

    def test_a_loaded_index_is_filled_in_and_its_crash_shows(self):
        text, _ = self.repro(CASES / "basics" / "narrowed_index.cu")
        self.assertRegex(text, r"repro::fill<int64_t>.*\(index, 8, \d+, 2147483648, 0\)")
        self.assertIn("should end with no error. It ended with: an illegal memory access", self.shows())

    def test_the_hosts_arithmetic_and_call_are_shown(self):
        self.write("host.cu", LAUNCHERS)
        for line, printed in (
            (7, r"n should be (\d+)\. It is (-?\d+)\.\nWhat a kernel gets should be \1\. It is \2\."),
            (8, r"of cudaMalloc should be \d+\. It is \d+\.\ncudaMalloc should succeed\. It gives: out of memory"),
            (9, r"The launch should succeed\. It gives: invalid"),
        ):
            with self.subTest(line):
                text, _ = self.repro("host.cu", "--finding", f"host.cu:{line}")
                self.assertRegex(text, r"volatile int\d\d_t rows = \d+;")
                self.assertRegex(self.shows(), printed)

    def test_ptx_stands_in_for_a_missing_source(self):
        text, said = self.repro("k.ptx", "--kernel", "clear")
        self.assertIn("it holds the kernel's PTX", said)
        self.assertEqual(text.count(".entry"), 1)
        self.assertRegex(text, r"mov\.u32\s+%r\d+, 16777216 /\* ctaid\.x \*/;")
        self.assertNotIn("cuwidth run", text)

    def test_findings_are_listed_and_bad_choices_refused(self):
        listed = self.cuwidth("repro", "k.ptx", "--list", status=0).stdout
        self.assertRegex(listed, r"^  1  error\[index-overflow\] k\.cu:6:5, in clear\n  2  .* k\.cu:15:9, in ns::rows<")
        for wrong in ("0", "3", "k.cu:7", "cu:6", ""):
            self.assertIn(listed, self.refusal("repro", "k.ptx", "--finding", wrong))
        self.assertIn("no finding", self.refusal("repro", "k.ptx", "--kernel", "fine"))
        self.assertIn("is an input", self.refusal("repro", "k.cu", "-o", "./k.cu"))
        self.assertIn("missing.cu", self.refusal("repro", "missing.cu"))


if __name__ == "__main__":
    unittest.main()
