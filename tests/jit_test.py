"""Kernels that CuPy, Numba and Warp compiled are reported in their authors' terms.

The PTX in tests/data/jit is the real libraries'. `make test-toolkits` compiles it afresh, into the folder JIT_KERNELS.
"""

import os
import re
import shutil
from pathlib import Path

from workspace import ROOT, Workspace

KERNELS = Path(os.environ.get("JIT_KERNELS", ROOT / "tests/data/jit"))
LABEL = re.compile(r"(?:#|//) (index-\w+)$")


class JitTest(Workspace):
    def setUp(self):
        super().setUp()
        shutil.copytree(KERNELS, self.folder, dirs_exist_ok=True)

    def assert_agrees_with_labels(self, source, inputs, undecided=()):
        lines = (self.folder / source).read_text().splitlines()
        labels = {(source, at, label[1]) for at, line in enumerate(lines, 1) if (label := LABEL.search(line))}
        report = self.report_on(*inputs)
        self.assertEqual({(one["file"], one["line"], one["rule"]) for one in report["findings"]}, labels)
        self.assertEqual(report["summary"]["in_toolkit"], 0)
        unsettled = [one["name"] for one in report["kernels"] if one["verdict"] not in ("proved", "finding")]
        self.assertEqual(unsettled, list(undecided))

    def finding(self, ptx, kernel):
        return self.report_on(ptx, "--kernel", kernel)["findings"][0]

    def verdicts(self, ptx, kernel, *options):
        return {one["name"]: one["verdict"] for one in self.report_on(ptx, "--kernel", kernel, *options)["kernels"]}

    def rewrite(self, name, old, new):
        text, count = re.subn(old, new, (self.folder / name).read_text())
        self.assertTrue(count)
        self.write(name, text)


class CupyTest(JitTest):
    def test_the_labels(self):
        self.assert_agrees_with_labels("cupy_kernels.cu", ["cupy.ptx"])

    def test_it_reads_as_the_same_text_in_a_cu_file(self):
        keys = ("kernel_name", "rule", "level", "line", "declaration", "source", "fix")
        from_ptx, from_source = (
            [[finding[key] for key in keys] for finding in self.report_on(name)["findings"]]
            for name in ("cupy.ptx", "cupy_kernels.cu")
        )
        self.assertEqual(from_ptx, from_source)


class NumbaTest(JitTest):
    def test_the_labels(self):
        self.assert_agrees_with_labels("numba_kernels.py", sorted(path.name for path in KERNELS.glob("numba_*.ptx")))

    def test_names_are_the_authors(self):
        finding = self.finding("numba_flatten.ptx", "flatten")
        declaration = "flatten(uint8[:, ::1] image, uint8[::1] flat, int64 origin[0], int64 origin[1])"
        self.assertEqual((finding["declaration"], finding["column"]), (declaration, 9))
        self.assertLessEqual({"image.shape[0]", "image.shape[1]"}, set(finding["witness"]["params"]))
        self.assertEqual(finding["witness"]["buffer"], "flat")

    def test_escaped_names_complex_numbers_and_mixed_tuples(self):
        self.assertEqual(
            self.finding("numba_gre_2d.ptx", "größe_2d")["declaration"],
            "größe_2d(complex128[::1] z, float64 c.real, float64 c.imag, int64 pair[0], float32[::1] pair[1])",
        )

    def test_the_advice_is_numbas(self):
        for kernel, words in (
            ("gather", "drop the cast `int32(...)`"),
            ("short_column", "drop the cast `int16(...)`"),
            ("through_helper", "a device function's signature"),
            ("compact", "dtype int64"),
        ):
            with self.subTest(kernel):
                finding = self.finding(f"numba_{kernel}.ptx", kernel)
                self.assertIn(words, finding["fix"])
                self.assertNotIn("edits", finding)

    def test_assumptions_name_shapes_and_entries(self):
        for kernel, expression in (
            ("flatten", "image.shape[0] <= 4096 && image.shape[1] <= 4096"),
            ("gather", "rows[] < 4096 && width <= 4096"),
        ):
            verdicts = self.verdicts(f"numba_{kernel}.ptx", kernel, f"--assume={kernel}: {expression}")
            self.assertEqual(verdicts, {kernel: "proved"})
        refusal = self.refusal("check", "numba_flatten.ptx", "--assume=flatten: image.shape[2] < 9")
        self.assertIn("unknown name 'image.shape[2]'", refusal)

    def test_a_source_that_has_other_parameters_lends_no_names(self):
        self.rewrite("numba_kernels.py", r"gather\(src, ", "gather(")
        finding = self.finding("numba_gather.ptx", "gather")
        self.assertEqual(finding["declaration"], "gather(float32[::1], int32[::1], float32[::1], int32)")
        self.assertIn("arg21", finding["witness"]["params"])

    def test_a_damaged_symbol_costs_only_the_names(self):
        ptx = (self.folder / "numba_gather.ptx").read_text()
        for types in (
            "99999999999999999999Array",
            "5ArrayIfLi",
            "5ArrayIfLi4000000000E1CE",
            "5ArrayILi1ELi1ELi1EE",
            "8UniTupleI5TupleLi4000000000EE",
            "8UniTupleIiLi4000000000EE",
            "5TupleI" * 100,
        ):
            with self.subTest(types[:40]):
                self.write("damaged.ptx", re.sub(r"(?<=E)5ArrayIf\w*?7alignedEi", types, ptx))
                self.assertIn("arg21", self.finding("damaged.ptx", "gather")["witness"]["params"])


