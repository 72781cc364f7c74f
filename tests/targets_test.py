"""Each target whose code differs is checked, and what is not checked is named."""

import json
import shutil
import subprocess

from workspace import Workspace

KERNEL = """\
__global__ void clear(char *x, size_t n)
{
    size_t i = (Index)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
"""
FINE = "__global__ void fine(float *x) { x[threadIdx.x] = 0; }\n"
NARROW_BEFORE_90 = "#if __CUDA_ARCH__ >= 900\n#define Index size_t\n#else\n#define Index unsigned\n#endif\n"
FAULTY = "#define Index unsigned\n" + KERNEL


def targets(*numbers, code="compute"):
    return [f"-gencode=arch=compute_{number},code={code}_{number}" for number in numbers]


class TargetsCase(Workspace):
    def checked(self, *arguments):
        self.last = self.report_on(*arguments)
        return [f"{kernel['name']} {kernel['target']} {kernel['verdict']}" for kernel in self.last["kernels"]]

    def unchecked(self):
        return [f"{item['file']} {item['what']}" for item in self.last.get("unchecked", [])]


class TargetsTest(TargetsCase):
    EACH = ("clear sm_90 proved", "fine sm_90 proved", "clear sm_80 finding")

    def test_a_source_is_compiled_once_for_each_text(self):
        log = self.folder / "log"
        wrapper = self.script("bin/nvcc", f'echo "$@" >> "{log}"\nexec "{shutil.which("nvcc")}" "$@"')
        self.environment["CUWIDTH_NVCC"] = str(wrapper)
        self.write("a.cu", NARROW_BEFORE_90 + KERNEL + FINE)
        flags = ["--", *targets(75, 80, 90, 20)]
        self.assertEqual(self.checked("a.cu", *flags), list(self.EACH))
        (finding,) = self.last["findings"]
        self.assertEqual(finding["targets"], ["sm_80", "sm_75"])
        self.assertEqual(self.unchecked(), ["a.cu sm_20"])
        unoptimised = {line.split()[2] for line in log.read_text().splitlines() if " -G " in line}
        self.assertEqual(unoptimised, {"compute_90", "compute_80"})
        self.assertEqual(self.checked("a.cu", "--arch=sm_90", *flags), list(self.EACH[:2]))
        self.assertEqual(self.unchecked(), ["a.cu sm_75, sm_80, sm_20"])

    def test_an_assumption_may_hold_for_one_target(self):
        self.write("a.cu", "#if __CUDA_ARCH__ >= 900\n// cuwidth: assume n < 9\n#endif\n" + FAULTY)
        self.assertEqual(self.checked("a.cu", "--", *targets(80, 90)), ["clear sm_90 proved", "clear sm_80 finding"])

    def test_a_kernel_that_is_empty_for_the_newest_target_is_still_proved(self):
        self.write("a.cu", FINE.replace("{ ", "{\n#if __CUDA_ARCH__ < 900\n").replace(" }", "\n#endif\n}"))
        self.assertIn("fine sm_80 proved", self.checked("a.cu", "--", *targets(80, 90)))

    def test_a_target_that_does_not_compile_is_trouble(self):
        self.write("a.cu", "#if __CUDA_ARCH__ < 900\n#error too old\n#endif\n" + FINE)
        self.assertRegex(self.refusal("check", "a.cu", "--", *targets(80, 90)), r"a.cu: for sm_80, (.|\n)*too old")

    def test_each_image_of_a_binary_is_checked_in_any_shard(self):
        self.write("a.cu", NARROW_BEFORE_90 + KERNEL + FINE)
        command = ["nvcc", "-fatbin", "-lineinfo", "a.cu", *targets(75, 80, 90), *targets(86, code="sm")]
        subprocess.run(command, cwd=self.folder, check=True)
        self.assertEqual(self.checked("a.fatbin"), list(self.EACH))
        self.assertEqual(self.unchecked(), ["a.fatbin sm_86"])
        for shard in "12":
            options = ["--format=json", "--fail-on=never", f"--shard={shard}/2", "-o", shard]
            self.cuwidth("check", "a.fatbin", *options, status=0)
        self.assertEqual(json.loads(self.cuwidth("merge", "1", "2", "--format=json", status=0).stdout), self.last)
        self.assertEqual(self.checked("a.fatbin", "--arch=sm_80"), ["clear sm_80 finding", "fine sm_80 proved"])
        self.assertEqual(self.unchecked(), ["a.fatbin sm_75, sm_90", "a.fatbin sm_86"])


