"""`cost` and `check --price` agree with the assembler, and refuse what they cannot answer."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from workspace import CUWIDTH, FAULT_LINE, ROOT, Workspace, output

SOURCE = ROOT / "tests" / "data" / "cost" / "kernels.cu"
INDEX_BOUND = ["permute4d", "add_channel_bias", "upsample2x", "unfold_patches", "matmul_plain"]


def assembled_registers(ptx):
    log = output("ptxas", "-v", "-arch=sm_90", ptx, "-o", ptx.with_suffix(".cubin"), with_errors=True)
    return {name: int(count) for name, count in re.findall(r"entry function '(\w+)'.*?Used (\d+) reg", log, re.DOTALL)}


class FiguresTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder) / "kernels.ptx"
            output("nvcc", "-ptx", "-lineinfo", "-arch=sm_90", SOURCE, "-o", ptx)
            cls.registers = assembled_registers(ptx)
            cls.ranking = json.loads(output(CUWIDTH, "cost", "--format=json", ptx, with_errors=True))["kernels"]
            tuned = output(CUWIDTH, "tune", "--format=json", ptx, "-o", ptx.with_name("out.ptx"), with_errors=True)
        cls.tuned = {kernel["symbol"]: kernel for kernel in json.loads(tuned)["kernels"]}
        # The index and the divisors have the same type, so one names the instance.
        cls.kernels = {re.sub(r", .*>", ">", kernel["name"]): kernel for kernel in cls.ranking}

    def line(self, kernel, text):
        return next(line for line in self.kernels[kernel]["lines"] if text in line.get("source", ""))

    def test_registers_are_the_assemblers(self):
        self.assertEqual({kernel["symbol"]: kernel["registers"] for kernel in self.ranking}, self.registers)

    def test_it_promises_what_tune_does(self):
        self.assertEqual({kernel["changed"] for kernel in self.tuned.values()}, {True, False})
        for kernel in self.ranking:
            with self.subTest(kernel["name"]):
                tuned = self.tuned[kernel["symbol"]]
                self.assertEqual(kernel["gain_percent"] > 0, tuned["changed"])
                self.assertEqual(kernel.get("left_alone"), tuned.get("reason"))
                self.assertEqual(kernel["merged"], tuned.get("merged", 0) > 0)
                self.assertEqual(kernel["narrowed"], tuned.get("narrowed", 0) + tuned.get("divisions", 0) > 0)

    def test_narrowing_frees_most_of_the_64_bit_arithmetic(self):
        for name in INDEX_BOUND:
            with self.subTest(name):
                wide = self.kernels[f"{name}<long>"]
                self.assertLess(wide["int64_narrow"], wide["int64"] / 3)
        self.assertEqual([name for name, kernel in self.kernels.items() if "int>" in name and kernel["int64"]], [])

    def test_those_with_most_to_gain_come_first(self):
        gains = [kernel["gain_percent"] for kernel in self.ranking]
        self.assertEqual(gains, sorted(gains, reverse=True))
        self.assertGreater(gains[0], 40)

    def test_instructions_go_to_their_lines(self):
        for division in ("i % d3", "r / d2", "r % d1"):
            self.assertGreater(self.line("permute4d<long>", division)["int64"], 5)
        self.assertEqual(self.line("matmul_plain<long>", "sum +=")["loop_depth"], 1)
        self.assertEqual(self.line("matmul_plain<long>", "= sum;")["loop_depth"], 0)
        self.assertGreaterEqual(self.line("tiled_halves", "0.1")["fp64"], 3)  # up, multiply, down

    def test_merging_makes_four_accesses_of_sixteen(self):
        gather = self.kernels["gather"]
        self.assertEqual((gather["mergeable_accesses"], gather["mergeable_accesses_narrow"]), (16, 4))

    def test_the_loop_that_copies_a_struct_gets_wide_pieces(self):
        line = self.line("copy_rows", "= src[")
        self.assertEqual((line["mergeable_accesses"], line["mergeable_accesses_narrow"]), (64, 16))

    def test_occupancy_follows_shared_memory_and_the_stated_block(self):
        tiled = self.kernels["tiled_halves"]
        self.assertEqual((tiled["block_threads"], tiled["occupancy_percent"]), (128, 31))  # 5 blocks of 41 KiB


class CommandTest(Workspace):
    def test_the_builds_register_limit_holds(self):
        self.write(
            "held.cu",
            "__global__ void held(volatile float *x) { float v[60];\n"
            "for (int i = 0; i < 60; i++) v[i] = x[i];\nfor (int i = 0; i < 60; i++) x[i] = v[59 - i]; }",
        )
        done = self.cuwidth("cost", "--format=json", "held.cu", "--", "-maxrregcount=32", status=0)
        (kernel,) = json.loads(done.stdout)["kernels"]
        self.assertEqual(kernel["registers"], 32)
        self.assertGreater(kernel["spill_bytes"], 0)

    def test_relocatable_code_that_calls_and_launches(self):
        self.write(
            "open.cu",
            "extern __device__ float elsewhere(float);\n"
            "__device__ __noinline__ void mark(long a, long b, float *x) { x[a / b] = 1; }\n"
            "__global__ void child(float *x) { x[0] = elsewhere(x[0]); }\n"
            "__global__ void parent(float *x, long n) { mark(threadIdx.x, n, x); child<<<1, 1>>>(x); }",
        )
        done = self.cuwidth("cost", "--format=json", "open.cu", "--", "-rdc=true", status=0)
        divides = {kernel["name"]: kernel["int64"] > 0 for kernel in json.loads(done.stdout)["kernels"]}
        self.assertEqual(divides, {"parent": True, "child": False})

    def test_text_says_that_nothing_was_timed_and_a_bad_input_loses_no_other(self):
        done = self.cuwidth("cost", "missing.ptx", "k.ptx", "--kernel=clear", "--arch=sm_120", status=2)
        self.assertIn("missing.ptx", done.stderr)
        self.assertRegex(done.stdout, r"(?s)not timed.*clear, in k.ptx for sm_120.*k.cu:7")
        self.assertNotIn("rows", done.stdout)
        self.assertEqual(re.findall("leaves it alone: (.*)", done.stdout), ["there is nothing to gain"])

    def test_refusals_name_their_cause(self):
        self.write("debug.ptx", (self.folder / "k.ptx").read_text().replace(".target sm_90", ".target sm_90, debug"))
        self.assertRegex(self.refusal("cost", "k.ptx", "--arch=sm_91"), "sm_91.*sm_80, .*sm_90, ")
        self.assertIn(
            "k.ptx: its PTX is for sm_90, and cannot run on sm_80", self.refusal("cost", "k.ptx", "--arch=sm_80")
        )
        self.assertIn("matches no kernel", self.refusal("cost", "k.ptx", "--kernel=none"))
        self.assertIn("-G", self.refusal("cost", "debug.ptx"))
        self.assertIn("1 to 1024", self.refusal("cost", "k.ptx", "--block=0"))

    def test_the_original_is_assembled_once(self):
        self.write("d.cu", "__global__ void k(int *x, long n) { long i = blockIdx.x; x[i / n] = i % (n + 1); }")
        output("nvcc", "-ptx", "-arch=sm_90", self.folder / "d.cu", "-o", self.folder / "d.ptx")
        runs = self.folder / "runs"
        ptxas = self.script("bin/ptxas", f'echo "$@" >>"{runs}"; exec "{shutil.which("ptxas")}" "$@"')
        self.environment["PATH"] = f"{ptxas.parent}:{self.environment['PATH']}"
        (kernel,) = json.loads(self.cuwidth("cost", "--format=json", "d.ptx", status=0).stdout)["kernels"]
        self.assertGreater(kernel["gain_percent"], 0)
        self.assertEqual(runs.read_text().count(" -o "), 3, "the original, the tuned kernel, and its fast body")

    def test_a_missing_tool_is_named_with_how_to_install_it(self):
        tools = self.folder / "bin"
        tools.mkdir()
        alone = shutil.copy(CUWIDTH, tools)
        self.environment = {"PATH": str(tools)}
        self.assertRegex(self.cuwidth("cost", "k.ptx", program=alone, status=2).stderr, "ptxas was not found. Install")
        (tools / "ptxas").symlink_to(shutil.which("ptxas"))
        for command in (["cost", "k.ptx"], ["probe"], ["check", "--price", "k.ptx"]):
            self.assertIn("nvidia-cuda-nvdisasm", self.cuwidth(*command, program=alone, status=2).stderr)

    def test_the_price_is_near_that_of_the_repair_in_the_source(self):
        (finding,) = self.report("--price", "--kernel=clear")["findings"]
        self.assertEqual(finding["line"], FAULT_LINE)
        self.assertIn("= price: widening it takes", self.check("--price", "--kernel=clear"))
        self.assertNotIn("price", self.report("--kernel=clear")["findings"][0])
        self.edit("size_t i = blockIdx.x", "size_t i = (size_t)blockIdx.x")
        done = self.cuwidth("cost", "--format=json", "--kernel=clear", "k.ptx", "k.cu", status=0)
        figures = {kernel["input"]: kernel for kernel in json.loads(done.stdout)["kernels"]}
        for key in ("registers", "instructions"):
            self.assertEqual(finding["widening"][key], figures["k.ptx"][key])
            self.assertAlmostEqual(finding["widening"][f"{key}_wide"], figures["k.cu"][key], delta=2)
