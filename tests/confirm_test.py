"""`check --confirm`, against the mock driver and, where there is one, a GPU."""

import functools
import json
import os
import subprocess
import unittest

from workspace import CUWIDTH, ROOT, Workspace

MOCK = CUWIDTH.parent / "tests" / "mock_driver"
ILLEGAL = ", and the launch failed: an illegal memory access was encountered"
MISALIGNED = ", and the launch failed: misaligned address"

# How what the thread did begins and ends. The offsets between are the search's choice.
SIGHTINGS = {
    "inside": ("wrote data[0]", "]"),
    "outside": ("read in[-", ILLEGAL),
    "cut": ("wrote address 0", ILLEGAL),
    "odd": ("read in[", MISALIGNED),
    "skipped": ("never wrote x[", "]"),
    "stored": ("stored a pointer to base[-", "]"),
    "endless": ("stayed in the loop", "loop"),
    "crowded": ("read x[", "; the other blocks were cut short, since they kept it from running"),
    "twice": ("wrote x[0]", "]"),
    "looked_up": ("wrote x[0]", "]"),
    "from_variable": ("wrote x[-", ILLEGAL),
    "called": ("wrote x[0]", "]"),
    "in_shared": ("read byte ", MISALIGNED),
    "copied": ("read in[-", ILLEGAL),
}

VALUES = ROOT / "tests" / "data" / "confirm_values.cu"
NO_HANDLE = "; a witness has no tensor map, surface or texture, so its use was skipped"
COUNTED = "; the other threads added the 4294967296 that it found in the counter"
COUNTED_DOWN = "; the other threads subtracted the {} that it found gone from the counter"

# What the thread did in each of that file's kernels, where {} is the value that the witness predicts.
VALUE_SIGHTINGS = {
    "widened": r"wrote {} to out\[\d+\]$",
    "second_of_pair": r"wrote {} to byte \d+ of out$",
    "as_float": r"wrote -?[\d.e-]+ to mean\[0\]$",
    "added": r"wrote {} to total\[0\]$",
    "allocated": "passed on {}",
    "matched": "passed on {}$",
    "sampled": "passed on {}",
    "sampled_in_place": "passed on {}",
    "summed_in_place": "passed on {}$",
    "on_surface": "passed on {}" + NO_HANDLE,
    "tensor_row": "passed on {}" + NO_HANDLE,
    "counted": r"wrote pool\[0\]" + COUNTED,
    "counted_down": r"wrote pool\[\d+\]" + COUNTED_DOWN.format(2**31 + 1),
    "stuck": r"stayed in a loop, and never wrote out\[0\]$",
    "in_local": r"read byte \d+ of local memory" + MISALIGNED,
    "in_callers_local": r"read byte \d+ of local memory" + MISALIGNED,
    "short_index": r"wrote y\[0\]$",
    "through_float": r"wrote y\[\d+\]$",
    "joined": r"wrote y\[-\d+\]" + ILLEGAL,
    "odd_barrier": r"wrote byte \d+ of shared memory" + MISALIGNED,
}
# The mock is too slow for the first three, and has no cooperative launch.
GPU_SIGHTINGS = {
    "late": r"wrote {} to out\[0\]$",
    "counted_by_one": r"wrote pool\[0\]" + COUNTED,
    "counted_down_by_one": r"wrote pool\[\d+\]" + COUNTED_DOWN.format(2**32 + 1),
    "after_grid_sync": r"wrote x\[-\d+\]" + ILLEGAL,
}


