"""What `check` decides and shows beyond the labelled cases: witnesses, assumptions, verdicts and -G builds."""

import json
import os
import subprocess
import unittest
from unittest import mock

from cases_test import CASES, stage_cuda_case
from workspace import CUWIDTH, ROOT, class_folder

SOURCE = ROOT / "tests" / "data" / "verdicts.cu"


def check(*arguments):
    command = [CUWIDTH, "check", "--format=json", "--no-cache", "--no-host", "--arch=sm_90", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class DecisionTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = class_folder(cls)
        cls.report = json.loads(check(SOURCE, "--level=note").stdout)
        # A -G build carries its own names and types, so each further run needs no compiler.
        cls.ptx = cls.folder / "verdicts.ptx"
        subprocess.run(["nvcc", "-ptx", "-G", "-w", "-arch=sm_90", SOURCE, "-o", cls.ptx], check=True)

    def kernel(self, name):
        return next(kernel for kernel in self.report["kernels"] if kernel["symbol"] == name)

    def finding(self, name):
        return next(f for f in self.report["findings"] if f["kernel"] == name and "witness" in f)

    def verdict_given(self, name, *options):
        run = check(self.ptx, f"--kernel={name}", *options)
        self.assertIn(run.returncode, (0, 1), run.stderr)
        return json.loads(run.stdout)["kernels"][0]["verdict"]

    def test_the_witness_is_the_first_block_that_goes_wrong(self):
        witness = self.finding("unmodelled")["witness"]
        self.assertEqual(witness["block_index"][0] * witness["block"][0] + witness["thread_index"][0], 2**32)
        self.assertEqual(witness["grid"][0], witness["block_index"][0] + 1)
        self.assertEqual(
            (witness["params"]["n"], witness["exact"], witness["actual"]), (str(2**32 + 1), str(2**32), "0")
        )

    def test_a_witness_names_members_and_has_loaded_values_and_shared_bytes(self):
        self.assertLessEqual(
            {"layout.sizes[0]", "layout.sizes[1]", "layout.first"}, set(self.finding("members")["witness"]["params"])
        )
        witness = self.finding("gather")["witness"]
        rows = next(buffer for buffer in witness["buffers"] if buffer["name"] == "rows")
        self.assertEqual(int(rows["fields"][0]["value"]) * int(witness["params"]["width"]), 2**31)
        self.assertEqual(int(witness["dynamic_shared_bytes"]), 4 * witness["block"][0])
        self.assertGreater(int(witness["buffer_bytes"]), 4 * 2**31)

    def test_only_a_long_loop_is_entered_at_a_later_trip(self):
        self.assertGreater(int(self.finding("long_loop")["witness"]["entered_at_trip"]), 2**20)
        self.assertNotIn("entered_at_trip", self.finding("gather")["witness"])

    def test_a_short_is_shown_as_a_short(self):
        witness = self.finding("short_index")["witness"]
        self.assertEqual((witness["exact"], witness["actual"]), ("32768", "-32768"))

    def test_an_edge_is_a_note_and_leaves_the_proof(self):
        self.assertEqual((self.kernel("edge")["verdict"], self.finding("edge")["level"]), ("proved", "note"))

    def test_a_proof_lists_the_wraps_that_it_sets_aside(self):
        self.assertEqual(self.kernel("hash")["verdict"], "proved")
        self.assertEqual([wrap["line"] for wrap in self.kernel("hash")["deliberate_wraps"]], [41])

    def test_what_cannot_be_followed_is_not_proved(self):
        self.assertEqual(self.kernel("indirect")["verdict"], "undecided")
        self.assertIn("function pointer", self.kernel("indirect")["reason"])
        for name in ("only_traps", "newer_gpus_only"):
            self.assertEqual(self.kernel(name)["verdict"], "skipped")

    def test_the_suggested_assumption_settles_the_finding(self):
        for name in ("members", "vectors", "unmodelled"):
            with self.subTest(name):
                self.assertEqual(self.verdict_given(name), "finding")
                settled = self.verdict_given(name, f"--assume={name}: {self.finding(name)['assumption']}")
                self.assertNotEqual(settled, "finding")
                self.assertTrue(settled == "proved" or name == "unmodelled")

    def test_an_undecided_kernel_names_the_assumption_that_proves_it(self):
        source = CASES / "idioms" / "clean.cu"
        kernel = json.loads(check(source, "--kernel=clamped_index_kernel").stdout)["kernels"][0]
        self.assertEqual(kernel["verdict"], "undecided")
        run = check(source, "--kernel=clamped_index_kernel", f"--assume=clamped_index_kernel: {kernel['settled_by']}")
        self.assertEqual(json.loads(run.stdout)["kernels"][0]["verdict"], "proved")

    def test_a_field_instruction_in_optimised_ptx_may_be_a_cast(self):
        ptx = self.folder / "folded_fields.ptx"
        subprocess.run(["nvcc", "-ptx", "-arch=sm_90", SOURCE.with_name("folded_fields.cu"), "-o", ptx], check=True)
        findings = json.loads(check(ptx).stdout)["findings"]
        self.assertEqual(
            {(finding["kernel"], finding["rule"]) for finding in findings},
            {("signed_bfe", "index-truncation"), ("unsigned_bfe", "index-truncation")},
        )

    def test_a_mask_that_a_macro_hides_is_not_taken_for_a_cast(self):
        source = self.folder / "hidden_mask.cu"
        kernel = "__global__ void k(float *x, unsigned n) { x[bucket(n + threadIdx.x)] = 0; }"
        for directive in ("#define ", "#  define\t", "#define \\\n    "):
            with self.subTest(directive):
                source.write_text(f"{directive}bucket(i) ((i) & 255)\n{kernel}\n")
                self.assertEqual(json.loads(check(source).stdout)["kernels"][0]["verdict"], "undecided")

    def test_a_source_that_only_compiles_optimised_is_checked_as_ptx_and_says_so(self):
        source = CASES / "basics" / "thread_index.cu"
        with mock.patch.dict(os.environ, CUWIDTH_NVCC=str(SOURCE.parent / "inputs" / "nvcc_without_debug")):
            kernels, text = json.loads(check(source).stdout)["kernels"], check(source, "--format=text").stdout
        self.assertEqual({k["symbol"] for k in kernels if k["verdict"] != "proved"}, {"faulty"})
        self.assertEqual({k["unoptimised_problem"] for k in kernels}, {"fatal error: out of registers"})
        self.assertRegex(text, "checked without the -G build: .*out of registers")

    def test_assumptions_follow_c(self):
        verdicts = {
            "n <= 1 << 20": "proved",
            "!(n > 0x7fffffffu) && (size_t)n != 3": "proved",
            "n < (blockDim.x == 32 ? 1000 : INT_MAX)": "proved",
            "n <= 1 + 2 * 4294967296": "finding",
            "n < 100 || n > 8589934592": "finding",
        }
        for text, verdict in verdicts.items():
            with self.subTest(text):
                self.assertEqual(self.verdict_given("long_loop", f"--assume=long_loop: {text}"), verdict)

    def test_bad_assumptions_are_named(self):
        problems = {
            "m > 0": "unknown name 'm'",
            "n >": "expected a name or a number",
            "(n > 0": "expected ')'",
            "n > 1.5": "whole number",
            "n 5": "expected an operator",
            "n < 99999999999999999999": "2^63",
            "(" * 500 + "n" + ")" * 500: "nested more than 100 deep",
            "n > 5 && n < 3": "contradict",
            "n * 2 == 7": "contradict",
            "blockDim.x == 2048": "contradict",
            "blockDim.z % 320 == 0": "contradict",
            "gridDim.y % 70000 == 0": "contradict",
            "1 == 2": "contradict",
        }
        for text, message in problems.items():
            with self.subTest(text[:30]):
                run = check(self.ptx, f"--assume=long_loop: {text}")
                self.assertEqual(run.returncode, 2)
                self.assertIn(message, run.stderr)
                self.assertIn("--assume", run.stderr)

    def test_debug_builds_get_the_same_rules(self):
        names = [
            "thread_index",
            "row_offset",
            "jagged_pad_nested_accessor",
            "gather_source_index",
            "array_size_getter",
            "align_up_narrow_mask",
            "fast_divider_argument",
            "guarded_narrow_fast_path",
        ]
        staged = self.folder / "cases"
        staged.mkdir()
        labels = [label for name in names for label in stage_cuda_case(next(CASES.glob(f"*/{name}.cu")), staged)]
        assumptions = [f"--assume={label.kernel}: {text}" for label in labels for text in label.assumptions]
        findings = json.loads(check(staged, *assumptions, "--", "-G").stdout)["findings"]
        for label in labels:
            with self.subTest(label.kernel):
                rules = {finding["rule"] for finding in findings if finding["kernel"] == label.kernel}
                self.assertEqual(rules, set() if label.rule == "clean" else {label.rule})


if __name__ == "__main__":
    unittest.main()