class UncheckedTest(TargetsCase):
    def test_a_template_is_named_unless_some_input_instantiates_it(self):
        bounded = KERNEL.replace("void clear", "std::enable_if_t<(sizeof(Index) > 1)> __launch_bounds__(64) bounded")
        self.write("in/shared.cuh", f"template <class Index> {KERNEL}")
        self.write("in/alone.cu", f'#include "shared.cuh"\ntemplate <class Index>\n{bounded}#if 0\n{FINE}#endif\n')
        self.write("in/beside.cu", f"{FINE}template <class T> __global__ void declared(T *);\n")
        self.checked("in")
        self.assertEqual(self.unchecked(), ["in/shared.cuh the template `clear`", "in/alone.cu the template `bounded`"])
        self.write("in/user.cu", '#include "shared.cuh"\ntemplate __global__ void clear<size_t>(char *, size_t);\n')
        self.checked("in")
        self.assertEqual([(item["file"], item["line"]) for item in self.last["unchecked"]], [("in/alone.cu", 3)])

    def test_a_header_that_no_input_includes_is_named(self):
        self.write("in/a.cu", FINE)
        self.write("in/b.cu", '#include "sub/../used.cuh"\n')
        self.write("in/used.cuh", FAULTY)
        self.write("in/declares.h", "#define __global__\nstruct S {};\n__global__ void k();\n// __global__ f() {}\n")
        self.write("in/sub/alone é.hpp", "\n" + FINE)
        alone = ["in/sub/alone é.hpp its kernels"]
        for _ in ("compiled", "cached"):
            self.checked("in")
            self.assertEqual(self.unchecked(), alone)
        self.assertEqual(self.last["unchecked"][0]["line"], 2)
        for shard in "12":
            self.cuwidth("check", "in", "--format=json", "--fail-on=never", f"--shard={shard}/2", "-o", shard, status=0)
        self.assertEqual(json.loads(self.cuwidth("merge", "1", "2", "--format=json", status=0).stdout), self.last)
        self.checked("in", "--exclude=in/sub", "--exclude=in/b.cu")
        self.assertEqual(self.unchecked(), ["in/used.cuh its kernels"])
        self.checked("in", "in/sub/alone é.hpp")
        self.assertEqual(self.unchecked(), [])

    def test_a_source_whose_kernels_the_flags_leave_out_is_named(self):
        self.write("in/behind.cu", f"#if __CUDA_ARCH__ < 900\n{FINE}#endif\n")
        self.write("in/other.cu", FINE)
        self.checked("in")
        self.assertEqual(self.unchecked(), ["in/behind.cu its kernels"])
        self.assertEqual(self.checked("in/behind.cu", "--", *targets(80, 90)), ["fine sm_80 proved"])
        self.assertEqual(self.unchecked(), [])

    def test_a_folder_is_a_librarys_only_if_it_holds_the_library(self):
        self.write("include/cub/mine.cuh", FAULTY)
        self.write("a.cu", '#include "include/cub/mine.cuh"\n')
        self.checked("a.cu")
        self.assertEqual([finding["file"] for finding in self.last["findings"]], ["include/cub/mine.cuh"])
        self.write("include/cub/version.cuh", "")
        self.checked("a.cu", "--no-cache")
        self.assertEqual((self.last["findings"], self.last["summary"]["in_toolkit"]), ([], 1))
