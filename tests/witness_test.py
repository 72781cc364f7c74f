"""`cuwidth run --witness`: each kind of effect, on the build that the finding was made in."""

import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from workspace import CUWIDTH, ROOT, Workspace, class_folder

DATA = ROOT / "tests" / "data"
SOURCES = [DATA / "confirm.cu", DATA / "confirm_values.cu"]
KINDS = {
    "other-address": "wrong-access",
    "skipped-access": "wrong-access",
    "extra-access": "wrong-access",
    "wrong-pointer": "wrong-value",
    "wrong-value": "wrong-value",
    "misaligned": "misaligned-access",
    "endless-loop": "endless-loop",
}
PRODUCT = """\
extern "C" __global__ void product(long *out, int rows, int cols)
{
    *out = rows * cols;
}
"""


def action(finding):
    """The finding's effect, without the thread and what follows."""
    return re.sub(r"^block .*?, thread (\(.*?\)|\d+) | \(line \d+\)|; replay entered.*", "", finding["effect"])


def check(report, *inputs):
    """Writes the report, and returns its findings that have a witness."""
    options = ["--no-cache", "--arch=sm_90", "--format=json", "--level=note", "--fail-on=never", "-o", report]
    subprocess.run([CUWIDTH, "check", "--no-host", *options, *inputs], check=True, timeout=600)
    return [finding for finding in json.loads(report.read_text())["findings"] if "witness" in finding]


class Replaying(Workspace):
    def replay(self, report, number, *arguments, statuses=(0, 1)):
        command = [CUWIDTH, "run", f"--witness={report}", f"--finding={number}", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=120, check=False
        )
        self.assertIn(done.returncode, statuses, done.stderr)
        return done.stderr

    def assert_effect_is_shown(self, finding, shown):
        kind = KINDS[finding["witness"]["access"]["effect"]]
        self.assertEqual(shown.partition("\n")[0], f"cuwidth: {kind}: the thread {action(finding)}")


class EffectsTest(Replaying):
    @classmethod
    def setUpClass(cls):
        cls.path = class_folder(cls) / "report.json"
        cls.findings = check(cls.path, *SOURCES)

    def replay_kernel(self, kernel, *arguments, **options):
        number = next(number for number, finding in enumerate(self.findings, 1) if finding["kernel"] == kernel)
        return self.replay(self.path, number, *arguments, **options)

    def test_each_finding_shows_its_effect(self):
        names = re.findall(r'\[EFFECT_\w+\] = "(.+?)"', (ROOT / "src" / "report" / "witness_schema.c").read_text())
        self.assertEqual({finding["witness"]["access"]["effect"] for finding in self.findings}, set(names))
        self.assertTrue(any(finding.get("unoptimised") for finding in self.findings))
        for number, finding in enumerate(self.findings, 1):
            with self.subTest(finding["kernel"]):
                shown = self.replay(self.path, number)
                self.assert_effect_is_shown(finding, shown)
                self.assertIn(finding["input"].rpartition("/")[2], shown.splitlines()[1])

    def test_a_preset_counter_is_named(self):
        self.assertIn("= counter: top starts with the 4294967296 that the other", self.replay_kernel("counted"))
        self.assertIn("= counter: top starts with the 4294967296 that", self.replay_kernel("counted_by_one"))
        self.assertIn("top starts without the 2147483649 that the other", self.replay_kernel("counted_down"))

    def test_a_number_is_shown_as_it_becomes_a_float(self):
        for kernel in ("sampled", "sampled_in_place"):
            with self.subTest(kernel):
                (params,) = (found["witness"]["params"] for found in self.findings if found["kernel"] == kernel)
                product = int(params["rows"]) * int(params["cols"])
                wrapped = (product + 2**31) % 2**32 - 2**31
                self.assertIn(f"passes on {int(wrapped / 3)} instead of {product // 3}\n", self.replay_kernel(kernel))

    def test_a_loop_that_keeps_the_thread_from_an_access_is_named(self):
        self.assertIn("= loop: the thread never leaves one that comes before", self.replay_kernel("stuck"))

    def test_a_long_loop_is_run_whole_only_under_a_time_limit(self):
        shown = self.replay_kernel("late", statuses=[0])
        self.assertIn("= loop: entered just before iteration", shown)
        self.assertIn("the rest of the block is not run", shown)
        self.assertIn("cuwidth: timeout", self.replay_kernel("late", "--timeout=0.2", statuses=[124]))

    def test_a_block_passes_the_grids_barrier_only_if_it_is_the_whole_grid(self):
        self.assertIn("cuwidth: out-of-bounds", self.replay_kernel("after_grid_sync", statuses=[1]))
        self.assertIn("waits for the whole grid", self.replay_kernel("before_grid_sync", statuses=[0]))


class CasesTest(Replaying):
    def test_each_finding_of_the_labelled_cases_shows_its_effect(self):
        inputs = [*Path(os.environ["CUWIDTH_CASE_PTX"]).glob("*.ptx"), *ROOT.glob("tests/cases/triton/*/faulty.ptx")]
        self.assertTrue(inputs)
        shown_count = 0
        for ptx in sorted(inputs):
            for number, finding in enumerate(check(self.folder / "r.json", ptx), 1):
                with self.subTest(input=ptx, kernel=finding["kernel"]):
                    shown = self.replay("r.json", number, "--timeout=0.01", statuses=[0, 1, 124])
                    self.assert_effect_is_shown(finding, shown)
                shown_count += 1
        self.assertGreater(shown_count, len(inputs))


