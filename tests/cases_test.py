"""Checks the kernels in tests/cases against their labels, which tests/cases/README.md describes."""

import csv
import json
import math
import re
import subprocess
import tempfile
import unittest
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from workspace import CUWIDTH, output

CASES = Path(__file__).resolve().parent / "cases"
RULES_WITHOUT_WITNESS = {"arch-mismatch", "layout-mismatch"}


@dataclass
class Label:
    kernel: str
    rule: str
    level: str | None
    lines: set[int]
    assumptions: list[str] = field(default_factory=list)
    is_compiled: bool = False  # already, and for sm_90a alone


def copy_renamed(source, copy, prefix, kernels):
    """Most kernels are called `faulty` or `repaired`, and one run must tell them apart."""
    names = re.compile(rf"\b({'|'.join(kernels)})(?=\b|_param_)")
    copy.write_text(names.sub(lambda name: f"{prefix}_{name[0]}", source.read_text()))


def stage_cuda_case(case, folder):
    lines = case.read_text().splitlines()
    marked = {number for number, line in enumerate(lines, 1) if re.search(r"// here\b", line)}
    labels, kernels = [], []
    for line in lines:
        if label := re.match(r"// kernel: (\w+) expect: (\S+)(?: level: (\w+))?", line):
            kernels.append(label[1])
            labels.append(Label(f"{case.stem}_{label[1]}", label[2], label[3], marked))
        elif line.startswith("// assume: "):
            labels[-1].assumptions.append(line.removeprefix("// assume: "))
    copy_renamed(case, folder / case.name, case.stem, kernels)
    return labels


def stage_triton_case(row, folder):
    ptx = CASES / "triton" / row["file"]
    prefix = f"triton_{ptx.parent.name}"
    for source in ptx.parent.glob(f"{ptx.stem}.*"):
        copy_renamed(source, folder / f"{prefix}_{source.name}", prefix, [row["kernel"]])
    lines = {int(number) for number in re.findall(r"\d+", row["lines"])}
    return Label(f"{prefix}_{row['kernel']}", row["rule"], None, lines, is_compiled=True)


def stage_cases(folder):
    labels = [label for case in sorted(CASES.glob("*/*.cu")) for label in stage_cuda_case(case, folder)]
    with (CASES / "triton" / "EXPECT.tsv").open() as table:
        return labels + [stage_triton_case(row, folder) for row in csv.DictReader(table, delimiter="\t")]


def check_cases(options, as_ptx=False):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        labels = stage_cases(folder)
        for source in sorted(folder.glob("*.cu")) if as_ptx else []:
            # Its lines lead back to the source, for the names that the assumptions need.
            output("nvcc", "-ptx", "-lineinfo", "-w", "-arch=sm_90", source, "-o", source.with_suffix(".ptx"))
        inputs = sorted(folder.glob("*.ptx")) if as_ptx else [folder]
        command = [CUWIDTH, "check", "--format=json", "--no-cache", "--no-host", *inputs]
        command += [f"--assume={label.kernel}: {text}" for label in labels for text in label.assumptions]
        run = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
    if run.returncode != 1:
        raise AssertionError(f"exit status {run.returncode}: {run.stderr}")
    return labels, json.loads(run.stdout)


def assert_pinned_verdicts(test, build, labels, report):
    """A clean kernel is proved and a faulty one has a finding, but for those that VERDICTS.tsv lists for the build."""
    with (CASES / "VERDICTS.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if build in row["builds"].split(",")]
    verdicts = {kernel["symbol"]: kernel["verdict"] for kernel in report["kernels"]}
    unusual = {
        label.kernel: verdicts[label.kernel]
        for label in labels
        if label.rule not in RULES_WITHOUT_WITNESS
        and verdicts[label.kernel] != ("proved" if label.rule == "clean" else "finding")
    }
    test.maxDiff = None
    test.assertEqual(unusual, {row["kernel"]: row["verdict"] for row in rows})


class OtherBuildsTest(unittest.TestCase):
    def test_each_verdict_for_the_newer_optimiser(self):
        labels, report = check_cases(["--arch=sm_120"])
        assert_pinned_verdicts(self, "sm_120", [label for label in labels if not label.is_compiled], report)

    def test_each_verdict_for_an_unoptimised_build_alone(self):
        assert_pinned_verdicts(self, "-G", *check_cases(["--arch=sm_90", "--", "-G"]))

    def test_each_verdict_for_optimised_ptx_alone(self):
        assert_pinned_verdicts(self, "ptx", *check_cases([], as_ptx=True))


class CasesTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.labels, cls.report = check_cases(["--arch=sm_90"])
        cls.findings = defaultdict(list)
        for finding in cls.report["findings"]:
            cls.findings[finding["kernel"]].append(finding)

    def summary(self, label):
        return [(f["rule"], f["level"], f.get("line")) for f in self.findings[label.kernel]]

    def test_each_verdict(self):
        assert_pinned_verdicts(self, "sm_90", self.labels, self.report)

    def test_each_fault_has_its_rule_level_and_line(self):
        faulty = [label for label in self.labels if label.rule not in ("clean", "unproved")]
        self.assertTrue(faulty)
        for label in faulty:
            with self.subTest(label.kernel):
                matches = [
                    rule == label.rule and label.level in (None, level) and (not label.lines or line in label.lines)
                    for rule, level, line in self.summary(label)
                ]
                self.assertTrue(any(matches), f"expected {label}, got {self.summary(label)}")

    def test_each_witness_is_a_launch_that_the_hardware_accepts(self):
        for finding in (f for found in self.findings.values() for f in found if f["rule"] not in RULES_WITHOUT_WITNESS):
            with self.subTest(finding["kernel"]):
                witness = finding["witness"]
                self.assertLessEqual(math.prod(witness["block"]), 1024)
                for size, limit in zip(witness["grid"], (2**31 - 1, 65535, 65535), strict=True):
                    self.assertLessEqual(size, limit)
                indices = witness["block_index"] + witness["thread_index"]
                for index, size in zip(indices, witness["grid"] + witness["block"], strict=True):
                    self.assertIn(index, range(size))
                self.assertLessEqual(int(witness["buffer_bytes"]), 256 << 30)
                if finding["rule"] != "misaligned-access":
                    self.assertNotEqual(int(witness["exact"]), int(witness["actual"]))

    def test_no_clean_kernel_is_flagged(self):
        for label in self.labels:
            with self.subTest(label.kernel):
                self.assertEqual(self.summary(label) if label.rule == "clean" else [], [])


if __name__ == "__main__":
    unittest.main()
