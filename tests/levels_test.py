"""Levels say whether an ordinary workload meets a fault, and no finding hides another."""

import json
import re
import subprocess
import unittest
from collections import defaultdict

from workspace import CUWIDTH, ROOT, Workspace

GIB = 2**30
CASES = sorted((ROOT / "tests" / "data" / "levels").glob("*.cu"))


class LabelledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.labels, assumptions = [], []
        for case in CASES:
            for kind, rest in re.findall(r"(?m)^// (kernel|assume): (.+)", case.read_text()):
                if kind == "kernel":
                    cls.labels.append(re.fullmatch(r"(\w+) expect: (\S+)(?: level: (\w+))?", rest).groups())
                else:
                    assumptions.append(f"--assume={cls.labels[-1][0]}: {rest}")
        command = [CUWIDTH, "check", "--format=json", "--no-cache", "--no-host", "--arch=sm_90", *CASES, *assumptions]
        cls.findings = defaultdict(list)
        for finding in json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["findings"]:
            cls.findings[finding["kernel"]].append(finding)

    def test_each_kernel_has_its_level(self):
        self.assertTrue(self.labels)
        for kernel, rule, level in self.labels:
            with self.subTest(kernel):
                found = [(finding["rule"], finding["level"]) for finding in self.findings[kernel]]
                self.assertEqual(any(level == "error" for _, level in found), level == "error", found)
                if rule != "no-error":
                    self.assertIn((rule, level), found)

    def test_a_line_that_only_an_odd_shape_breaks_is_no_error(self):
        errors = [finding for found in self.findings.values() for finding in found if finding["level"] == "error"]
        self.assertTrue(errors)
        for finding in errors:
            self.assertNotIn("// minor", finding["source"]["after"].splitlines()[0])

    def test_the_workload_is_the_smallest(self):
        smallest = {"gate_rows": 16, "read_page": 8, "clear_volume": 8, "clear_pairs": 4, "add_doubles": 96}
        for kernel, size in smallest.items():
            with self.subTest(kernel):
                self.assertAlmostEqual(int(self.findings[kernel][0]["workload_bytes"]) / GIB, size, delta=0.1)
        self.assertLess(int(self.findings["beside_a_square"][0]["workload_bytes"]), 3 * GIB)
        self.assertEqual(self.findings["gate_rows"][0]["workload"], "16 GiB: 524,289 rows of 8,192")

    def test_strides_are_dense_and_the_grid_covers_the_sizes(self):
        heads = self.findings["negate_heads"][0]["witness"]["params"]
        self.assertEqual(int(heads["stride"]), int(heads["heads"]) * int(heads["dim"]))
        volume = self.findings["clear_volume"][0]["witness"]
        width, height, depth = (int(volume["params"][side]) for side in ("width", "height", "depth"))
        self.assertEqual(volume["grid"], [-(-width // volume["block"][0]), height, depth])

    def test_a_warning_says_why_it_is_no_error(self):
        causes = {
            "count_labels": "loaded index",
            "add_doubles": "--memory",
            "clear_table": "loop",
            "short_rows": "below 32",
        }
        for kernel, cause in causes.items():
            with self.subTest(kernel):
                self.assertIn(cause, self.findings[kernel][0]["oddity"])

    def test_a_witness_names_only_the_arguments_that_matter(self):
        launch = self.findings["read_page"][0]["launch"]
        self.assertEqual(re.findall(r"([\w\[\]]+) = ", launch), ["page_stride", "pages[k]"])


class OptionsTest(Workspace):
    def findings(self, source, *options, status):
        self.write("a.cu", source)
        return json.loads(self.cuwidth("check", "a.cu", "--format=json", *options, status=status).stdout)["findings"]

    def test_memory_divides_errors_from_warnings(self):
        rows = "--kernel=ns::rows<float>"
        self.assertEqual([f["level"] for f in self.report(rows, "--memory=9GiB")["findings"]], ["error"])
        self.assertEqual([f["level"] for f in self.report(rows, "--memory=7GiB", status=0)["findings"]], ["warning"])
        self.assertIn("expected a size", self.refusal("check", "k.ptx", "--memory=lots"))

    def test_a_negative_index_does_not_hide_the_workload(self):
        index = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
        self.write("a.cu", f"__global__ void k(float *x, long n) {{ {index} if (i < n) x[(i < 0 ? n : 0) + i] = 0; }}")
        subprocess.run(["nvcc", "-ptx", "-lineinfo", "a.cu"], cwd=self.folder, check=True)
        self.assertEqual([f["level"] for f in self.report_on("a.ptx")["findings"]], ["error"])

    def test_a_stated_launch_that_fails_is_an_error_even_at_the_edge(self):
        source = "__global__ void k(char *x, int stride) { x[(int)blockIdx.x * stride] = 0; }\n"
        stated = self.findings(source, "--assume=k: stride == 2**29 && gridDim.x == stride / 2**27 + 1", status=1)
        self.assertEqual([(f["level"], f["witness"]["grid"][0]) for f in stated], [("error", 5)])
        self.assertEqual(self.findings(source, "--assume=k: stride == 2**29 && gridDim.x == 4", status=0), [])
        self.assertEqual(self.findings(source, "--assume=k: stride <= 2**29 && gridDim.x <= 5", status=0), [])

    def test_each_of_many_faulty_expressions_is_reported(self):
        count = 24
        parameters = ", ".join(f"char *x{i}, int cols{i}" for i in range(count))
        rows = [f"if (threadIdx.x < cols{i}) x{i}[blockIdx.x * cols{i} + threadIdx.x] = 0;\n" for i in range(count)]
        found = self.findings(f"__global__ void k({parameters}) {{\n{''.join(rows)}}}\n", status=1)
        self.assertEqual(sorted(f["line"] for f in found if f["level"] == "error"), list(range(2, count + 2)))


if __name__ == "__main__":
    unittest.main()