class LongLoopsTest(Replaying):
    @classmethod
    def setUpClass(cls):
        cls.path = class_folder(cls) / "report.json"
        cls.findings = check(cls.path, DATA / "long_loops.cu")

    def assert_shown(self, kernel, loop_count):
        ((number, finding),) = (pair for pair in enumerate(self.findings, 1) if pair[1]["kernel"] == kernel)
        loops = finding["witness"]["long_loops"]
        self.assertEqual(len(loops), loop_count)
        shown = self.replay(self.path, number, statuses=[0])
        self.assert_effect_is_shown(finding, shown)
        self.assertRegex(shown, f"entered just before iterations? {', '.join(loop['trip'] for loop in loops)}\n")
        return loops

    def test_each_loop_of_a_nest_is_entered_at_its_own_trip(self):
        outer, inner = self.assert_shown("nest", 2)
        self.assertNotEqual(outer["trip"], inner["trip"])

    def test_any_number_of_loops_is_entered_late(self):
        self.assert_shown("six_in_a_row", 6)

    def test_statements_on_one_line_are_told_apart(self):
        (loop,) = self.assert_shown("on_one_line", 1)
        (latch,) = loop["latches"]
        self.assertEqual(loop["header"], {"ptx_line": latch["ptx_line"], "earlier_statements": 1})
        self.assertEqual(latch["earlier_statements"], 7)

    def write_with_loops(self, loops):
        report = json.loads(self.path.read_text())
        report["findings"][0]["witness"]["long_loops"] = loops
        self.write("damaged.json", json.dumps(report))

    def test_a_loop_that_is_not_in_the_input_is_not_skipped(self):
        self.write_with_loops([{"trip": "99", "header": {"ptx_line": 10**6}}])
        self.assertIn("could not be followed as far as the effect", self.replay("damaged.json", 1, statuses=[0]))

    def test_a_field_of_the_wrong_type_is_named(self):
        faults = {
            "[0].header must be an object": [{"header": 1}],
            "[0].latches[0] must be an object": [{"latches": [[]]}],
            "[1] must be an object": [{}, None],
            "[0].trip must be a whole number that is in range": [{"trip": str(2**64)}],
        }
        for fault, loops in faults.items():
            self.write_with_loops(loops)
            text = self.replay("damaged.json", 1, statuses=[125])
            self.assertIn(f"damaged.json: the report is damaged: findings[0].witness.long_loops{fault}", text)


class ChangedInputTest(Replaying):
    def setUp(self):
        super().setUp()
        self.write("product.cu", PRODUCT)
        self.cuwidth("check", "--arch=sm_80", "--format=json", "--fail-on=never", "-or.json", "product.cu", status=0)

    def test_a_wrong_value_fails_the_run_on_request(self):
        self.assertIn("cuwidth: wrong-value", self.replay("r.json", 1, "--error-exitcode=9", statuses=[9]))

    def test_the_source_is_built_for_the_reports_target(self):
        self.write("product.cu", f"#if __CUDA_ARCH__ == 800\n{PRODUCT}#endif\n")
        self.assertIn("cuwidth: wrong-value", self.replay("r.json", 1))

    def test_the_value_is_the_one_that_the_run_stores(self):
        self.write("product.cu", PRODUCT.replace("rows * cols", "rows & cols & 0 | 7"))
        self.assertNotIn("wrong-value", self.replay("r.json", 1, "--error-exitcode=9", statuses=[0]))
        self.write("product.cu", PRODUCT.replace("rows * cols", "rows - cols"))
        report = json.loads((self.folder / "r.json").read_text())
        params = report["findings"][0]["witness"]["params"]
        self.assertIn(f"but here the value is {int(params['rows']) - int(params['cols'])}\n", self.replay("r.json", 1))

    def test_a_repaired_source_shows_nothing(self):
        self.write("repaired.cu", PRODUCT.replace("rows * cols", "(long)rows * cols"))
        self.assertIn("cuwidth: note", self.replay("r.json", 1, "--error-exitcode=9", "repaired.cu", statuses=[0]))


class ReleasedReportTest(Replaying):
    def test_it_still_replays(self):
        shutil.copytree(DATA / "released", self.folder, dirs_exist_ok=True)
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        self.assertEqual({finding["input"] for finding in findings}, {"rows.cu", "rows.ptx"})
        for number, finding in enumerate(findings, 1):
            with self.subTest(finding["input"]):
                shown = self.replay("report.json", number, "--error-exitcode=9", statuses=[9])
                # Another nvcc may put the source's access on another line of PTX, and then only the wrap is shown.
                if finding["input"] == "rows.ptx" or "is not what was checked" not in shown:
                    self.assertIn(f"cuwidth: wrong-access: the thread {action(finding)}\n", shown)
                self.assertIn("cuwidth: integer-overflow", shown)

    def test_its_long_loop_is_found_though_it_is_not_named(self):
        shutil.copytree(DATA / "released", self.folder, dirs_exist_ok=True)
        self.assertNotIn("long_loops", (self.folder / "loop.json").read_text())
        shown = self.replay("loop.json", 1, "--error-exitcode=9", statuses=[9])
        self.assertIn("cuwidth: wrong-access: the thread writes arg0[0] instead of arg0[4294967296]\n", shown)
        self.assertIn("= loop: entered just before iteration 16777214\n", shown)


if __name__ == "__main__":
    unittest.main()
