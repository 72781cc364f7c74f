"""How host code is compiled, linked across a build's sources, and cached."""

import json
import shutil

from workspace import Workspace

KERNEL = """\
__global__ void fill(char *data, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] = 0;
}
"""
# The count is narrowed on line 9.
LAUNCHER = f"""\
#include <stdint.h>
static {KERNEL}void fill_all(char *data, int64_t count)
{{
    int n = count;
    fill<<<(n + 255u) / 256, 256>>>(data, n);
}}
"""
NARROWING = ("launch-truncation", "k.cu", 9)
OPS_HEADER = """\
#include <stdint.h>
#ifdef __cplusplus
extern "C" {
#endif
void fill_some(char *data, int n);
int64_t count_of(int64_t rows, int64_t cols);
#ifdef __cplusplus
}
#endif
"""
OPS = f"""\
#include "ops.h"
static {KERNEL}void fill_some(char *data, int n) {{ fill<<<(n + 255u) / 256, 256>>>(data, n); }}
"""
CALLER = """\
#include "ops.h"
void fill_matrix(char *data, int64_t rows, int64_t cols)
{
    fill_some(data, rows * cols);
}
"""
WIDE_OPS = """\
static __global__ void fill(char *data, int64_t n) { for (int64_t i = threadIdx.x; i < n; i += 256) data[i] = 0; }
void fill_some(char *data, int64_t n) { fill<<<1, 256>>>(data, n); }
"""
USES_CALLEE = OPS + "void fill_rows(char *data, int64_t r, int64_t c) { fill_some(data, count_of(r, c)); }\n"
CALLEE = '#include "ops.h"\nint64_t count_of(int64_t rows, int64_t cols) { return %s; }\n'
# Alone, it overflows from 2^32 threads.
BOUNDED = """\
%s __global__ void clear(char *data, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) data[i] = 0;
}
"""
SMALL_LAUNCH = (
    "void clear_few(char *data, size_t n) { if (n && n <= 4096) clear<<<(n + 255) / 256, 256>>>(data, n); }\n"
)


def launch_findings(report):
    found = {(finding["rule"], finding["file"], finding["line"]) for finding in report["findings"]}
    return sorted(finding for finding in found if finding[0].startswith("launch-"))


def unread(report):
    return {part["file"]: part["reason"] for part in report.get("unchecked", []) if part["what"] == "its host code"}


