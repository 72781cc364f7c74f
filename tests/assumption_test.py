"""Assumptions: their syntax, the kernels that they reach, a buffer's entries, and Triton's folded parameters."""

import functools
import json
import re
import shutil
import tempfile
from pathlib import Path

from workspace import ROOT, Workspace, output

ENTRIES = """\
struct Item { int count, other; };
struct View { float *data; const int *index; int sides[4]; };
__global__ void gather(float *x, const int *row, int n) { x[row[blockIdx.x] * 4096] = n; }
__global__ void scaled(float *x, const int *row, int n, int width) { x[row[blockIdx.x] * width] = n; }
__global__ void looped(float *x, const int *row, int n, int width, int k)
{
    for (int i = 0; i < k; i++) x[row[i] * width] = n;
}
__global__ void members(float *x, const Item *items) { x[items[blockIdx.x].count * 4096] = 0; }
__global__ void either(float *x, const Item *items) { x[((const int *)items)[blockIdx.x] * 4096] = 0; }
__global__ void viewed(View v) { v.data[v.index[blockIdx.x] * 4096] = 0; }
__global__ void sides(View v) { v.data[v.sides[blockIdx.x & 3] * v.sides[0]] = 0; }
__global__ void nested(float *x, const int *const *tables) { x[tables[blockIdx.y][blockIdx.x] * 4096] = 0; }
__global__ void untyped(float *x, const void *row) { x[((const int *)row)[blockIdx.x] * 4096] = 0; }
__global__ void words(float *x, const unsigned char *row) { x[((const int *)row)[blockIdx.x] * 4096] = 0; }
__global__ void rewritten(float *x, int *row, int n)
{
    row[threadIdx.x] = n;
    __syncthreads();
    x[row[0] * 4096] = 0;
}
__global__ void aliased(float *x, int *row, int *other, int n)
{
    (n & 1 ? row : other)[threadIdx.x] = n;
    __syncthreads();
    x[row[0] * 4096] = 0;
}
__global__ void weighted(int *x, const int *weight, int width) { x[(int)blockIdx.x * width] = weight[threadIdx.x]; }
__global__ void spans(float *x, const int *start, int total)
{
    for (int i = start[blockIdx.x]; i < start[blockIdx.x + 1]; i++) x[i * 4096] = total;
}
"""


@functools.cache
def entries_ptx(*flags):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "e.cu").write_text(ENTRIES)
        return output("nvcc", "-ptx", "-arch=sm_90", *flags, "-o", "-", Path(folder) / "e.cu")


class SyntaxTest(Workspace):
    def verdict(self, expression):
        report = self.report("--kernel=clear", "--fail-on=never", "--assume", f"clear: {expression}", status=0)
        return report["kernels"][0]["verdict"]

    def test_numbers_mean_what_they_do_in_cpp_and_python(self):
        for number in (
            "65'536u",
            "65_536",
            "0x1'0000ULL",
            "0b1" + "0" * 16,
            "0200000",
            "2**16",
            "2 ** 2**4",
            "4*2**14",
        ):
            with self.subTest(number):
                self.assertEqual(self.verdict(f"n == {number} && n / 256 == 256"), "proved")

    def test_a_power_binds_before_a_sign_and_takes_a_name(self):
        self.assertEqual(self.verdict("-2**2 == -4 && n**2 <= 2**40"), "proved")
        self.assertEqual(self.verdict("n <= 2**40"), "finding")

    def test_a_slip_gets_what_to_write(self):
        slips = {
            "n < 2^40": "write 2**40",
            "n < 10 ^ 9": "write 10**9",
            "n < 2**63": "passes 2^63",
            "n < 2**n": "expected an exponent",
            "0 < n < 9": "a < b && b < c",
            "n < 1.5": "a whole number",
            "n < 1''0": "expected an operator",
            "data < 100": "its entries are 'data[]'",
            "data[0] < 100": "'data[]'",
            "data[i] < 100": "expected '[]'",
            "data->n < 100": "write '[].'",
            "data[] < n[]": "bound each by itself",
        }
        for expression, advice in slips.items():
            with self.subTest(expression):
                self.assertIn(advice, self.refusal("check", "k.ptx", "--assume", f"clear: {expression}"))


