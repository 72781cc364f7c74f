"""What a report shows first, what it folds, and what it never leaves out."""

import json
import re
import subprocess

from workspace import Workspace

FINE = "__global__ void fine(float *x) { x[threadIdx.x] = 0; }\n"
CLEAR = """\
__global__ void clear(char *x, size_t n)
{
    size_t i = (INDEX)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
"""


def misaligned(name, count):
    """A kernel with so many warnings, one on each line from the third."""
    strides = ", ".join(f"size_t s{i}" for i in range(count))
    lines = "".join(f"    *(int4 *)(x + blockIdx.x * s{i}) = int4{{}};\n" for i in range(count))
    return f"template <int> __global__ void {name}(char *x, {strides})\n{{\n{lines}}}\n" + "".join(
        f"template __global__ void {name}<{i}>(char *, {strides});\n" for i in range(2)
    )


class ReportTest(Workspace):
    def text(self, *arguments, status):
        return self.cuwidth("check", *arguments, status=status).stdout

    def nvcc(self, *arguments):
        subprocess.run(["nvcc", *arguments], cwd=self.folder, check=True)

    def test_a_long_one_has_a_line_for_each_further_warning_and_a_table(self):
        for name in "abc":
            self.write(f"{name}.cuh", misaligned(name, 3))
        self.write("all.cu", "".join(f'#include "{name}.cuh"\n' for name in "abc"))
        text = self.text("all.cu", status=0)
        in_full = re.findall(r"--> (\w\.cuh:\d)", text)
        in_a_line = re.findall(r"(?m)^warning\[misaligned-access\] (\w\.cuh:\d):\d+, in \w \(2 instances\): ", text)
        self.assertEqual(len(in_full), 5)
        self.assertEqual(in_a_line, sorted(in_a_line))
        self.assertEqual(sorted(in_full + in_a_line), [f"{name}.cuh:{line}" for name in "abc" for line in (3, 4, 5)])
        self.assertEqual(sorted(re.findall(r"(?m)^(\w)\.cuh +3\b", text)), ["a", "b", "c"])
        self.assertIn("9 warnings; 6 kernels", text)

    def test_it_opens_with_the_smallest_workload_and_says_what_a_warning_takes(self):
        sizes = "".join(
            CLEAR.replace("clear(char", f"of_{t}({t}").replace("(INDEX)", "") for t in ("double", "char", "int")
        )
        self.write("a.cu", sizes)
        text = self.text("a.cu", "--memory=20GiB", status=1)
        self.assertEqual(re.findall(r"--> .*, in of_(\w+)", text), ["char", "int", "double"])
        self.assertEqual(re.findall(r"= fails from (\d+)", text)[:2], ["4", "16"])
        self.assertRegex(text, r"= only a warning: .*--memory")
        self.assertIn("Fails from 4 GiB", self.text("a.cu", "--memory=20GiB", "--format=html", status=1))

    def test_without_lines_a_kernels_like_findings_stay_apart(self):
        self.write("a.cu", misaligned("a", 3))
        self.nvcc("-ptx", "-arch=sm_90", "a.cu")
        text = self.text("a.ptx", status=0)
        self.assertEqual((text.count("warning["), text.count("also in: 1 more kernel")), (3, 3))

    def test_the_gravest_instance_speaks(self):
        source = "template <int A> __global__ void k(char *x, size_t s) { *(int4 *)(x + blockIdx.x * s + A) = int4{}; }"
        instances = "".join(f"\ntemplate __global__ void k<{a}>(char *, size_t);" for a in (0, 4, 16))
        self.write("a.cu", source + instances)
        findings = json.loads(self.text("a.cu", "--format=json", status=1))["findings"]
        self.assertEqual({f["level"] for f in findings}, {"error", "warning"})
        text = self.text("a.cu", status=1)
        self.assertRegex(text, r"^error\[misaligned-access\].*\n.* in k<4>")
        self.assertIn("also in: 2 more kernels", text)
        self.assertIn("\n1 error; 3 kernels", text)

    def test_what_fails_the_run_is_shown(self):
        self.write("a.cu", "__global__ void k(float *x) { x[threadIdx.x] *= 0.1; }")
        self.assertIn("note[accidental-fp64]", self.text("a.cu", "--fail-on=note", "--level=error", status=1))

    def test_a_kernel_without_ptx_is_undecided_for_the_gate_and_an_empty_one_is_not(self):
        self.write("a.cu", CLEAR.replace("INDEX", "size_t"))
        self.nvcc("-gencode", "arch=compute_90,code=sm_90", "-c", "a.cu")
        strict = ("k.ptx", "--fail-on=never", "--fail-on-undecided")
        self.text(*strict, status=0)
        self.assertRegex(self.text(*strict, "a.o", status=1), r"skipped: a\.o.*without PTX, in clear")
        self.text(*strict, "a.o", "--write-baseline=b.json", status=0)
        self.text(*strict, "a.o", "--baseline=b.json", status=0)

    def test_a_finding_names_its_target_unless_all_have_it(self):
        targets = ("--", "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90")
        for old, new, remark in (
            ("unsigned", "size_t", "sm_80, not sm_90"),
            ("size_t", "unsigned", "sm_90, not sm_80"),
        ):
            choice = f"#if __CUDA_ARCH__ < 900\n#define INDEX {old}\n#else\n#define INDEX {new}\n#endif\n"
            self.write("a.cu", choice + CLEAR)
            self.assertIn(f"found for: {remark}\n", self.text("a.cu", "--fail-on=warning", *targets, status=1))
        self.write("a.cu", CLEAR.replace("(INDEX)", ""))
        self.assertNotIn("found for", self.text("a.cu", "--fail-on=warning", *targets, status=1))

    def test_what_was_not_checked_is_named(self):
        self.write("a.cu", f"{FINE}template <class INDEX> {CLEAR}")
        self.assertRegex(self.text("a.cu", status=0), r"not checked: a\.cu:2: .*`clear`")
        self.assertRegex(self.text("a.cu", "--format=html", status=0), r"Not checked</h2>\n.*a\.cu:2: ")

    def test_a_librarys_finding_is_shown_where_the_caller_chose_the_width(self):
        self.write(
            "a.cu",
            """
            #include <thrust/execution_policy.h>
            #include <thrust/iterator/counting_iterator.h>
            #include <thrust/iterator/permutation_iterator.h>
            #include <thrust/transform.h>
            struct Twice { __device__ char operator()(char x) const { return 2 * x; } };
            void all(char *out, const char *in, size_t n)
            {
                thrust::transform(thrust::device, in, in + n, out, Twice());
                auto picked = thrust::make_permutation_iterator(in, thrust::make_counting_iterator(0));
                thrust::transform(thrust::device, picked, picked + n, out, Twice());
            }""",
        )
        self.nvcc("-ptx", "-lineinfo", "-arch=sm_90", "a.cu")
        report = json.loads(self.text("a.ptx", "--format=json", "--fail-on=never", status=0))
        self.assertEqual(
            {f["instantiated_with"] for f in report["findings"]},
            {"permutation_iterator, counting_iterator<int>, Twice"},
        )
        self.assertGreater(report["summary"]["in_toolkit"], 0)