class HostWorkspace(Workspace):
    def setUp(self):
        super().setUp()
        self.log = self.write("compiles.log", "")
        self.compiler = self.script(
            "tools/gcc",
            f'case "$*" in *-fdump-tree*) echo "$*" >>"{self.log}";; esac\nexec {shutil.which("gcc")} "$@"',
        )

    def database(self, *files, compiler=None):
        def entry(file):
            program = ["nvcc", "-arch=sm_90"] if file.endswith(".cu") else [str(compiler or self.compiler)]
            return {"directory": str(self.folder), "file": file, "arguments": [*program, "-O2", "-c", file]}

        self.write("compile_commands.json", json.dumps([entry(file) for file in files]))

    def compiled(self, *files):
        """Those of the files whose host code the logging compiler has compiled since the last call, with repeats."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return sorted(file for file in files for line in lines if file in line)


class OneSourceTest(HostWorkspace):
    def test_host_is_read_by_default_and_even_under_optimisation(self):
        self.write("k.cu", LAUNCHER)
        flags = ("--", "-O3", "-ccbin", self.compiler)
        self.assertEqual(launch_findings(self.report_on("k.cu", "--no-host", *flags)), [])
        self.cuwidth("cost", "k.cu", *flags, status=0)
        self.assertEqual(self.compiled("cudafe1"), [])
        report = self.report_on("k.cu", "-j2", *flags)
        self.assertEqual(launch_findings(report), [NARROWING])
        self.assertEqual(self.report_on("k.cu", "-j1", "--memory=80GiB", "--level=warning", *flags), report)
        self.assertIn("fill_all", self.cuwidth("check", "k.cu", "--dump=host", "--fail-on=never", status=0).stderr)
        self.assertEqual(self.compiled("cudafe1"), ["cudafe1"])

    def test_source_with_only_kernels_is_not_compiled_for_the_host(self):
        self.assertEqual(unread(self.report_on("k.cu", "--", "-ccbin", self.compiler)), {})
        self.assertEqual(self.compiled("cudafe1"), [])

    def test_odd_path_and_line_ends(self):
        name = "dé jà/a b(1).cu"
        self.write(name, "\ufeff" + LAUNCHER.replace("\n", "\r\n"))
        report = self.report_on(name)
        self.assertEqual(launch_findings(report), [("launch-truncation", name, 9)])
        self.assertIn("int n = count", json.dumps(report["findings"]))

    def test_broken_host_compile_costs_only_the_host(self):
        self.write("k.cu", f"{LAUNCHER}#ifndef __CUDA_ARCH__\nint broken = nowhere;\n#endif\n")
        report = self.report_on("k.cu")
        self.assertIn("nowhere", unread(report)["k.cu"])
        self.assertEqual([kernel["name"] for kernel in report["kernels"]], ["fill"])

    def test_clang_as_host_compiler_costs_only_the_host(self):
        refusal = f'echo "$*" >>"{self.log}"; echo "clang: error: unknown argument: $word"; exit 1'
        self.script(
            "tools/gcc",
            f'for word; do case "$word" in -fdump-tree*) {refusal};; esac; done\nexec {shutil.which("gcc")} "$@"',
        )
        ignored = LAUNCHER.replace("count;", "count; // cuwidth: ignore[launch-truncation] it is small")
        self.write("k.cu", ignored)
        for _ in range(2):
            report = self.report_on("k.cu", "--", "-ccbin", self.compiler)
            self.assertIn("only gcc", unread(report)["k.cu"])
            self.assertNotIn("unused-comment", [finding["rule"] for finding in report["findings"]])
        self.assertEqual(self.compiled("cudafe1"), ["cudafe1"])

    def test_source_without_a_kernel(self):
        source = "#include <stdint.h>\nvoid take(void **p, int64_t count) { %s n = count; cudaMalloc(p, n); }\n"
        self.write("k.cu", source % "unsigned")
        self.assertEqual(launch_findings(self.report_on("k.cu")), [("launch-truncation", "k.cu", 2)])
        self.write("k.cu", source % "size_t")
        self.cuwidth("check", "k.cu", status=0)
        self.assertIn("has no kernel", self.refusal("check", "k.cu", "--no-host"))

    def test_filters_and_shards(self):
        self.write("k.cu", LAUNCHER + "__global__ void other(char *data) { *data = 0; }\n")
        self.assertEqual(launch_findings(self.report_on("k.cu", "--kernel=other")), [])
        self.assertEqual(launch_findings(self.report_on("k.cu", "--kernel=fill")), [NARROWING])
        for number in (1, 2):
            self.write(f"{number}.json", json.dumps(self.report_on("k.cu", f"--shard={number}/2")))
        merged = self.cuwidth("merge", "1.json", "2.json", "--format=json", status=0).stdout
        self.assertEqual(json.loads(merged)["findings"], self.report_on("k.cu")["findings"])


class BuildTest(HostWorkspace):
    def setUp(self):
        super().setUp()
        self.write("ops.h", OPS_HEADER)
        self.write("k.cu", OPS)
        self.write("caller.cpp", CALLER)
        self.write("other.cpp", '#include "ops.h"\nint unrelated() { return 1; }\n')

    def test_caller_in_another_unit(self):
        sources = ("caller.cpp", "other.cpp")
        self.database("k.cu", *sources)
        report = self.report_on(".")
        self.assertEqual(launch_findings(report), [("launch-truncation", "caller.cpp", 4)])
        self.assertIn("fill_some(data, rows * cols)", json.dumps(report["findings"]))
        self.assertEqual(self.compiled(*sources), ["caller.cpp"])
        self.assertEqual(self.report_on("."), report)
        self.assertEqual(launch_findings(self.report_on(".", "--exclude=caller.cpp")), [])

        self.write("caller.cpp", CALLER.replace("cols);", "cols); // cuwidth: ignore[launch-truncation] it is small"))
        report = self.report_on(".")
        self.assertEqual((launch_findings(report), report["summary"]["ignored"]), ([], 1))
        self.assertNotIn("unused-comment", [finding["rule"] for finding in report["findings"]])

        self.write("other.cpp", CALLER.replace("fill_matrix", "fill_more"))
        self.assertEqual(launch_findings(self.report_on(".")), [("launch-truncation", "other.cpp", 4)])

    def test_caller_in_a_header_of_another_unit(self):
        self.write("wrap.h", CALLER.replace("void fill_matrix", "inline void fill_matrix"))
        self.write(
            "caller.cpp", '#include "wrap.h"\nvoid run(char *p, int64_t r, int64_t c) { fill_matrix(p, r, c); }\n'
        )
        self.database("k.cu", "caller.cpp")
        self.assertEqual(launch_findings(self.report_on(".")), [("launch-truncation", "wrap.h", 4)])

    def test_callee_in_a_c_unit_is_compiled_once_and_watched(self):
        self.write("k.cu", USES_CALLEE)
        self.write("twin.cu", USES_CALLEE.replace("fill_", "clear_"))
        self.write("sizes.c", CALLEE % "rows > 0 && rows < 100 ? rows : 1")
        self.database("k.cu", "twin.cu", "sizes.c")
        self.assertEqual(launch_findings(self.report_on(".", "-j2")), [])
        self.assertEqual(self.compiled("sizes.c"), ["sizes.c"])
        self.write("sizes.c", CALLEE % "rows * cols")
        expected = [("launch-truncation", "k.cu", 8), ("launch-truncation", "twin.cu", 8)]
        self.assertEqual(launch_findings(self.report_on(".", "-j2")), expected)

    def test_callees_beside_kernels(self):
        """A size is followed into another CUDA source. A launcher there is left to that source's own check."""
        self.write("k.cu", USES_CALLEE + "void clear(char *);\nvoid both(char *p) { clear(p); fill_some(p, 1); }\n")
        self.write("sizes.cu", CALLEE % "rows * cols" + "__global__ void idle(char *p) { *p = 0; }\n")
        self.write("clear.cu", "__global__ void one(char *p) { *p = 0; }\nvoid clear(char *p) { one<<<1, 1>>>(p); }\n")
        report = self.report_on("k.cu", "sizes.cu", "clear.cu", "--exclude=[sc]*.cu", "--", "-ccbin", self.compiler)
        self.assertEqual(launch_findings(report), [("launch-truncation", "k.cu", 8)])
        self.assertEqual(self.compiled("_sizes.", "_clear."), ["_sizes."])

    def test_named_sources_take_the_flags_after_the_dashes(self):
        self.write("caller.cpp", CALLER.replace("rows * cols", "COUNT"))
        report = self.report_on("k.cu", "caller.cpp", "--", "-DCOUNT=rows*cols")
        self.assertEqual(launch_findings(report), [("launch-truncation", "caller.cpp", 4)])

    def test_repair_is_verified_with_the_edited_caller(self):
        self.write("ops.h", OPS_HEADER.replace("int n", "int64_t n"))
        self.write("k.cu", '#include "ops.h"\n' + WIDE_OPS)
        self.write("caller.cpp", CALLER.replace("int64_t", "int"))
        self.database("k.cu", "caller.cpp")
        self.cuwidth("check", ".", "--fix", status=0)
        self.assertRegex((self.folder / "caller.cpp").read_text(), r"\)rows \* cols")

    def test_unreadable_callers_are_named(self):
        self.write("caller.cpp", '#include "missing.h"\n' + CALLER)
        self.database("k.cu", "caller.cpp")
        self.assertIn("missing.h", unread(self.report_on("."))["caller.cpp"])
        self.write("caller.cpp", CALLER)
        self.assertEqual(unread(self.report_on(".")), {})
        self.database("k.cu", "caller.cpp", compiler=self.script("tools/clang++", "exit 1"))
        self.assertIn("only gcc", unread(self.report_on("."))["caller.cpp"])


class AllLaunchesTest(HostWorkspace):
    def verdicts(self, *arguments):
        return {kernel["name"]: kernel["verdict"] for kernel in self.report_on(*arguments)["kernels"]}

    def test_exported_kernel_needs_the_whole_build_and_no_other_user(self):
        self.write("k.cu", BOUNDED % "" + SMALL_LAUNCH)
        self.assertEqual(self.verdicts("k.cu"), {"clear": "finding"})
        self.write("user.cpp", "int unrelated() { return 1; }\n")
        self.database("k.cu", "user.cpp")
        self.assertEqual(self.verdicts("."), {"clear": "proved"})
        self.write("user.cpp", "void clear(char *, unsigned long);\nvoid *kernel() { return (void *)clear; }\n")
        self.assertEqual(self.verdicts("."), {"clear": "finding"})

    def test_template_needs_a_launch(self):
        instance = "template __global__ void clear<2>(char *, size_t);\n"
        self.write("k.cu", BOUNDED % "template <int N>" + SMALL_LAUNCH.replace("clear<<<", "clear<1><<<") + instance)
        self.assertEqual(self.verdicts("k.cu"), {"clear<1>": "proved", "clear<2>": "finding"})