class ReachTest(Workspace):
    def test_it_applies_to_the_kernels_that_have_its_names(self):
        report = self.report("--assume", "*: n <= 65536", "--fail-on=never", status=0)
        self.assertEqual([k["name"] for k in report["kernels"] if "assumptions" in k], ["clear", "fine"])
        self.assertEqual({f["kernel_name"][:8] for f in report["findings"]}, {"ns::rows"})

    def test_the_reports_list_it(self):
        options = ("--assume", "*: n <= 65536", "--fail-on=never")
        self.assertIn("assumed: n <= 65536, in clear, fine\n", self.check(*options, status=0))
        self.assertIn("<code>n &#60;= 65536</code>, in 2 kernels", self.check(*options, "--format=html", status=0))

    def test_it_is_an_error_if_none_has_them_also_from_the_cache(self):
        self.write("cuwidth.json", json.dumps({"version": 1, "check": {"assume": ["*: m <= 65536"]}}))
        for _ in range(2):
            self.assertIn("unknown name 'm'", self.refusal("check", "k.ptx"))

    def test_shards_tell_that_together(self):
        for expression, status in (("cols <= 8", 0), ("m <= 8", 2)):
            shards = [f"{i}.json" for i in range(1, 6)]
            for i, shard in enumerate(shards, 1):
                options = (f"--shard={i}/5", "--format=json", "-o", shard, "--fail-on=never")
                self.check("--assume", f"*: {expression}", *options, status=0)
            self.cuwidth("merge", *shards, status=status)


class EntriesTest(Workspace):
    FLAGS = ("-G",)

    def setUp(self):
        super().setUp()
        self.write("e.ptx", entries_ptx(*self.FLAGS))

    def outcome(self, kernel, expression):
        options = ("--kernel", kernel, "--assume", f"{kernel}: {expression}", "--format=json", "--fail-on=never")
        report = json.loads(self.cuwidth("check", "e.ptx", *options, status=0).stdout)
        return report["kernels"][0], report["findings"]

    def witness(self, kernel, expression, buffer):
        """The launch's arguments, and the first field of one buffer."""
        witness = self.outcome(kernel, expression)[1][0]["witness"]
        (found,) = (b for b in witness["buffers"] if b["name"] == buffer)
        return {a["name"]: int(a["value"]) for a in witness["arguments"]}, found["fields"][0]

    def test_a_bound_proves_what_it_covers_and_no_more(self):
        names = {
            "gather": "row[]",
            "members": "items[].count",
            "viewed": "v.index[]",
            "nested": "tables[][]",
            "untyped": "row[]",
            "spans": "start[]",
        }
        for kernel, name in names.items():
            with self.subTest(kernel):
                self.assertEqual(self.outcome(kernel, f"{name} < 2**19")[0]["verdict"], "proved")
                self.assertEqual(self.outcome(kernel, f"{name} < 2**20")[0]["verdict"], "finding")
        self.assertEqual(self.outcome("members", "items[].other < 8")[0]["verdict"], "finding")
        self.assertEqual(self.outcome("sides", "v.sides[] < 2**15")[0]["verdict"], "proved")

    def test_entries_can_be_bounded_by_parameters(self):
        for kernel in ("scaled", "looped"):
            with self.subTest(kernel):
                self.assertEqual(self.outcome(kernel, "row[] < n && n * width <= INT_MAX")[0]["verdict"], "proved")
                self.assertEqual(self.outcome(kernel, "row[] * width <= INT_MAX")[0]["verdict"], "proved")
                self.assertEqual(self.outcome(kernel, "row[] < 2 * n && n * width <= INT_MAX")[0]["verdict"], "finding")

    def test_a_witness_meets_it(self):
        arguments, row = self.witness("scaled", "row[] < n && row[] % 7 == 3 && n < 5000", "row")
        self.assertEqual(int(row["value"]) % 7, 3)
        self.assertTrue(int(row["value"]) < arguments["n"] < 5000)
        self.assertGreater(int(row["value"]) * arguments["width"], 2**31)
        self.assertGreaterEqual(int(self.witness("weighted", "weight[] >= 77", "weight")[1]["value"]), 77)

    def test_it_proves_nothing_about_what_the_kernel_stores(self):
        for kernel in ("rewritten", "aliased"):
            with self.subTest(kernel):
                checked, _ = self.outcome(kernel, "row[] < 8")
                self.assertEqual(checked["verdict"], "undecided")
                self.assertIn("may write to `row`", checked["reason"])

    def test_loads_of_other_pieces_are_refused(self):
        for kernel, name in (("either", "items[].count"), ("words", "row[]")):
            with self.subTest(kernel):
                message = self.refusal("check", "e.ptx", "--kernel", kernel, "--assume", f"{kernel}: {name} < 8")
                self.assertIn("in other pieces", message)

    def test_one_that_no_entry_meets_is_an_error(self):
        message = self.refusal("check", "e.ptx", "--kernel=gather", "--assume", "gather: row[] < 8 && row[] > 9")
        self.assertIn("no launch meets", message)

    def test_both_builds_of_a_source_take_it(self):
        self.write("e.cu", ENTRIES)
        assumptions = ("gather: row[] < 2**19", "looped: row[] < n && n * width < 2**31", "members: items[].count < 9")
        options = [option for text in assumptions for option in ("--assume", text, "--kernel", text.split(":")[0])]
        self.assertIn("3 proved", self.cuwidth("check", "e.cu", *options, status=0).stdout)


