"""`cuwidth compare`: its report, what it blames on the host, and --gpu against a stand-in for the driver."""

import json
import re
import subprocess
import unittest

from workspace import ROOT, Workspace

DATA = ROOT / "tests" / "data"
HOST_INPUTS = DATA / "run" / "host_inputs.cu"

# Its memory is the host's. Its one kernel multiplies by $FACTOR, and goes wrong if data was taken for a pointer.
DRIVER = """
#include <stdlib.h>
#include <string.h>
int cuDeviceGetAttribute(int *value, int attribute) { *value = attribute == 75 ? 9 : 0; return 0; }
int cuDeviceGetName(char *name) { *name = 0; return 0; }
int cuMemAlloc_v2(void **address, size_t bytes) { *address = calloc(bytes, 1); return 0; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }
int cuLaunchKernel(void *kernel, int x, int y, int z, int u, int v, int w, int shared, void *stream, void ***arguments)
{
    struct { int value, *next; void *halves; } *cell = **arguments;
    *cell->next = cell->value * atoi(getenv("FACTOR")) + (cell->halves == cell);
    return 0;
}
"""


class CompareTest(Workspace):
    def difference(self, *arguments, status=1):
        return json.loads(self.cuwidth("compare", "--format=json", *arguments, status=status).stdout)["difference"]

    def test_text_has_the_launch_the_line_both_values_and_a_fix(self):
        text = self.cuwidth("compare", DATA / "differences" / "fused_multiply.cu", status=1).stdout
        self.assertRegex(
            text, r"^difference\[fma-contraction\]: .*\n --> .*fused_multiply.cu:14, in combine \(launch 2\)"
        )
        for phrase in ["byte 12 of 16 bytes", "with -G: 0 (0x0p+0)", "(0x1p-24)", "whole launch agrees", "-fmad=false"]:
            self.assertIn(phrase, text)

    def test_the_suggested_flags_make_the_builds_agree(self):
        for case, builds in {
            "fused_multiply": ["-G", "-O3 -fmad=false"],
            "flushed_subnormal": ["-O3", "--use_fast_math -ftz=false"],
        }.items():
            with self.subTest(case):
                options = [f"--build={flags}" for flags in builds]
                self.assertIsNone(self.difference(*options, DATA / "differences" / f"{case}.cu", status=0))

    def test_other_inputs_are_blamed_on_the_host(self):
        difference = self.difference("--build=-DINPUT=1", "--build=-DINPUT=2", HOST_INPUTS)
        self.assertEqual((difference["cause"], difference["line"], difference["values"]), ("unknown", 19, ["2", "4"]))
        self.assertIn("host's code gives this launch other inputs", difference["message"])

    def test_inputs_that_vary_are_not_blamed_on_a_build(self):
        message = self.refusal("compare", "--build=-DINPUT=1", "--build=-G -DINPUT=1", HOST_INPUTS, "vary")
        self.assertIn("different inputs on each run", message)

    def test_bad_usage(self):
        for arguments, phrase in [
            (["k.ptx"], "name the .cu file"),
            (["--build=-O1", "--build=-O2", "--build=-O3", "k.cu"], "only two"),
            (["--build='", "--build=-G", "k.cu"], "quote open"),
            (["--gpu", "k.cu"], "needs an NVIDIA GPU"),
        ]:
            with self.subTest(phrase):
                self.assertIn(phrase, self.refusal("compare", *arguments))

    def test_gpu(self):
        wanted = re.findall(r"X\((cu\w+),", (ROOT / "src" / "gpu" / "gpu.c").read_text())
        stubs = "".join(f"int {name}(void) {{ return 0; }}\n" for name in wanted if f" {name}(" not in DRIVER)
        self.write("driver.c", DRIVER + stubs)
        subprocess.run(["cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"], cwd=self.folder, check=True)
        arguments = ["--gpu", "--build=-DINPUT=5", HOST_INPUTS]
        self.environment.update(LD_LIBRARY_PATH=str(self.folder), FACTOR="2")
        self.assertIsNone(self.difference(*arguments, status=0))
        self.environment.update(FACTOR="3")
        difference = self.difference(*arguments)
        self.assertEqual((difference["line"], difference["values"]), (11, ["10", "15"]))


if __name__ == "__main__":
    unittest.main()
