"""What a kernel's launches in host code make of its findings and its verdict."""

import json
import re
import unittest

from workspace import CUWIDTH, ROOT, output

SOURCE = ROOT / "tests/data/host/joined.cu"


def line_with(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def bare(symbol):
    length, rest = re.search(r"_Z(\d+)(\w+)", symbol).groups()
    return rest[: int(length)]


def check(*options):
    command = [CUWIDTH, "check", "--format=json", "--fail-on=never", "--no-config", "--arch=sm_90", SOURCE]
    return json.loads(output(*command, *options))


class JoinTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.report = check()
        cls.kernels = {bare(kernel["symbol"]): kernel for kernel in cls.report["kernels"]}

    def findings(self, kernel, report=None):
        findings = (report or self.report)["findings"]
        return [f for f in findings if not f["rule"].startswith("launch-") and bare(f["kernel"]) == kernel]

    def finding(self, kernel, report=None):
        [finding] = self.findings(kernel, report)
        return finding

    def test_each_kernel_fails_alone(self):
        self.assertEqual({kernel["verdict"] for kernel in check("--no-host")["kernels"]}, {"finding"})

    def test_a_kernel_is_proved_by_all_its_launches_and_names_them(self):
        kernel = self.kernels["guarded"]
        lines = [site["line"] for site in kernel["launch_sites"]]
        self.assertEqual(kernel["verdict"], "proved")
        self.assertEqual(sorted(lines), [line_with("guarded<<<rows"), line_with("guarded<<<1024")])

    def test_a_constant_flag_rules_out_the_code_behind_it(self):
        self.assertEqual(self.kernels["flagged"]["verdict"], "proved")

    def test_a_finding_stays_unless_every_launch_is_known_and_counts(self):
        for kernel in ("exported", "never_launched", "example", "unknown_width"):
            with self.subTest(kernel):
                self.assertEqual((self.finding(kernel)["level"], "host" in self.finding(kernel)), ("error", False))

    def test_a_program_keeps_as_a_warning_what_its_launcher_rules_out(self):
        self.assertEqual((self.finding("shown")["level"], "main" in self.finding("shown")["oddity"]), ("warning", True))

    def test_only_the_entries_that_reach_it_are_listed(self):
        self.assertEqual(sorted(self.finding("mixed")["host"]["entries"]), ["careless", "too_lenient"])
        self.assertEqual(self.finding("vectors")["host"]["entries"], ["even_rows"])

    def test_the_witness_is_the_launch_that_the_host_makes(self):
        finding = self.finding("lenient")
        rows, cols = (int(finding["host"]["inputs"][name]) for name in ("rows", "cols"))
        self.assertEqual((finding["witness"]["grid"][0], int(finding["witness"]["params"]["cols"])), (rows, cols))
        self.assertTrue(2**31 < rows * cols < 2**31 * 1.01)
        self.assertEqual((finding["level"], finding["host"]["guard"]["line"]), ("error", line_with("lenient<<<")))

    def test_the_hosts_workload_decides_the_level(self):
        finding = self.finding("lenient", check("--memory=4GiB", "--kernel=lenient"))
        self.assertEqual((finding["level"], finding["host"]["entries"]), ("warning", ["only_lenient"]))
        self.assertEqual(self.finding("few_rows")["level"], "warning")

    def test_findings_are_dropped_each_on_its_own(self):
        self.assertEqual(self.finding("two_faults")["line"], line_with("// stays"))

    def test_no_finding_is_lost_to_undecided(self):
        finding = self.finding("partly_open")
        self.assertEqual((finding["level"], "not proved" in finding["oddity"]), ("warning", True))

    def test_loaded_entries_grow_to_suit_the_hosts_width(self):
        finding = self.finding("gather")
        self.assertEqual((finding["level"], finding["host"]["entries"]), ("error", ["embed"]))
        self.assertLess(int(finding["workload_bytes"]), 17 * 2**30)

    def test_an_atomic_counter_is_reached(self):
        self.assertGreater(int(self.finding("compact")["host"]["inputs"]["n"]), 2**31)

    def test_what_follows_the_hosts_own_truncation_is_not_the_kernels(self):
        rules = [f["rule"] for f in self.report["findings"] if f["kernel"] and bare(f["kernel"]) == "cut_before"]
        self.assertEqual((self.kernels["cut_before"]["verdict"], rules), ("proved", ["launch-truncation"]))
