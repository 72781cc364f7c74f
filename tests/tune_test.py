"""`tune` makes each rewrite, keeps the bits on both sides of each test, says what it did, and refuses bad input."""

import json
import re
import tempfile
import unittest
from itertools import product
from pathlib import Path

from tuning.launching import Tuned
from workspace import CUWIDTH, ROOT, Workspace, output

SOURCE = ROOT / "tests" / "data" / "tune" / "kernels.cu"
WORKLOADS = ROOT / "bench" / "gpu" / "workloads.cu"
OUT = "@65536"
DIVISORS = [1, 2, 3, 7, 641, 65535, 2**24 + 1, 2**30, 2**30 + 1, 1431655766, 2**31 - 1]


class LaunchingTest(unittest.TestCase):
    source, options = SOURCE, ()

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.module = Tuned(cls.source, folder.name, *cls.options)

    def assert_bodies(self, fast=(), original=()):
        launches = [*fast, *original]
        wanted = [["same", "fast"]] * len(fast) + [["same", "original"]] * len(original)
        found = [words[:2] for words in self.module.launch(launches)]
        self.assertEqual([case for case in zip(launches, found, wanted, strict=True) if case[1] != case[2]], [])

    def body(self, kernel):
        return re.search(rf"\.entry {kernel}\(.*?\n}}", self.module.tuned.read_text(), re.DOTALL)[0]