@functools.cache
def faults(flag):
    command = ["nvcc", "-ptx", "-arch=sm_80", flag, ROOT / "tests/data/confirm.cu", "-o", "/dev/stdout"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


class Confirming(Workspace):
    def confirmations(self, *arguments, status=1):
        done = self.cuwidth("check", "--confirm", "--format=json", *arguments, status=status)
        return {finding["kernel"]: finding.get("confirmation") for finding in json.loads(done.stdout)["findings"]}

    def assert_every_kind_is_confirmed(self, seconds):
        self.write("faults.ptx", faults("-lineinfo"))
        found = self.confirmations("faults.ptx", f"--confirm-timeout={seconds}")
        self.assertEqual(found.keys(), SIGHTINGS.keys())
        for kernel, (start, end) in SIGHTINGS.items():
            with self.subTest(kernel):
                reason = found[kernel]["reason"]
                self.assertEqual(found[kernel]["status"], "confirmed", reason)
                self.assertTrue(reason.startswith(f"the thread {start}") and reason.endswith(end), reason)
                self.assertEqual("ran_alone" in found[kernel], kernel == "crowded")

    def value_findings(self, *kernels, seconds=20):
        options = ["--confirm", f"--confirm-timeout={seconds}", "--arch=sm_90", "--format=json", "--fail-on=never"]
        done = self.cuwidth("check", *options, *(f"--kernel={kernel}" for kernel in kernels), VALUES, status=0)
        return {finding["kernel"]: finding for finding in json.loads(done.stdout)["findings"] if "witness" in finding}

    def assert_values_are_confirmed(self, sightings):
        found = self.value_findings(*sightings)
        for kernel, pattern in sightings.items():
            with self.subTest(kernel):
                confirmation, access = found[kernel]["confirmation"], found[kernel]["witness"]["access"]
                self.assertEqual(confirmation["status"], "confirmed", confirmation["reason"])
                self.assertRegex(confirmation["reason"], "^the thread " + pattern.format(access.get("actual_value")))

    def assert_not_confirmed(self, kernel, pattern, status="not_confirmed", seconds=20):
        confirmation = self.value_findings(kernel, seconds=seconds)[kernel]["confirmation"]
        self.assertEqual(confirmation["status"], status, confirmation["reason"])
        self.assertRegex(confirmation["reason"], pattern)


class MockTest(Confirming):
    def setUp(self):
        super().setUp()
        self.environment["LD_LIBRARY_PATH"] = str(MOCK)

    def test_every_kind_of_effect_is_confirmed_in_a_gibibyte(self):
        self.assert_every_kind_is_confirmed(seconds=8)

    def test_values_counters_and_local_arrays_are_confirmed(self):
        self.assert_values_are_confirmed(VALUE_SIGHTINGS)

    def test_a_gpu_that_stores_the_right_value_does_not_confirm(self):
        self.environment["MOCK_REPLACE"] = "cvt.s64.s32>cvt.u64.u32"
        self.assert_not_confirmed("widened", r"^the thread wrote \d+ to out\[\d+\], as it should$")

    def test_a_gpu_that_has_a_third_value_does_not_confirm(self):
        self.environment["MOCK_REPLACE"] = "mul.lo.s32>add.s32"
        self.assert_not_confirmed("matched", r"^the thread passed on \d+, and not the predicted \d+$")

    def test_a_misaligned_access_that_the_gpu_survives_is_not_confirmed(self):
        self.environment["MOCK_REPLACE"] = "%cuwidth_runs, %cuwidth_runs, %cuwidth_own>%cuwidth_runs, %cuwidth_runs, 0"
        self.assert_not_confirmed("in_local", "of local memory, but the launch did not fail$")

    def test_a_counter_that_the_other_threads_do_not_fill_is_not_confirmed(self):
        self.environment["MOCK_REPLACE"] = "atom.global.add.u64>atom.global.max.u64"
        self.assert_not_confirmed("counted", "but the other threads did not add 4294967296 to the counter$")
        self.assert_not_confirmed("counted_down", "did not subtract 2147483649 from the counter$")

    def test_a_counter_that_steps_by_one_needs_more_than_the_two_blocks_that_the_mock_runs(self):
        self.assert_not_confirmed("counted_by_one", r"wrote pool\[0\]; but the other threads did not add 4294967296 ")
        self.assert_not_confirmed("counted_down_by_one", r"\]; but the other threads did not subtract 4294967297 ")

    def test_a_gpu_that_leaves_the_loop_does_not_confirm_that_it_holds_the_thread_up(self):
        self.environment["MOCK_REPLACE"] = "setp.lt.s32>setp.gt.s32"
        self.assert_not_confirmed("stuck", r"^the thread wrote out\[0\], as it should$")

    def test_a_loop_that_is_too_long_is_given_up_with_the_time_that_it_needs(self):
        self.assert_not_confirmed("late", r"needs about \d+ s for the \d+ iterations of its loop", seconds=10)

    def test_a_debug_build_is_confirmed(self):
        self.write("debug.ptx", faults("-G"))
        found = self.confirmations("debug.ptx", "--kernel=called", "--kernel=outside")
        self.assertEqual([confirmation["status"] for confirmation in found.values()], ["confirmed"] * 2)

    def test_a_finding_of_the_unoptimised_build_is_confirmed_there(self):
        done = self.cuwidth("check", "--confirm", "--arch=sm_90", "--format=json", "--kernel=clear", "k.cu", status=1)
        (finding,) = json.loads(done.stdout)["findings"]
        self.assertTrue(finding["unoptimised"])
        self.assertNotEqual(finding["ptx_line"], self.report("--kernel=clear")["findings"][0]["ptx_line"])
        self.assertEqual(finding["confirmation"]["status"], "confirmed", finding["confirmation"])

    def test_a_source_is_confirmed_again_when_its_findings_come_from_the_cache(self):
        first = self.confirmations("k.cu", "--kernel=clear")
        self.assertEqual(first["clear"]["status"], "confirmed")
        self.environment["MOCK_CRASH"] = "clear"
        self.assertEqual(self.confirmations("k.cu", "--kernel=clear")["clear"]["status"], "not_tried")

    def test_a_gpu_that_computes_exactly_does_not_confirm(self):
        self.write("faults.ptx", faults("-lineinfo"))
        self.environment["MOCK_REPLACE"] = "cvt.s64.s32>cvt.u64.u32"
        found = self.confirmations("faults.ptx", "--kernel=stored", status=1)["stored"]
        self.assertEqual(found["status"], "not_confirmed")
        self.assertRegex(found["reason"], r"^the thread stored a pointer to base\[\d+\], as it should$")

    def test_a_crash_costs_one_witness(self):
        self.environment["MOCK_CRASH"] = "clear"
        found = self.confirmations("k.ptx")
        self.assertEqual(found.pop("clear"), {"status": "not_tried", "reason": "its process ended early: Killed"})
        self.assertEqual([confirmation["status"] for confirmation in found.values()], ["confirmed"] * 2)

    def test_ptx_for_a_newer_gpu_is_not_tried(self):
        self.environment["MOCK_ARCH"] = "86"
        found = self.confirmations("k.ptx", "--kernel=clear", "--arch=sm_90")["clear"]
        self.assertEqual(found["status"], "not_tried")
        self.assertIn("--arch sm_86", found["reason"])

    def test_an_access_that_is_not_modelled_is_watched(self):
        source = ROOT / "tests" / "data" / "instructions.cu"
        self.environment["MOCK_ARCH"] = "100"
        found = self.confirmations(source, "--kernel=finding_at_start_of_tile", "--arch=sm_100", "--fail-on=warning")
        self.assertEqual(found["finding_at_start_of_tile"]["status"], "confirmed", found)

    def test_the_drivers_refusal_is_passed_on(self):
        self.environment["MOCK_REPLACE"] = "membar.sys>membar.nowhere"
        found = self.confirmations("k.ptx", "--kernel=clear")["clear"]
        self.assertEqual(found["status"], "not_tried")
        self.assertIn("nowhere", found["reason"])

    def test_only_what_is_shown_is_launched(self):
        self.check("--kernel=clear", "--write-baseline=old.json", status=0)
        report = self.report("--confirm", "--baseline=old.json")
        self.assertEqual(["confirmation" in finding for finding in report["accepted"]], [False])
        self.assertEqual(report["summary"]["confirmed"], 2)

    def test_shards_keep_their_confirmations(self):
        for number in (1, 2):
            self.check(
                "--confirm", f"--shard={number}/2", "--fail-on=never", "--format=json", f"-o{number}.json", status=0
            )
        self.assertIn("3 confirmed, 0 not confirmed", self.cuwidth("merge", "1.json", "2.json", status=0).stdout)

    def test_every_format_shows_it(self):
        line = "confirmed on Mock <GPU>: the thread wrote data[0]"
        text = self.check("--confirm", "--kernel=clear")
        self.assertIn(f"= gpu: {line}\n", text)
        self.assertIn("witnesses on the GPU: 1 confirmed, 0 not confirmed, 0 not tried", text)
        page = self.check("--confirm", "--kernel=clear", "--format=html")
        self.assertIn(line.replace("<", "&#60;").replace(">", "&#62;"), page)
        (result,) = json.loads(self.check("--confirm", "--kernel=clear", "--format=sarif"))["runs"][0]["results"]
        self.assertIn(f"gpu: {line}", result["message"]["text"])
        self.assertEqual(result["properties"]["confirmation"]["status"], "confirmed")


class NoGpuTest(Confirming):
    def test_nothing_is_tried_and_nothing_else_changes(self):
        report = self.report("--confirm")
        self.assertEqual(report["summary"].pop("not_tried"), 3)
        for finding in report["findings"]:
            self.assertEqual(finding.pop("confirmation")["status"], "not_tried")
            self.assertRegex(finding.pop("gpu"), "^not tried: (there is no NVIDIA driver|cuInit failed)")
        self.assertEqual(report, self.report())

    def test_a_bad_timeout_is_refused(self):
        self.assertIn("expected a number", self.refusal("check", "k.ptx", "--confirm-timeout=0"))


class GpuTest(Confirming):
    def setUp(self):
        super().setUp()
        self.environment = dict(os.environ, XDG_CACHE_HOME=str(self.cache.parent))
        found = self.confirmations("k.ptx", "--kernel=clear", "--arch=sm_90")["clear"]
        if "device" not in found:
            raise unittest.SkipTest(f"no GPU: {found['reason']}")

    def test_every_kind_of_effect_is_confirmed(self):
        self.assert_every_kind_is_confirmed(seconds=20)

    def test_values_late_data_counters_and_local_arrays_are_confirmed(self):
        self.assert_values_are_confirmed(VALUE_SIGHTINGS | GPU_SIGHTINGS)

    def test_a_grid_that_is_too_large_to_synchronise_is_not_tried(self):
        self.assert_not_confirmed("before_grid_sync", "needs all blocks to run at once", status="not_tried")