class TritonTest(Workspace):
    """The kernel is faulty(table, out, rows, width, BLOCK: tl.constexpr), built with BLOCK = 1024."""

    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests" / "cases" / "triton" / "const_times_size", self.folder / "triton")
        self.source = self.folder / "triton" / "kernel.py"

    def change(self, old, new):
        self.assertIn(old, self.source.read_text())
        self.source.write_text(self.source.read_text().replace(old, new))

    def outcome(self, expression, *inputs):
        options = ("--assume", f"faulty: {expression}", "--fail-on=never")
        text = self.cuwidth("check", "triton/faulty.ptx", *inputs, *options, status=0).stdout
        return "1 proved" in text, re.search(r"assumed: .*", text)[0]

    def test_a_constexpr_has_the_value_that_its_range_shows(self):
        self.assertEqual(
            self.outcome("width <= 16 * BLOCK"),
            (True, "assumed: width <= 16 * BLOCK (built with BLOCK = 1024), in faulty"),
        )
        self.assertFalse(self.outcome("width <= 32 * BLOCK")[0])

    def test_a_condition_on_an_unknown_constexpr_is_left_out(self):
        self.change("width, BLOCK: tl.constexpr", "width, BLOCK: tl.constexpr, CAP: tl.constexpr = (1, 2)")
        is_proved, line = self.outcome("width <= CAP")
        self.assertFalse(is_proved)
        self.assertIn("without `width <= CAP`", line)
        self.assertTrue(self.outcome("rows <= CAP && width <= 4096")[0])

    def test_a_constexpr_that_the_kernel_changes_is_unknown(self):
        self.change("    tail = table + 90000 * width", "    BLOCK *= 2; tail = table + 90000 * width")
        self.assertFalse(self.outcome("width <= BLOCK")[0])

    def test_a_specialised_argument_is_one_unless_it_may_be_none(self):
        self.change("rows, width, BLOCK", "rows, width, stride, BLOCK")
        is_proved, line = self.outcome("width * stride <= 4096 && stride == nullptr")
        self.assertTrue(is_proved)
        self.assertIn("built with stride = 1", line)
        self.assertFalse(self.outcome("!stride || width <= 4096")[0])

    def test_a_comment_may_name_them(self):
        self.change("# here", "# cuwidth: assume width <= BLOCK")
        self.assertIn("1 proved", self.cuwidth("check", "triton/faulty.ptx", status=0).stdout)

    def test_a_name_that_the_source_lacks_is_still_unknown(self):
        for _ in ("with the source", "without"):
            message = self.refusal("check", "triton/faulty.ptx", "--assume", "faulty: widht <= 4096")
            self.assertIn("unknown name 'widht'", message)
            self.source.unlink(missing_ok=True)
