"""`--fix` and `--diff` on a recording of tests/data/triton_fix."""

import json
import os
import shutil
import subprocess
import sys

from workspace import ROOT, Workspace, class_folder

LAUNCHES = "--launches=recording/launches.jsonl"
REPAIRED = {
    "library/helpers.py": ["    return tl.cast(row, tl.int64) * stride"],
    "train.py": [
        "    row = tl.program_id(0).to(tl.int64)",
        "    last = tl.cast(0, tl.int64)",
        "    tl.store(x + row.to(tl.int64) * stride + tl.arange(0, BLOCK)[None, :], rows.load([row, 0]), mask=marked)",
    ],
}


class TritonFixTest(Workspace):
    @classmethod
    def setUpClass(cls):
        cls.project = class_folder(cls).resolve() / "my café"
        shutil.copytree(ROOT / "tests" / "data" / "triton_fix", cls.project)
        helpers = cls.project / "library" / "helpers.py"
        helpers.write_bytes(b"\xef\xbb\xbf" + helpers.read_bytes().replace(b"\n", b"\r\n"))
        cls.originals = {name: (cls.project / name).read_bytes() for name in REPAIRED}
        recorder = ROOT / "python" / "cuwidth" / "recording" / "script.py"
        command = [os.environ["CUWIDTH_PYTHON"], recorder, "--output", "recording", "train.py"]
        subprocess.run(command, cwd=cls.project, check=True, timeout=300)

    def setUp(self):
        super().setUp()
        self.folder = self.project
        for name, contents in self.originals.items():
            self.write(name, contents)

    def changed_lines(self, name):
        pairs = zip(self.originals[name].splitlines(), (self.folder / name).read_bytes().splitlines(), strict=True)
        return [new.decode() for old, new in pairs if old != new]

    def test_repairs_are_verified_without_the_script_or_torch(self):
        self.environment["PYTHONPATH"] = str(self.write("traps/torch.py", "raise SystemExit('torch')").parent)
        run = self.cuwidth("check", LAUNCHES, "--fix", "--format=json", status=1)
        self.assertEqual({name: self.changed_lines(name) for name in REPAIRED}, REPAIRED)
        self.assertRegex((self.folder / "library/helpers.py").read_bytes(), rb"(?s)^\xef\xbb\xbf.*stride\r\n$")
        self.assertEqual({finding["kernel"] for finding in json.loads(run.stdout)["findings"]}, {"with_class"})
        self.assertIn("the edits for other inputs stay advice", run.stderr)
        self.assertEqual((self.folder / "runs.txt").read_text(), "run\n")

    def test_a_patch_changes_nothing(self):
        patch = self.cuwidth("check", LAUNCHES, "--diff", "--kernel=carried", status=1).stdout
        self.assertIn("+    last = tl.cast(0, tl.int64)\n", patch)
        self.assertEqual(self.changed_lines("train.py"), [])

    def test_an_undecided_kernel_is_edited_only_if_warnings_count(self):
        command = ("check", LAUNCHES, "--diff", "--kernel=described")
        self.assertIn("can prove 1 undecided kernel, by edits in train.py", self.cuwidth(*command, status=0).stderr)
        self.assertEqual(self.cuwidth(*command, "--level=error", status=0).stdout, "")

    def test_a_function_that_has_changed_is_refused(self):
        self.write("train.py", self.originals["train.py"].replace(b"last = 0", b"last = 1"))
        self.assertIn("carried has changed since it was recorded", self.refusal("check", LAUNCHES, "--fix"))
        self.assertEqual(self.changed_lines("train.py"), ["    last = 1"])

    def test_a_missing_triton_is_named(self):
        self.environment["CUWIDTH_PYTHON"] = str(self.script("bare", f'exec {sys.executable} -S "$@"'))
        self.assertIn("there is no Triton; activate", self.refusal("check", LAUNCHES, "--fix"))

    def test_a_cast_of_a_float_is_refused(self):
        copies, output = self.root / "copies", self.root / "output"
        copy = copies / (self.folder / "train.py").relative_to("/")
        copy.parent.mkdir(parents=True)
        copy.write_bytes(self.originals["train.py"].replace(b"), last)", b"), tl.load(x).to(tl.int64))"))
        build = next(self.folder.glob("recording/**/carried.ptx"))
        compiler = ROOT / "python" / "cuwidth" / "rebuild" / "script.py"
        subprocess.run([os.environ["CUWIDTH_PYTHON"], compiler, copies, output, build], check=True, timeout=300)
        self.assertIn("a float or a pointer would be cast", (output / "0" / "error").read_text())
