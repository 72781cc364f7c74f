"""Which `cuwidth:` comments count, and for which kernel."""

import shutil
import subprocess

from workspace import ROOT, Workspace

KERNEL = """\
__global__ void NAME(char *x, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0;
}
"""
SMALL = "cuwidth: assume n < 9"

# What stands above a kernel, and the assumption that this gives it.
STYLES = {
    f"/// {SMALL}": "n < 9",
    f"//! {SMALL}": "n < 9",
    f"/** {SMALL} **/": "n < 9",
    f"/**\n * Clears x.\n * {SMALL}\n * @param x the bytes\n */": "n < 9",
    f"/*!\n  {SMALL}\n  && n > 1\n*/": "n < 9 && n > 1",
    f"// {SMALL} &&\n// n > 1": "n < 9 && n > 1",
    f"// {SMALL}\n//     * 4\n// - an item of a list\n// ------": "n < 9 * 4",
    "// cuwidth: assume (n < 9 ||\n//  n == 10)\n// NOLINTNEXTLINE": "(n < 9 || n == 10)",
    f"// {SMALL}\n// Like any __global__ function, it needs a launch.\n": "n < 9",
}
LEFT_OVER = [
    f"// {SMALL}\n// __global__ void old(char *x, size_t n) {{}}",
    f"/* {SMALL}\n__global__ void old(char *x, size_t n)\n{{\n}} */",
    f"// {SMALL}\n// KERNEL(old) {{\n// }}",
    f"// {SMALL}\n\n",
    f"// {SMALL}\n\n// About the next kernel.",
]
LEFT_OUT = [
    f"#if 0\n// {SMALL}\n// cuwidth: nonsense\n#endif",
    f"#ifdef ABSENT\n#if 1\n// {SMALL}\n#endif\n#endif",
    f"#ifndef ABSENT\n#else\n// {SMALL}\n#pragma unknown\n#endif",
    f"// // {SMALL}",
    f"//// {SMALL}",
]
TAKEN = f"#if 0\n#elif __CUDA_ARCH__ > 100\n// {SMALL}\n#endif"


class CommentsTest(Workspace):
    def write_kernels(self, heads, line_end="\n"):
        text = "".join(f"{head}\n{KERNEL.replace('NAME', f'k{i}')}" for i, head in enumerate(heads))
        self.write("a.cu", f"#ifndef GUARD\n{text}#endif\n".replace("\n", line_end))

    def assumed(self, *arguments):
        """Each kernel's assumptions, and how many comments are reported as unused."""
        report = self.report_on(*arguments)
        unused = sum(finding["rule"] == "unused-comment" for finding in report["findings"])
        return [" ; ".join(kernel.get("assumptions", [])) for kernel in report["kernels"]], unused

    def test_every_style_counts(self):
        for line_end in ("\n", "\r\n"):
            self.write_kernels(STYLES, line_end)
            self.assertEqual(self.assumed("a.cu"), (list(STYLES.values()), 0))

    def test_none_passes_from_a_kernel_that_is_gone_to_the_next(self):
        self.write_kernels(LEFT_OVER)
        self.assertEqual(self.assumed("a.cu"), ([""] * len(LEFT_OVER), len(LEFT_OVER)))

    def test_one_above_a_macro_is_for_the_kernel_that_it_defines(self):
        body = "{ size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0; }"
        define = f"#define CLEAR(NAME) __global__ void NAME(char *x, size_t n) {body}"
        calls = f"CLEAR(a)\n// {SMALL}\nCLEAR(b)\nCLEAR(c)\n// {SMALL}\nCLEAR(d)\n"
        self.write("a.cu", f"{define}\n{calls}\n{KERNEL}")
        self.assertEqual(self.assumed("a.cu"), (["", "n < 9", "", "n < 9", ""], 0))
        self.assertIn("2 errors;", self.cuwidth("check", "a.cu", status=1).stdout)

    def test_only_compiled_branches_count(self):
        self.write_kernels([TAKEN, *LEFT_OUT])
        self.assertEqual(self.assumed("a.cu"), (["n < 9"] + [""] * len(LEFT_OUT), 0))
        self.assertEqual(self.assumed("a.cu", "--", "-DABSENT")[0][2:4], ["n < 9", "n < 9"])

    def test_a_branch_that_one_inclusion_takes_does_not_speak_for_another(self):
        self.write("k.cuh", f"#ifdef SMALL\n// {SMALL}\n#endif\n{KERNEL}")
        once = 'namespace a {\n#define SMALL\n#include "k.cuh"\n}\n'
        self.write("a.cu", once)
        self.assertEqual(self.assumed("a.cu"), (["n < 9"], 0))
        self.write("a.cu", once + '#undef SMALL\nnamespace b {\n#include "k.cuh"\n}\n')
        self.assertEqual(self.assumed("a.cu"), (["", ""], 1))

    def test_in_ptx_a_branch_counts_if_it_gave_code(self):
        self.write_kernels([f"// {SMALL}", TAKEN, LEFT_OUT[0]])
        subprocess.run(["nvcc", "-ptx", "-lineinfo", "a.cu"], cwd=self.folder, check=True)
        self.assertEqual(self.assumed("a.ptx"), (["n < 9", "", ""], 1))

    def test_an_ignore_has_lines_and_a_subject_too(self):
        ignore = "// cuwidth: ignore[index-overflow] the host\n//     splits them\n"
        for between, reasons in (("// More prose.", ["the host splits them"]), ("// x[n * 2] = 0;", [])):
            self.write("a.cu", KERNEL.replace("{\n", f"{{\n{ignore}{between}\n"))
            report = self.report_on("a.cu")
            self.assertEqual([finding["ignored_because"] for finding in report["accepted"]], reasons)

    def test_python(self):
        shutil.copytree(ROOT / "tests" / "cases" / "triton" / "late_cast", self.folder / "triton")
        source = self.folder / "triton" / "kernel.py"
        lines = source.read_text().splitlines()
        first = next(i for i, line in enumerate(lines) if line.startswith("def faulty")) - 1
        for second, assumed in (("#    && gridDim.x > 1", "gridDim.x < 9 && gridDim.x > 1"), ("# def old(x):", "")):
            lines[first - 2 : first] = ["# cuwidth: assume gridDim.x < 9", second]
            source.write_text("\n".join(lines))
            self.assertEqual(self.assumed("triton/faulty.ptx")[0], [assumed])
