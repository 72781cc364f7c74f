"""`cuwidth check SCRIPT.py`: the labelled scripts of tests/cases/python, and scripts that go wrong."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

from workspace import CUWIDTH, ROOT, Workspace

CASES = sorted((ROOT / "tests" / "cases" / "python").glob("*.py"))

# Importing torch is most of a run's time, so one script runs all the cases.
RUN_EACH = """\
import runpy, sys
for case in sys.argv[1:]:
    print("running", case)
    runpy.run_path(case, run_name="__main__")
"""


def labels_of(case):
    """Yields each kernel's name, expectation and level."""
    for label in re.finditer(r"^# kernel: (\w+) expect: (\S+)(?: level: (\w+))?", case.read_text(), re.MULTILINE):
        yield label.groups()


def marked_lines(case):
    return {number for number, line in enumerate(case.read_text().splitlines(), 1) if line.endswith("# here")}


class ScriptInputTest(Workspace):
    def test_each_case_has_its_labels_and_keeps_none_after_a_repair(self):
        names = [shutil.copy(case, self.folder) and case.name for case in CASES]
        self.write("all.py", RUN_EACH)
        run = self.cuwidth("check", "all.py", "--format=json", "--", *names, status=1)
        self.assertIn(f"running {names[-1]}", run.stderr)
        report = json.loads(run.stdout)
        for case in CASES:
            for kernel, expected, level in labels_of(case):
                with self.subTest(case=case.name, kernel=kernel):
                    self.assert_label(report, case, kernel, expected, level)

        run = self.cuwidth("check", "all.py", "--fix", "--level=error", "--format=json", "--", *names, status=0)
        self.assertRegex(run.stderr, r"repaired (\d+) of \1 faulty lines")
        self.assertEqual(
            [k["input"] for k in json.loads(run.stdout)["kernels"]], [k["input"] for k in report["kernels"]]
        )
        self.assertIn("row = tl.program_id(0).to(tl.int64)  # here", (self.folder / "rows_at_real_size.py").read_text())

    def assert_label(self, report, case, kernel, expected, level):
        found = [f for f in report["findings"] if (f["file"], f["kernel"]) == (case.name, kernel)]
        verdicts = {k["verdict"] for k in report["kernels"] if (k["file"], k["name"]) == (case.name, kernel)}
        self.assertTrue(verdicts)
        if expected == "clean":
            self.assertEqual(verdicts, {"proved"})
        elif expected == "no-error":
            self.assertNotIn("error", [f["level"] for f in found])
        else:
            self.assertIn(
                (expected, level), [(f["rule"], f["level"]) for f in found if f["line"] in marked_lines(case)]
            )

    def test_a_script_that_raises_keeps_its_traceback_and_its_launches(self):
        source = (CASES[0].parent / "rows_at_real_size.py").read_text()
        self.write("café 1/-train.py", f"{source}    raise ValueError('late')\n")
        self.environment["TMPDIR"] = str(temporary := self.write("tmp/kept", "").parent)
        run = self.cuwidth("check", "café 1/-train.py", "--no-cache", "--format=json", status=2)
        self.assertRegex(run.stderr, r'(?s)Traceback.*-train.py", line \d+.*ValueError: late.*-train.py: failed')
        report = json.loads(run.stdout)
        self.assertEqual({f["kernel"] for f in report["findings"]}, {"faulty"})
        self.assertIn("café 1/-train.py(faulty)#1", [kernel["input"] for kernel in report["kernels"]])
        self.assertNotRegex(run.stdout, r"tmp/cuwidth|launches.jsonl|\.ptx")
        self.assertEqual(os.listdir(temporary), ["kept"])

    def test_a_script_that_launches_nothing_says_so(self):
        self.write("idle.py", "")
        self.assertIn("idle.py: launched no Triton kernel", self.refusal("check", "idle.py"))

    def test_a_folder_runs_no_script(self):
        self.write("trap.py", "open('ran', 'w')")
        self.cuwidth("check", ".", status=1)
        self.assertFalse((self.folder / "ran").exists())

    def test_what_is_missing_is_named(self):
        self.write("a.py", "")
        self.environment["CUWIDTH_PYTHON"] = str(self.script("bare", f'exec {sys.executable} -S "$@"'))
        self.assertRegex(self.refusal("check", "a.py"), r"(?s)torch.*pip install.*a.py: could not be recorded with")
        self.environment["CUWIDTH_PYTHON"] = "absent"
        self.assertIn("a.py: CUWIDTH_PYTHON is absent, which is not a program", self.refusal("check", "a.py"))
        self.environment.update(CUWIDTH_PYTHON="", PATH="/nowhere")
        self.assertIn("no python3 or python on PATH to run it; set CUWIDTH_PYTHON", self.refusal("check", "a.py"))

    def test_a_crash_is_named(self):
        self.write("a.py", "")
        self.environment["CUWIDTH_PYTHON"] = str(self.script("crash", "kill -KILL $$"))
        self.assertIn("a.py: ended early (Killed)", self.refusal("check", "a.py"))

    def test_an_interrupt_ends_the_script_and_leaves_nothing(self):
        self.write("slow.py", "import time\nprint('started', flush=True)\ntime.sleep(200)")
        self.environment["TMPDIR"] = str(temporary := self.write("tmp/kept", "").parent)
        command = [CUWIDTH, "check", "slow.py"]
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE, text=True) as run:
            self.assertIn("started\n", iter(run.stderr.readline, ""))
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=60)  # which the script would outlast, since it holds the pipe
        self.assertEqual(run.returncode, -signal.SIGINT)
        self.assertEqual(os.listdir(temporary), ["kept"])
