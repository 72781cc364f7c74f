"""What the reader of host code knows of PyTorch and ggml, and what it does with code that it cannot follow."""

import os
import re

from workspace import ROOT, Workspace, output

ATEN = ROOT / "tests" / "data" / "host" / "aten.cu"

GGML = """\
#include <cstdint>
enum ggml_type { GGML_TYPE_F32, GGML_TYPE_F16 };
struct ggml_tensor { ggml_type type; int64_t ne[4]; size_t nb[4]; ggml_tensor *src[2]; void *data; };
extern "C" int64_t ggml_nelements(const ggml_tensor *);
static __global__ void negate(float *x, int k)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < k) x[i] = -x[i];
}
void op_negate(ggml_tensor *dst)
{
    negate<<<(ggml_nelements(dst->src[0]) + 255) / 256, 256>>>((float *)dst->data, ggml_nelements(dst->src[0]));
}
"""

# The kernel fails by itself, and `start` rules that out.
GUARDED = """\
#include <cstdint>
#include <stdexcept>
#include <thread>
static __global__ void rows(float *x, int cols)
{
    for (int64_t c = threadIdx.x; c < cols; c += blockDim.x) x[(int64_t)((int)blockIdx.x * cols) + c] = 0;
}
static void require_small(int count, int cols)
{
    if (count < 1 || cols < 1 || count > 1024 || cols > 1024) throw std::length_error("too large");
}
void start(float *x, int count, int cols)
{
    require_small(count, cols);
    rows<<<count, 256>>>(x, cols);
}
"""

FLAT = """\
__global__ void flat(char *x, int rows, int cols)
{
    long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows * cols) x[i] = 0;
}
void start(char *x, int rows, int cols)
{
    flat<<<(rows * cols - 1) / 256 + 1, 256>>>(x, rows, cols);
}
"""

UNSEEN_LAUNCHES = {
    "its address is handed on": "void keep(const void *); void hand_on() { keep((const void *)rows); }",
    "its address is returned": "const void *give() { return (const void *)rows; }",
    "its address is in a struct": "struct Job { void (*run)(float *, int); }; void queue(const Job *);"
    "void submit() { Job job{rows}; queue(&job); }",
    "its address is in a table": "void (*table[])(float *, int) = {rows};",
    "a thread launches it": "void spawn(float *x, int n) { std::thread([=] { rows<<<n, 256>>>(x, n); }).join(); }",
    "a handler launches it": "void retry(float *x, int n) {"
    "try { start(x, n, n); } catch (...) { rows<<<n, 256>>>(x, n); } }",
    "a check is caught": "void ignore(float *x, int n) {"
    "try { require_small(n, n); } catch (...) {} rows<<<n, 256>>>(x, n); }",
    "a late trip launches it": "void late(float *x, int n) {"
    "for (int i = 0; i < n; i++) if (i > 5000) rows<<<n, 256>>>(x, n); }",
    "deep recursion launches it": "static void down(float *x, int n, int depth) {"
    "if (depth == 100) rows<<<n, 256>>>(x, n); else down(x, n, depth + 1); }"
    "void top(float *x, int n) { down(x, n, 0); }",
}


class HostModelsTest(Workspace):
    def test_aten_tensors(self):
        # A wheel keeps its headers in the package, and conda-forge's build in the prefix.
        script = "import sys, sysconfig; print(sysconfig.get_path('purelib') + '/torch', sys.prefix, sep='\\n')"
        headers = [f"-I{folder}/include" for folder in output(os.environ["CUWIDTH_PYTHON"], "-c", script).splitlines()]
        report = self.report_on(ATEN, "--arch=sm_90", "--", "-std=c++20", *headers)
        lines = enumerate(ATEN.read_text().splitlines(), 1)
        marked = [(number, rule) for number, line in lines for rule in re.findall(r"// (launch-\w+)", line)]
        self.assertEqual(sorted((f["line"], f["rule"]) for f in report["findings"]), marked)
        self.assertEqual({k["verdict"] for k in report["kernels"]}, {"proved"})

    def test_a_count_of_ggml_into_an_int(self):
        self.write("op.cu", GGML)
        (finding,) = self.report_on("op.cu")["findings"]
        self.assertEqual((finding["rule"], finding["level"], finding["line"]), ("launch-truncation", "error", 12))
        self.assertIn("dst->src[0]", finding["host"]["tensors"])

    def verdict_with(self, code):
        self.write("rows.cu", GUARDED + code + "\n")
        (kernel,) = self.report_on("rows.cu", "--no-cache")["kernels"]
        return kernel["verdict"]

    def test_a_launch_that_may_be_missed_keeps_the_finding(self):
        self.assertEqual(self.verdict_with(""), "proved")
        for name, code in UNSEEN_LAUNCHES.items():
            with self.subTest(name):
                self.assertEqual(self.verdict_with(code), "finding")

    def test_a_launch_that_is_not_followed_is_named(self):
        self.write("rows.cu", GUARDED + "void any(void (*kernel)(float *), float *x) { kernel<<<1, 32>>>(x); }\n")
        self.assertRegex(self.cuwidth("check", "rows.cu", status=0).stdout, r"rows.cu:17.*could not be followed")

    def test_a_launch_that_the_rules_cannot_judge_is_named(self):
        fetch = "int n; cudaMemcpy(&n, x, 4, cudaMemcpyDeviceToHost);"
        for reason, launch in {
            "grid or block could not be followed": "rows<<<n, 32>>>(x, 1);",
            "no inputs were found": "if (n == 3) rows<<<1, 32>>>(x, size);",
        }.items():
            self.write("rows.cu", f"{GUARDED}void fetched(float *x, int64_t size) {{ {fetch} {launch} }}\n")
            report = self.cuwidth("check", "--fail-on=never", "rows.cu", status=0).stdout
            self.assertRegex(report, f"rows.cu:17.*{reason}")

    def test_endless_host_code_ends_by_its_budget(self):
        calls = "".join(f"static void f{i + 1}(float *x) {{ f{i}(x); f{i}(x); }}\n" for i in range(40))
        first = "static void f0(float *x) { cudaMemset(x, 0, 4); }\n"
        self.write("rows.cu", GUARDED + first + calls + "void all(float *x) { for (;;) f40(x); }\n")
        self.assertRegex(self.cuwidth("check", "rows.cu", status=0).stdout, "host function all.*too many steps")

    def test_a_fault_behind_a_wrap_of_the_hosts_gets_its_shape(self):
        self.write("flat.cu", FLAT)
        host, kernel = sorted(self.report_on("flat.cu")["findings"], key=lambda finding: -finding["line"])
        self.assertEqual(
            (host["rule"], kernel["rule"], kernel["level"]), ("launch-overflow", "index-overflow", "error")
        )
        self.assertIn("once the host's own wrap at flat.cu:8 is repaired", kernel["host"]["text"])
        self.assertGreater(int(kernel["host"]["inputs"]["rows"]) * int(kernel["host"]["inputs"]["cols"]), 2**31 - 1)