class WarpTest(JitTest):
    def test_the_labels(self):
        self.assert_agrees_with_labels("warp_kernels.py", ["warp.ptx"], undecided=["clear_colours"])

    def test_names_are_the_authors(self):
        finding = self.finding("warp.ptx", "rows")
        declaration = "rows(wp.array(dtype=float) src, wp.array(dtype=float) dst, int width)"
        self.assertEqual((finding["declaration"], finding["column"]), (declaration, 5))
        self.assertLessEqual({"dim.size", "width"}, set(finding["witness"]["params"]))
        self.assertEqual(finding["witness"]["buffer"], "src")

    def test_the_advice_is_warps(self):
        for kernel, words in (("rows", "more dimensions"), ("number_cells", "wp.int64(a) * wp.int64(b)")):
            finding = self.finding("warp.ptx", kernel)
            self.assertIn(words, finding["fix"])
            self.assertNotIn("edits", finding)

    def test_an_assumption_covers_the_backward_kernel_too(self):
        verdicts = self.verdicts("warp.ptx", "every_fourth", "--assume=every_fourth: dim.size < 2**20")
        self.assertEqual(verdicts, {"every_fourth": "proved", "every_fourth<backward>": "proved"})

    def test_assumptions_name_shapes_and_strides(self):
        for kernel, expression in (
            ("mean", "x.shape[0] <= 4096 && x.shape[1] <= 4096"),
            ("clear_colours", "colours.strides[0] == 16"),
        ):
            verdicts = self.verdicts("warp.ptx", kernel, f"--assume={kernel}: {expression}")
            self.assertEqual(verdicts, {kernel: "proved"})

    def test_a_copy_is_proved_without_lines_or_source(self):
        self.rewrite("warp.ptx", r"(?m)^\s*\.(loc|file)\s.*$", "")
        self.assertEqual(self.verdicts("warp.ptx", "copy2"), {"copy2": "proved"})
        self.assertEqual(self.verdicts("warp.ptx", "rows"), {"rows": "finding"})

    def test_nothing_is_assumed_of_a_launch_in_another_layout(self):
        self.rewrite("warp.ptx", r"ld\.param\.u64(\s+%rd\d+, \[copy2_\w+_param_0\+16\])", r"ld.param.u8\1")
        self.assertNotEqual(self.verdicts("warp.ptx", "copy2"), {"copy2": "proved"})