class RewritesTest(LaunchingTest):
    options = ("--expect", "mean: cols=8")

    def test_quotients_are_exact_around_every_multiple(self):
        launches = []
        for d in DIVISORS:
            for first in {0, max(d - 16, 0), max(2**30 // d * d - 40, 0)}:
                if first < 2**30:
                    launches.append(f"divide 1 1 64 0 0 {OUT} {2**31 - 1} {first} {d}")
                    launches.append(f"divide_unsigned 1 1 64 0 0 {OUT} {first} {d}")
            for first in [0, -1, -d, -(2**31), 2**31 - 1, (2**31 - 1) // d * d]:
                launches.append(f"divide_signed 1 1 64 0 0 {OUT} {first} {d}")
        self.assert_bodies(fast=launches)

    def test_other_divisors_take_the_original(self):
        self.assert_bodies(original=[f"divide 1 1 4 0 0 {OUT} 100 9 {d}" for d in [0, -3, 2**31, 2**32, 2**32 + 5]])

    def test_members_of_a_struct_are_tested(self):
        self.assertIn("1 <= shape+8 < 2^31", self.module.kernels["strided"]["test"])

    def test_the_fusing_is_pinned_in_both_bodies(self):
        spelt = re.findall(r"\b(?:mul|sub|fma)[.a-z]*\.f32", self.body("apart"))
        self.assertEqual(spelt, ["mul.rn.f32", "sub.rn.f32", "mul.rn.f32", "fma.rn.f32"] * 2)
        self.assertIn("fma.rn.f16", self.body("halves"))
        self.assert_bodies(fast=[f"apart 2 1 32 0 0 @0 {OUT} 60 3 7", f"halves 2 1 32 0 0 @0 {OUT} 60 7"])

    def test_an_expected_value_stays_out_of_floats(self):
        self.assertEqual(self.module.kernels["mean"]["expected"], ["cols = 8"])
        self.assertRegex(self.body("mean").split("$cuwidth_test_2:")[0], r"add\.s64 \S+ %rd\d+, -1;")
        self.assert_bodies(fast=[f"mean 1 1 32 0 0 @0 {OUT} 32 {cols}" for cols in [8, 9]])

    def test_aligned_buffers_may_overlap_where_the_order_cannot_matter(self):
        self.assert_bodies(
            fast=[f"in_order 1 1 1 0 0 @64 @{at} 1" for at in [48, 64, 80]],
            original=[f"in_order 1 1 1 0 0 @64 @{at} 1" for at in [60, 68, 72]] + [f"in_order 1 1 1 0 0 @4 {OUT} 1"],
        )

    def test_buffers_are_tested_for_overlap_where_it_could(self):
        self.assertIn("in and out do not overlap", self.module.kernels["reversed"]["test"])
        self.assert_bodies(
            fast=[f"reversed 1 1 4 0 0 @256 @{at} 4" for at in [192, 320]],
            original=[f"reversed 1 1 1 0 0 @256 @{at} 4" for at in [208, 256, 304]],
        )

    def test_loads_of_a_device_array_are_merged(self):
        kernel = self.module.kernels["from_table"]
        self.assertEqual((kernel["merged"], kernel["merged_into"]), (8, 2))
        self.assertEqual(kernel["test"], ["targets % 16 == 0", "out % 16 == 0"])
        self.assert_bodies(fast=["from_table 1 1 32 0 0 @64"], original=["from_table 1 1 32 0 0 @68"])

    def test_dump_shows_each_pass(self):
        shown = {"code": "load.global", "ssa": "operands", "number": "MUL", "unroll": "MUL", "plan": "8 accesses"}
        shown |= {
            "narrow": "ld.global.f32",
            "merge": "ld.global.v4",
            "fusing": "st.global.v4",
            "test": "$cuwidth_original",
        }
        for name, text in shown.items():
            with self.subTest(name):
                command = [
                    "tune",
                    self.module.original,
                    "--kernel=from_table",
                    "-o",
                    self.module.tuned.with_name("d.ptx"),
                ]
                self.assertIn(text, output(CUWIDTH, *command, "--dump", name, with_errors=True))

    def test_the_bodies_share_their_shared_memory(self):
        self.assertEqual(len(re.findall(r"^\s*\.shared", self.body("tiled"), re.MULTILINE)), 1)
        self.assert_bodies([f"tiled 2 1 64 0 0 @0 {OUT} 100 10 10"], [f"tiled 2 1 64 0 0 @0 {OUT} {2**32} 10 10"])

    def test_a_kernel_that_is_left_alone_has_a_reason(self):
        reasons = {name: kernel["reason"] for name, kernel in self.module.kernels.items() if not kernel["changed"]}
        nothing = "there is nothing to gain"
        calls = "it calls a function whose fusing cannot be pinned"
        self.assertEqual(reasons, {"plain": nothing, "watched": nothing, "calling": calls})

    def test_tuning_again_changes_nothing(self):
        again = self.module.tuned.with_name("again.ptx")
        self.assertIn("divide: left alone: it is tuned already", self.module.tune(self.module.tuned, again))
        self.assertEqual(again.read_text(), self.module.tuned.read_text())

    def test_the_registers_are_the_assemblers(self):
        cubin = self.module.tuned.with_suffix(".cubin")
        log = output("ptxas", "-v", f"-arch={self.module.arch}", self.module.tuned, "-o", cubin, with_errors=True)
        used = dict(re.findall(r"entry function '(\w+)'.*?Used (\d+) reg", log, re.DOTALL))
        for name, kernel in self.module.kernels.items():
            if kernel["changed"]:
                self.assertEqual(kernel["registers"], int(used[name]))


class WorkloadsTest(LaunchingTest):
    source, options = WORKLOADS, ("--kernel=*<long*", "--kernel=*Record*")

    def symbol(self, name):
        return next(symbol for symbol, kernel in self.module.kernels.items() if kernel["name"].startswith(name))

    def test_sizes_around_the_limits(self):
        def last_block(n):
            shape = "24 1000 96 2304000 96 2304 1"
            return f"{self.symbol('permute4d')} {-(-n // 32)} 1 32 {(n - 1) // 32} 1 @0 @0 {n} {shape}"

        self.assert_bodies([last_block(2**31 - 1)], [last_block(n) for n in [2**31, 2**32 - 1, 2**32, 2**32 + 1]])

    def test_a_loop_that_strides_up_to_its_limit(self):
        def launch(n, blocks, block):
            return f"{self.symbol('upsample2x')} {blocks} 1 8 {block} 1 @0 @0 {n} 224 224"

        sizes = list(product([2**30 - 1, 2**30 - 2**28], [2**25 - 1, 2**24 + 1]))
        self.assert_bodies(
            [launch(n, blocks, block) for n, blocks in sizes for block in [0, blocks - 1]],
            [launch(2**30, 2**24, 5), launch(2**29, 2**25, 5)],
        )

    def test_a_stride_may_be_negative_but_not_a_divisor(self):
        launch = f"{self.symbol('permute4d')} 3 1 32 0 0 @4096 {OUT} 90 2 3 5 30 5 10 "
        self.assert_bodies([launch + "1", launch + "-1"], [launch.replace(" 90 2 3 5 ", " 90 2 -3 5 ") + "-1"])

    def test_a_second_fast_body_takes_rows_that_are_not_aligned(self):
        matmul = self.symbol("matmul_plain")
        self.assertIn("k % 4 == 0", self.module.kernels[matmul]["test"])
        self.assert_bodies([f"{matmul} 1 3 8 0 0 @{a} @8192 {OUT} 3 7 {k}" for a in [0, 4] for k in [0, 3, 4, 23, 24]])

    def test_every_record_is_merged(self):
        records = {"copy_records<Record<float, 2, 4>": 8, "copy_records<Record<float, 32, 4>": 16}
        records |= {"invert_pixels<Record<unsigned char, 4, 1>": 4, "invert_pixels<Record<unsigned char, 16, 1>": 16}
        for name, size in records.items():
            launch = f"{self.symbol(name)} 1 1 8 0 0 @{{}} {OUT} 7"
            self.assert_bodies([launch.format(size)], [launch.format(size // 2)])


class CommandTest(Workspace):
    PTX = """\
.version 8.5
.target sm_90
.address_size 64
.visible .entry k(.param .u64 data, .param .u32 d) {
    .reg .b32 i, n, q<4>; .reg .b64 at;
    ld.param.u64 at, [data]; ld.param.u32 n, [d]; mov.u32 i, %tid.x;
    div.s32 q0, i, n; div.s32 q1, q0, n; rem.s32 q2, q1, n; add.s32 q3, q2, q0;
    st.global.u32 [at], q3;
}
"""

    def tune(self, *arguments, status=0):
        return self.cuwidth("tune", "-o", "out.ptx", *arguments, status=status)

    def test_the_report_as_text_and_as_json(self):
        self.write("d é.ptx", "\ufeff" + self.PTX.replace("\n", "\r\n"))
        text = self.tune("d é.ptx").stdout
        self.assertRegex(
            text, r"k: tuned\n  cheapened  3 divisions\n.*\n  fast if    1 <= arg1 < 2\^31\n1 of 1 kernels"
        )
        report = json.loads(self.tune("d é.ptx", "--format=json", "--expect=k: arg1=10").stdout)
        self.assertEqual((report["changed"], report["kernels"][0]["test"]), (1, ["arg1 == 10"]))

    def test_a_source_gives_its_parameters_names(self):
        self.assertIn("fine: ", self.tune("k.cu", "--expect", "fine: n=4").stdout)

    def test_check_finds_the_same_in_a_tuned_kernel(self):
        body = "data[threadIdx.x / d] = data[(int)n];"
        self.write("cut.cu", f'extern "C" __global__ void cut(char *data, long n, long d) {{ {body} }}')
        self.assertIn("fast if", self.tune("cut.cu").stdout)
        reports = [self.cuwidth("check", "--format=json", name, status=0).stdout for name in ("cut.cu", "out.ptx")]
        rules = [[finding["rule"] for finding in json.loads(report)["findings"]] for report in reports]
        self.assertEqual(rules, [["index-truncation"]] * 2)

    def test_each_condition_is_said_once(self):
        body = "int i = threadIdx.x; if (i < n) for (int k = 0; k < 8; k++) b[8 * i + k] = a[8 * i + k + 1];"
        self.write("shift.cu", f"__device__ short a[264], b[264];\n__global__ void shift(int n) {{ {body} }}")
        test = json.loads(self.tune("shift.cu", "--format=json").stdout)["kernels"][0]["test"]
        self.assertEqual(test.count("a and b do not overlap"), 1)

    def test_a_debug_build_is_left_alone(self):
        self.assertIn("fine: left alone: it was built with -G", self.tune("k.cu", "--", "-G").stdout)

    def test_bad_input_writes_nothing(self):
        self.write("d.ptx", self.PTX)
        self.write("double.ptx", self.PTX.replace("q3, q2, q0;", "q3, q2, q0; add.f64 at, at, at; bar.sync 99;"))
        self.write("cut.ptx", self.PTX[:-30])
        self.write(
            "wrong.ptx", "// The assembler is given no comments.\n" * 3 + self.PTX.replace("[at], q3", "[at], frob")
        )
        for arguments, message in [
            (["k.ptx", "--expect", "nothing: n=4"], "matches no kernel"),
            (["k.ptx", "--expect", "fine: m=4"], "no integer parameter `m`"),
            (["k.ptx", "--expect", "fine: x=4"], "no integer parameter `x`"),
            (["k.ptx", "--expect", f"fine: n={2**32}"], f"that can hold {2**32}"),
            (["k.ptx", "--expect", "fine: n=four"], "a whole number"),
            (["k.ptx", "--expect", "fine"], "expected 'KERNEL: PARAM=VALUE"),
            (["k.ptx", "--kernel", "nothing"], "matches no kernel"),
            (["k.ptx", "d.ptx"], "name one"),
            (["missing.ptx"], "No such file"),
            (["double.ptx", "--demote-fp64"], "ptxas input, line 7;"),
            (["cut.ptx"], "cut.ptx:"),
            (["wrong.ptx"], "wrong.ptx: ptxas failed (status 255):\nptxas input, line 11;"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.tune(*arguments, status=2).stderr)
                self.assertFalse(Path(self.folder / "out.ptx").exists())


if __name__ == "__main__":
    unittest.main()
