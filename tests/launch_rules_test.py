"""The launch rules: the labelled launchers in tests/cases/host, and their findings in each form of report."""

import csv
import json
import re
import subprocess
import unittest

from workspace import CUWIDTH, ROOT, Workspace, class_folder, output

CASES = ROOT / "tests" / "cases" / "host"

SHARED_HEADER = """\
#include <cstdint>
static __global__ void fill(short *p, int n)
{
    int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) p[i] = 1;
}
static void start(short *p, int64_t count)
{
    if (count > UINT32_MAX) return;
    // launch
    fill<<<(count + 255) / 256, 256>>>(p, count);
}
"""
GUARD_LINE, LAUNCH_LINE = 9, 11


class LabelledLaunchersTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        command = [CUWIDTH, "check", "--format=json", "--no-cache", "--arch=sm_90", "--fail-on=never", "."]
        done = subprocess.run(command, cwd=CASES, stdout=subprocess.PIPE, text=True, check=True)
        cls.findings = json.loads(done.stdout)["findings"]

    def test_each_label(self):
        labels = [
            (case, label)
            for case in sorted(CASES.glob("*/*.cu"))
            for label in re.finditer(r"// host: (\w+) expect: (\S+)(?: level: (\w+))?", case.read_text())
        ]
        self.assertTrue(labels)
        for case, label in labels:
            entry, rule, level = label.groups()
            marked = {number for number, line in enumerate(case.read_text().splitlines(), 1) if "// here" in line}
            found = [
                (f["rule"], level and f["level"], f["line"] in marked)
                for f in self.findings
                if f["file"].endswith(case.name) and entry in f.get("host", {}).get("entries", [entry])
            ]
            with self.subTest(f"{case.name}: {entry}"):
                self.assertEqual(set(found), set() if rule == "clean" else {(rule, level, True)})

    def test_each_witness_is_pinned(self):
        with (CASES / "WITNESSES.tsv").open() as table:
            pinned = sorted(map(tuple, csv.reader(table, delimiter="\t")))
        found = {(f"{f['file']}:{f['line']}", f["level"], f["host"]["text"]) for f in self.findings}
        self.maxDiff = None
        self.assertEqual(sorted(found), pinned)

    def test_the_steps_of_each_witness_compute_its_value_in_c(self):
        hosts = [f["host"] for f in self.findings if f["rule"].startswith("launch-")]
        blocks, expected = [], []
        for host in hosts:
            steps = "".join(f"volatile {step['type']} {step['name']} = {step['code']}; " for step in host["steps"])
            blocks.append(f'{{ {steps} printf("%llu\\n", (unsigned long long){host["steps"][-1]["name"]}); }}')
            expected += [int(value["actual"]) % 2**64 for value in host["values"] if value["name"] == host["faulty"]]
        program = class_folder(type(self)) / "steps"
        source = (
            "#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\nint main(void) {" + "\n".join(blocks) + "}"
        )
        output("cc", "-fwrapv", "-x", "c", "-", "-o", program, "-lm", text=source)
        self.assertEqual(list(map(int, output(program).split())), expected)


class ReportsTest(Workspace):
    def test_any_instance_that_is_asked_for_has_the_finding(self):
        case = CASES / "patterns" / "outer_axes_in_grid_z.cu"
        (finding,) = self.report_on("--arch=sm_90", "--kernel=mirror<float>", case)["findings"]
        self.assertEqual((finding["rule"], finding["kernel_name"]), ("launch-limit", "mirror<float>"))

    def run_on_both(self, *arguments, status=1):
        return self.cuwidth("check", "--arch=sm_90", "a.cu", "b.cu", *arguments, status=status).stdout

    def test_a_fault_that_two_units_share(self):
        self.write("start.cuh", SHARED_HEADER)
        for name in "ab":
            self.write(
                f"{name}.cu", f'#include "start.cuh"\nvoid fill_{name}(short *p, int64_t n) {{ start(p, n); }}\n'
            )

        with self.subTest("json"):
            whole = json.loads(self.run_on_both("--format=json"))
            (finding,) = whole["findings"]
            self.assertEqual((finding["rule"], finding["line"]), ("launch-truncation", LAUNCH_LINE))
            self.assertEqual(finding["host"]["entries"], ["fill_a", "fill_b"])
            self.assertEqual(finding["host"]["inputs"]["n"], str(2**31))
            self.assertEqual(finding["host"]["guard"]["line"], GUARD_LINE)

        with self.subTest("text and html"):
            for report in (self.run_on_both(), self.run_on_both("--format=html")):
                self.assertIn("`fill_a(n)` with `n` = 2,147,483,648 fails", report)
                self.assertIn("also through fill_b", report)
                self.assertIn(f"start.cuh:{GUARD_LINE}: ", report)
                self.assertIn("n = -2147483648 instead of 2147483648", report)

        with self.subTest("sarif"):
            (result,) = json.loads(self.run_on_both("--format=sarif"))["runs"][0]["results"]
            lines = [place["physicalLocation"]["region"]["startLine"] for place in result["relatedLocations"]]
            self.assertEqual(lines, [LAUNCH_LINE, GUARD_LINE])

        with self.subTest("shards"):
            for shard in "12":
                self.write(f"{shard}.json", self.run_on_both("--format=json", f"--shard={shard}/2"))
            merged = json.loads(self.cuwidth("merge", "--format=json", "1.json", "2.json", status=1).stdout)
            self.assertEqual(merged["findings"], whole["findings"])

        with self.subTest("baseline"):
            self.run_on_both("--write-baseline=accepted.json", status=0)
            self.cuwidth("check", "--arch=sm_90", "b.cu", "--baseline=accepted.json", status=0)

        with self.subTest("comment"):
            self.write("start.cuh", SHARED_HEADER.replace("// launch", "// cuwidth: ignore[launch-truncation] small"))
            report = json.loads(self.cuwidth("check", "--arch=sm_90", "--format=json", "a.cu", status=0).stdout)
            self.assertEqual(report["findings"], [])
            self.assertEqual([f["ignored_because"] for f in report["accepted"]], ["small"])


if __name__ == "__main__":
    unittest.main()
